# Some of the parts that docs/performance.md names, such as "cpu commands"; all by default.
PARTS ?=

.PHONY: bench

bench: build ## Measure CPU, memory and latency against their targets; PARTS chooses some
	go build -o bin/bench ./tools/bench
	bin/bench bin/injector $(PARTS)
