# Generated files and release artefacts.

.PHONY: generate

generate: ## Write the chart's values and schemas, the values table and config/install
	go run ./tools/generate
