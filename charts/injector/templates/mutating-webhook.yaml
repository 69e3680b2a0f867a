{{- $required := include "injector.enforcing" . -}}
{{- $notOptedOut := dict "key" .Values.label "operator" "NotIn" "values" (list "disabled") -}}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "injector.webhookMetadata" . | nindent 2 }}
webhooks:
{{- range $target := include "injector.targets" . | fromJsonArray }}
{{- $scopes := include "injector.scopes" $ | fromJsonArray }}
{{- if eq $target.rule.scope "Cluster" }}
  {{- /* Of cluster-scoped objects, a namespace selector applies to Namespaces alone: it keeps the excluded ones out. */}}
  {{- $scopes = include "injector.enforcedScopes" (dict "root" $ "everywhere" true) | fromJsonArray }}
{{- end }}
{{- range $scope := $scopes }}
{{- $selector := $target.objectSelector | default dict | deepCopy }}
{{- $objects := $scope.objects | default (ternary (list $notOptedOut) list (not $required)) }}
{{- with concat ($selector.matchExpressions | default list) $objects }}{{ $_ := set $selector "matchExpressions" . }}{{ end }}
- name: {{ $scope.name }}.{{ $target.name }}.{{ $.Values.prefix }}
  {{- include "injector.webhookEntry" (list $ "/mutate") | nindent 2 }}
  failurePolicy: {{ $target.failurePolicy | default $.Values.webhook.failurePolicy }}
  reinvocationPolicy: {{ $.Values.webhook.reinvocationPolicy }}
  rules:
  {{- list $target.rule | toYaml | nindent 2 }}
  namespaceSelector:
    matchExpressions:
    {{- toYaml $scope.namespaces | nindent 4 }}
  {{- with $selector }}
  objectSelector:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- if not $required }}
  matchConditions:
  - name: not-opted-out
    expression: >-
      !(object.metadata.?annotations[?'{{ $.Values.prefix }}/inject'].orValue('').trim().lowerAscii()
      in ['false', 'no', 'n', 'off', '0', 'disabled'])
  {{- end }}
{{- end }}
{{- end }}
