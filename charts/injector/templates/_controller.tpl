{{- define "injector.controllerName" -}}
{{ include "injector.name" . }}-controller
{{- end -}}

{{/* A Service's name may have only 63 characters. Prometheus takes it as the job's. */}}
{{- define "injector.controllerService" -}}
{{ include "injector.controllerName" . | trunc 63 }}
{{- end -}}

{{/* Another name than the server's, so that the server's Service and disruption budget do not select the controller. */}}
{{- define "injector.controllerSelectorLabels" -}}
app.kubernetes.io/name: injector-controller
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "injector.controllerLabels" -}}
{{ merge (include "injector.controllerSelectorLabels" . | fromYaml) (include "injector.labels" . | fromYaml) | toYaml }}
{{- end -}}

{{/* The name and labels of an object of the controller's. */}}
{{- define "injector.controllerClusterMetadata" -}}
name: {{ include "injector.controllerName" . }}
labels:
  {{- include "injector.controllerLabels" . | nindent 2 }}
{{- end -}}

{{- define "injector.controllerMetadata" -}}
namespace: {{ .Release.Namespace | quote }}
{{ include "injector.controllerClusterMetadata" . }}
{{- end -}}

{{/*
"true" if the webhooks must be those for required templates. With the controller they always are:
Helm changes them at once, while a revision that is required may be served for much longer.
*/}}
{{- define "injector.enforcing" -}}
{{- if or (.Values.controller).enabled (include "injector.required" .) }}true{{ end -}}
{{- end -}}

{{/* The names of the release's templates that have rollout, as a JSON list. */}}
{{- define "injector.staged" -}}
{{- $names := list -}}
{{- range $file, $text := omit (include "injector.files" . | fromJson) "_values.yaml" "_helpers.tpl" -}}
  {{- if kindIs "map" (fromYaml $text).rollout -}}
    {{- $names = append $names (trimSuffix ".yaml" $file) -}}
  {{- end -}}
{{- end -}}
{{- toJson $names -}}
{{- end -}}

{{/*
The controller's record as JSON: its "templates", and the names of those with a candidate. Release 0.1
does not write the key candidates, and a long record is compressed, so that only the key can be read.
*/}}
{{- define "injector.record" -}}
{{- $data := (lookup "v1" "ConfigMap" .Release.Namespace (printf "%s-record" (include "injector.name" .))).data | default dict -}}
{{- $templates := (get $data "record.json" | default "{}" | fromJson).templates | default dict -}}
{{- $candidates := get $data "candidates" | splitList ", " -}}
{{- range $name, $entry := $templates -}}
  {{- if and (kindIs "map" $entry) $entry.candidate }}{{ $candidates = append $candidates $name }}{{ end -}}
{{- end -}}
{{- toJson (dict "templates" $templates "candidates" ($candidates | compact | uniq | sortAlpha)) -}}
{{- end -}}

{{- define "injector.controllerNotes" -}}
{{- $staged := include "injector.staged" . | fromJsonArray -}}
{{- if and $staged (not (.Values.controller).enabled) }}

WARNING: controller.enabled is off, so rollout has no effect in {{ join ", " $staged }}. The text is live for
every new pod, and so is each edit.
{{- else if (.Values.controller).enabled }}

Edits of templates that have rollout are staged. Follow them with:

  injector rollout status --watch
{{- end }}
{{- $files := include "injector.files" . | fromJson }}
{{- range $name, $entry := (include "injector.record" . | fromJson).templates }}
{{- if and (kindIs "map" $entry) $entry.plan (hasKey $files (printf "%s.yaml" $name)) (not (has $name $staged)) }}

WARNING: the template {{ $name }} no longer has rollout, so its text is live for every new pod at once,
unless that text was rolled back.
{{- end }}
{{- end }}
{{- end -}}

{{/* The values under controller, as YAML. With --reuse-values from a release that had none, Helm gives no defaults. */}}
{{- define "injector.controllerValues" -}}
{{- $resources := dict "requests" (dict "cpu" "50m" "memory" "128Mi") "limits" (dict "memory" "256Mi") -}}
{{- $values := dict "parallel" 2 "replicas" 1 "resources" $resources "stalledAfter" "2h" -}}
{{- range $key, $value := .Values.controller }}{{ $_ := set $values $key $value }}{{ end -}}
{{- toYaml $values -}}
{{- end -}}
