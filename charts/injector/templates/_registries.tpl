{{/* imageConfig.registries as the value of --image-registries. */}}
{{- define "injector.imageRegistries" -}}
{{- $texts := list -}}
{{- $hosts := list -}}
{{- range .Values.imageConfig.registries -}}
  {{- if has (lower .host) $hosts }}{{ fail (printf "imageConfig.registries lists %s twice" .host) }}{{ end -}}
  {{- $hosts = append $hosts (lower .host) -}}
  {{- $parts := list .host -}}
  {{- with .endpoint }}{{ $parts = append $parts (print "endpoint=" .) }}{{ end -}}
  {{- with .pullSecret }}{{ $parts = append $parts (print "pullSecret=" .) }}{{ end -}}
  {{- range .via }}{{ $parts = append $parts (print "via=" .) }}{{ end -}}
  {{- $texts = append $texts (join ";" $parts) -}}
{{- end -}}
{{- join "," $texts -}}
{{- end -}}

{{/* The names of the registries' pull secrets, as a JSON list. */}}
{{- define "injector.pullSecrets" -}}
{{- $names := list -}}
{{- range (.Values.imageConfig).registries }}{{ $names = append $names .pullSecret }}{{ end -}}
{{- $names | compact | uniq | toJson -}}
{{- end -}}
