{{/*
An upgrade whose templates are refused must not relax the webhooks, since the old templates are
still served. upgrade-check.yaml sees to that, and this file to the case that it cannot judge:
replicas that are older than the templates.
*/}}

{{/* What tells one build of the server from another. Replicas get it as --release. */}}
{{- define "injector.release" -}}
{{- with .Values.image }}{{ .tag | default $.Chart.AppVersion }}{{ with .digest }}@{{ . }}{{ end }}{{ end -}}
{{- end -}}

{{/* The stored ConfigMap of templates as JSON, if it has a required template and the release no longer has one. */}}
{{- define "injector.relaxedFrom" -}}
{{- $stored := lookup "v1" "ConfigMap" .Release.Namespace (printf "%s-templates" (include "injector.name" .)) -}}
{{- if and $stored.data (include "injector.anyRequired" $stored.data) (not (include "injector.required" .)) -}}
  {{- toJson $stored -}}
{{- end -}}
{{- end -}}

{{/*
The release that the templates are for. Replicas of another admit them even if they cannot load them,
or no upgrade could bring a new feature and its first use together. That would also admit
"requierd: true", so an upgrade that ends enforcement names no release and gets no such trust.
*/}}
{{- define "injector.templatesRelease" -}}
{{- if not (include "injector.relaxedFrom" .) }}{{ include "injector.release" . }}{{ end -}}
{{- end -}}
