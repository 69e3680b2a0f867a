{{- $required := include "injector.enforcing" . -}}
{{- $notOptedOut := dict "key" .Values.label "operator" "NotIn" "values" (list "disabled") -}}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "injector.webhookMetadata" . | nindent 2 }}
webhooks:
{{- range $target := include "injector.targets" . | fromJsonArray }}
{{- $scopeNames := list "by-namespace" "by-name" "by-label" }}
{{- $scopes := include "injector.scopes" $ | fromJson }}
{{- if eq (first $target.rules).scope "Cluster" }}
  {{- /* Of cluster-scoped objects, a namespace selector applies to Namespaces alone: it keeps the excluded ones out. */}}
  {{- $scopeNames = list "by-namespace" }}
  {{- $scopes = include "injector.enforcedScopes" (dict "root" $ "everywhere" true) | fromJson }}
{{- end }}
{{- range $scopeName := $scopeNames }}
- name: {{ $scopeName }}.{{ $target.name }}.{{ $.Values.prefix }}
  {{- include "injector.webhookEntry" (list $ "/mutate") | nindent 2 }}
  {{- with get $scopes $scopeName }}
  failurePolicy: {{ $target.failurePolicy | default $.Values.webhook.failurePolicy }}
  reinvocationPolicy: {{ $.Values.webhook.reinvocationPolicy }}
  rules:
  {{- toYaml $target.rules | nindent 2 }}
  {{- include "injector.namespaceSelector" . | nindent 2 }}
  {{- $selector := $target.objectSelector | default dict | deepCopy }}
  {{- $objects := .objects | default (ternary (list $notOptedOut) list (not $required)) }}
  {{- with concat ($selector.matchExpressions | default list) $objects }}{{ $_ := set $selector "matchExpressions" . }}{{ end }}
  {{- with $selector }}
  objectSelector:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- if or $target.conditions (not $required) }}
  matchConditions:
  {{- with $target.conditions }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
  {{- end }}
  {{- if not $required }}
  - name: not-opted-out
    expression: >-
      !(object.metadata.?annotations[?'{{ $.Values.prefix }}/inject'].orValue('').trim().lowerAscii()
      in ['false', 'no', 'n', 'off', '0', 'disabled'])
  {{- end }}
  {{- else }}
  {{- include "injector.idleEntry" $ | nindent 2 }}
  {{- end }}
{{- end }}
{{- end }}
