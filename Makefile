# Everything here needs only Go, and a C compiler for the race detector. The
# other programs are found or installed on first use: see docs/development.md.

.DEFAULT_GOAL := help
.PHONY: help build demo quick test test-node lint fuzz

FUZZTIME ?= 1m
# The seed of the property tests in `make fuzz`. Give the one that it printed to repeat a failure.
SEED ?= $(shell date +%s)

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "%-10s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build bin/injector
	go build -o bin/injector ./cmd/injector

# On a node, the demo builds the injector's image in place of bin/injector. npm sets NODE to a path, so only 1 counts.
ON_NODE = $(filter 1,$(NODE))

demo: $(if $(ON_NODE),,build) ## Inject a pod on a throwaway cluster; NODE=1 really runs it (needs root), ROLLBACK=1 shows a bad edit rolled back, KEEP=1 keeps it up for kubectl
	go build -o bin/demo ./tools/demo
	@bin/demo $(if $(filter-out 0,$(KEEP)),-keep) $(if $(filter-out 0,$(ROLLBACK)),-rollback) $(if $(ON_NODE),-node,bin/injector)

quick: ## Run the tests that need no control plane
	go test -short ./...

# -count=1, because the test cache does not see the sources of the binaries that tests build.
# -parallel 4, because the end-to-end tests spend half of their time waiting.
test: ## Run all tests with the race detector, those on a real control plane too
	go test -race -count=1 -parallel 4 -timeout 60m ./...

# These tests mostly wait for the kubelet, so more of them run at once than there are cores.
test-node: ## Run the tests that start pods on a real node; needs root
	@test "$$(id -u)" = 0 || { echo "make test-node needs root, to give the node namespaces of its own" >&2; exit 1; }
	go test -tags node -count=1 -p 1 -parallel 8 -timeout 30m ./internal/testbed/node ./e2e/node ./tools/demo

# The linter's cache names files by their full path, so one that clones share reports on another clone's files.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/bin/lint-cache
lint: ## Run go vet and golangci-lint
	go vet -tags node ./...
	linter=$$(go run ./internal/testbed/programs/locate golangci-lint) && "$$linter" run

fuzz: ## Run the property tests with a new SEED, and each fuzz target for FUZZTIME
	INJECTOR_TEST_SEED=$(SEED) go test -short ./...
	@set -e; for package in $$(go list ./...); do \
		tests=$$(go test -list '^Fuzz' $$package); \
		for target in $$(echo "$$tests" | grep '^Fuzz'); do \
			echo "$$package $$target"; \
			go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 2s $$package; \
		done; \
	done

include $(wildcard *.mk)
