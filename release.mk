# Generated files and release artefacts.

# OS/ARCH pairs, separated by commas.
PLATFORMS ?= linux/amd64,linux/arm64
# A repository for `make image` to push to, such as registry.example.com/platform/injector.
PUSH ?=

.PHONY: generate image dist

generate: ## Write the chart's values and schemas, the values table and config/install
	go run ./tools/generate

image: ## Build the container image into dist/; PUSH=REPOSITORY pushes it
	go run ./tools/release -platforms='$(PLATFORMS)' -push='$(PUSH)' image

dist: ## Build the binaries and the packaged chart into dist/
	go run ./tools/release -platforms='$(PLATFORMS)' dist
