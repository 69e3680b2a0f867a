# Generated files and release artefacts.

# OS/ARCH pairs, separated by commas.
PLATFORMS ?= linux/amd64,linux/arm64
# Where to push to: registry.example.com/platform/injector for `make image`, registry.example.com/charts for `make chart`.
PUSH ?=
# The repository that a packaged chart takes the image from by default.
IMAGE ?=

.PHONY: generate image chart dist

generate: ## Write the chart's values and schemas, the values table and config/install
	go run ./tools/generate

image: ## Build the container image into dist/; PUSH=REPOSITORY pushes it
	go run ./tools/release -platforms='$(PLATFORMS)' -push='$(PUSH)' image

chart: ## Package the chart into dist/; PUSH=REGISTRY/PATH pushes it as an OCI artefact
	go run ./tools/release -image='$(IMAGE)' -push='$(PUSH)' chart

dist: ## Build the binaries, their SBOMs and the packaged chart into dist/
	go run ./tools/release -platforms='$(PLATFORMS)' -image='$(IMAGE)' dist
