{{/* The namespaces that never reach the server, as a JSON list. Its own is among them, or it could not start. */}}
{{- define "injector.excluded" -}}
{{- concat (list "kube-system" "kube-node-lease" .Release.Namespace) .Values.namespaces.exclude | uniq | toJson -}}
{{- end -}}

{{/*
The ways in which an object reaches the server, as a JSON list. Each has a name, the expressions of
its namespace selector and, if it takes only labelled objects, those of its object selector.
No namespace satisfies two of them, so nothing is sent twice.
*/}}
{{- define "injector.scopes" -}}
{{- $label := .Values.label -}}
{{- $excluded := include "injector.excluded" . | fromJsonArray -}}
{{- $names := .Values.namespaces.names -}}
{{- range $names -}}
  {{- if has . $excluded -}}
    {{- fail (printf "namespaces.names: %s is excluded, as kube-system, kube-node-lease, the release's namespace and namespaces.exclude always are" .) -}}
  {{- end -}}
{{- end -}}
{{- $name := "kubernetes.io/metadata.name" -}}
{{- $notExcluded := dict "key" $name "operator" "NotIn" "values" $excluded -}}
{{- $enabled := dict "key" $label "operator" "In" "values" (list "enabled") -}}
{{- $unlabelled := dict "key" $label "operator" "NotIn" "values" (list "enabled" "disabled") -}}
{{- $scopes := list -}}
{{- if .Values.namespaces.all -}}
  {{- $notDisabled := dict "key" $label "operator" "NotIn" "values" (list "disabled") -}}
  {{- $scopes = list (dict "name" "by-namespace" "namespaces" (list $notExcluded $notDisabled)) -}}
{{- else -}}
  {{- $scopes = list (dict "name" "by-namespace" "namespaces" (list $notExcluded $enabled)) -}}
  {{- if $names -}}
    {{- $named := dict "key" $name "operator" "In" "values" $names -}}
    {{- $scopes = append $scopes (dict "name" "by-name" "namespaces" (list $notExcluded $named $unlabelled)) -}}
  {{- end -}}
  {{- $others := dict "key" $name "operator" "NotIn" "values" (concat $excluded $names) -}}
  {{- $scopes = append $scopes (dict "name" "by-label" "namespaces" (list $others $unlabelled) "objects" (list $enabled)) -}}
{{- end -}}
{{- toJson $scopes -}}
{{- end -}}

{{/* The scopes that are enforced: those that no label on a pod can leave, or every namespace for imagePolicy.allNamespaces. */}}
{{- define "injector.enforcedScopes" -}}
{{- $scopes := list -}}
{{- if .everywhere -}}
  {{- $notExcluded := dict "key" "kubernetes.io/metadata.name" "operator" "NotIn" "values" (include "injector.excluded" .root | fromJsonArray) -}}
  {{- $scopes = list (dict "name" "by-namespace" "namespaces" (list $notExcluded)) -}}
{{- else -}}
  {{- range include "injector.scopes" .root | fromJsonArray -}}
    {{- if not .objects }}{{ $scopes = append $scopes . }}{{ end -}}
  {{- end -}}
{{- end -}}
{{- toJson $scopes -}}
{{- end -}}
