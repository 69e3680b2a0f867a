# Some of cpu, scaling, memory, hostile, latency, cluster, fleet and controller; all by default.
PARTS ?=

.PHONY: bench

bench: build ## Measure CPU, memory and latency against their targets; PARTS chooses some
	go build -o bin/bench ./tools/bench
	bin/bench bin/injector $(PARTS)
