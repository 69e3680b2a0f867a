{{- $required := include "injector.enforcing" . -}}
{{- $policy := .Values.imagePolicy -}}
{{- $images := and .Values.allowedImages (eq $policy.engine "webhook") -}}
{{- $everywhere := and $images $policy.allNamespaces -}}
{{- if and $everywhere (.Values.controller).enabled -}}
  {{- fail "with controller.enabled the webhooks are those for required templates, which imagePolicy.allNamespaces would demand of pods that are not injected; set imagePolicy.engine to admissionPolicy" -}}
{{- else if and $everywhere $required -}}
  {{- fail "imagePolicy.allNamespaces would have the webhook demand required templates of pods that it does not inject; set imagePolicy.engine to admissionPolicy. A template whose header cannot be read counts as required: run injector lint" -}}
{{- end -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "injector.webhookMetadata" . | nindent 2 }}
webhooks:
{{- /* Fails open, so that it never stands in the way of an installation or a repair. */}}
- name: templates.configmaps.{{ .Values.prefix }}
  {{- include "injector.webhookEntry" (list . "/validate") | nindent 2 }}
  failurePolicy: Ignore
  rules:
  {{- include "injector.configMapRules" . | nindent 2 }}
  namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: {{ .Release.Namespace | quote }}
  objectSelector:
    matchExpressions:
    - {key: {{ .Values.prefix }}/templates, operator: In, values: ["true", check]}
{{- $scopes := include "injector.enforcedScopes" (dict "root" . "everywhere" $everywhere) | fromJson }}
{{- range $scopeName := list "by-namespace" "by-name" }}
{{- $scope := get $scopes $scopeName }}
- name: {{ $scopeName }}.pods.{{ $.Values.prefix }}
  {{- include "injector.webhookEntry" (list $ "/validate") | nindent 2 }}
  {{- if and $scope (or $images $required) }}
  {{- /* An allow-list on trial refuses nothing, not even while the server is down. */}}
  failurePolicy: {{ if or $required (eq $policy.mode "deny") }}{{ $.Values.webhook.failurePolicy }}{{ else }}Ignore{{ end }}
  rules:
  {{- include "injector.podImageRules" $ | nindent 2 }}
  {{- include "injector.namespaceSelector" $scope | nindent 2 }}
  {{- /* Other updates have nothing to judge, and pods must be able to lose their finalizers while the server is down. */}}
  matchConditions:
  - name: containers-change
    expression: >-
      request.operation == 'CREATE' ||
      object.spec.containers != oldObject.spec.containers ||
      object.spec.?initContainers.orValue([]) != oldObject.spec.?initContainers.orValue([]) ||
      object.spec.?ephemeralContainers.orValue([]) != oldObject.spec.?ephemeralContainers.orValue([])
  {{- else }}
  {{- include "injector.idleEntry" $ | nindent 2 }}
  {{- end }}
{{- /* Guards required labels and annotations. It fails open, since controllers edit the others all the time. */}}
- name: {{ $scopeName }}.pod-metadata.{{ $.Values.prefix }}
  {{- include "injector.webhookEntry" (list $ "/validate") | nindent 2 }}
  {{- if and $scope $required }}
  failurePolicy: Ignore
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [pods]
    operations: [UPDATE]
    scope: Namespaced
  {{- include "injector.namespaceSelector" $scope | nindent 2 }}
  matchConditions:
  - name: metadata-changes
    expression: >-
      object.metadata.?labels.orValue({}) != oldObject.metadata.?labels.orValue({}) ||
      object.metadata.?annotations.orValue({}) != oldObject.metadata.?annotations.orValue({})
  {{- else }}
  {{- include "injector.idleEntry" $ | nindent 2 }}
  {{- end }}
{{- end }}
{{- /* While team templates are on, they count in any namespace that a pod can reach the server from. While they are off, the server only warns. */}}
{{- $teamScopes := include "injector.enforcedScopes" (dict "root" . "everywhere" (.Values.teamTemplates).enabled) | fromJson }}
{{- range $scopeName := list "by-namespace" "by-name" }}
- name: {{ $scopeName }}.team-templates.{{ $.Values.prefix }}
  {{- include "injector.webhookEntry" (list $ "/validate") | nindent 2 }}
  {{- with get $teamScopes $scopeName }}
  failurePolicy: Ignore
  rules:
  {{- include "injector.configMapRules" $ | nindent 2 }}
  {{- include "injector.namespaceSelector" . | nindent 2 }}
  objectSelector:
    matchLabels:
      {{ $.Values.prefix }}/templates: "true"
  {{- else }}
  {{- include "injector.idleEntry" $ | nindent 2 }}
  {{- end }}
{{- end }}
