{{/* The keys of a template file, as a YAML list. Generated from charts/schema.yaml by `make generate`. */}}
{{- define "injector.headerKeys" -}}
- description
- apply
- match
- optOut
- optIn
- required
- tolerate
- priority
- onError
- position
- override
- combine
- rollout
- values
- params
- lint
- template
{{- end -}}
