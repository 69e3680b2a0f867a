{{/*
The namespaces that never reach the server, as a JSON list. Its own is among them, or it could not start.
So is cert-manager's where it would be covered unasked, since the server needs cert-manager to start.
*/}}
{{- define "injector.excluded" -}}
{{- $excluded := concat (list "kube-system" "kube-node-lease" .Release.Namespace) .Values.namespaces.exclude -}}
{{- $checksAll := and .Values.allowedImages .Values.imagePolicy.allNamespaces (eq .Values.imagePolicy.engine "webhook") -}}
{{- if and (eq .Values.certificates.source "certManager") (or .Values.namespaces.all $checksAll) -}}
  {{- $excluded = append $excluded (.Values.certificates.certManagerNamespace | default "cert-manager") -}}
{{- end -}}
{{- uniq $excluded | toJson -}}
{{- end -}}

{{/*
The ways in which an object reaches the server, as a JSON object: by-namespace, by-name and by-label, as far
as they are in use. Each has the expressions of its namespace selector and, if it takes only labelled objects,
those of its object selector. No namespace satisfies two of them, so nothing is sent twice.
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
{{- $scopes := dict -}}
{{- if .Values.namespaces.all -}}
  {{- $notDisabled := dict "key" $label "operator" "NotIn" "values" (list "disabled") -}}
  {{- $_ := set $scopes "by-namespace" (dict "namespaces" (list $notExcluded $notDisabled)) -}}
{{- else -}}
  {{- $_ := set $scopes "by-namespace" (dict "namespaces" (list $notExcluded $enabled)) -}}
  {{- if $names -}}
    {{- $named := dict "key" $name "operator" "In" "values" $names -}}
    {{- $_ := set $scopes "by-name" (dict "namespaces" (list $notExcluded $named $unlabelled)) -}}
  {{- end -}}
  {{- $others := dict "key" $name "operator" "NotIn" "values" (concat $excluded $names) -}}
  {{- $_ := set $scopes "by-label" (dict "namespaces" (list $others $unlabelled) "objects" (list $enabled)) -}}
{{- end -}}
{{- toJson $scopes -}}
{{- end -}}

{{/* The scopes that no label on a pod can leave. With .everywhere, one scope of all namespaces that are not excluded. */}}
{{- define "injector.enforcedScopes" -}}
{{- if .everywhere -}}
  {{- $notExcluded := dict "key" "kubernetes.io/metadata.name" "operator" "NotIn" "values" (include "injector.excluded" .root | fromJsonArray) -}}
  {{- dict "by-namespace" (dict "namespaces" (list $notExcluded)) | toJson -}}
{{- else -}}
  {{- omit (include "injector.scopes" .root | fromJson) "by-label" | toJson -}}
{{- end -}}
{{- end -}}

{{/* The namespaceSelector of a scope. */}}
{{- define "injector.namespaceSelector" -}}
namespaceSelector:
  matchExpressions:
  {{- toYaml .namespaces | nindent 2 }}
{{- end -}}
