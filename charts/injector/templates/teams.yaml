{{- if (.Values.teamTemplates).enabled }}
{{- if semverCompare "<1.30.0-0" .Capabilities.KubeVersion.Version }}
  {{- fail "teamTemplates.enabled needs Kubernetes 1.30 or later, for the admission policy that says who may write a team's templates" }}
{{- end }}
{{- $name := printf "%s-teams" (include "injector.name" .) }}
{{- /* RBAC cannot limit a list to a label. */}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- include "injector.labels" . | nindent 4 }}
rules:
- apiGroups: [""]
  resources: [configmaps]
  verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "injector.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
- {kind: ServiceAccount, name: {{ include "injector.name" . }}, namespace: {{ .Release.Namespace | quote }}}
{{- if (.Values.controller).enabled }}
- {kind: ServiceAccount, name: {{ include "injector.controllerName" . }}, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
---
{{- /*
A template runs a container, so the right to write a ConfigMap must not be enough. The API server holds this rule
itself, also while the injector is down, and in namespaces where injection is not on yet. An update that leaves the
templates as they are passes, so that the garbage collector and other controllers can edit the metadata.
*/}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels:
    {{- include "injector.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    {{- include "injector.configMapRules" . | nindent 4 }}
    objectSelector:
      matchLabels:
        {{ .Values.prefix }}/templates: "true"
    namespaceSelector:
      matchExpressions:
      - {key: kubernetes.io/metadata.name, operator: NotIn, values: {{ include "injector.excluded" . }}}
  matchConditions:
  - name: templates-change
    expression: >-
      oldObject == null ||
      object.metadata.?labels[?'{{ .Values.prefix }}/templates'] != oldObject.metadata.?labels[?'{{ .Values.prefix }}/templates'] ||
      object.?data != oldObject.?data || object.?binaryData != oldObject.?binaryData
  validations:
  - expression: authorizer.group('').resource('pods').namespace(request.namespace).check('create').allowed()
    reason: Forbidden
    message: a ConfigMap labelled {{ .Values.prefix }}/templates adds containers to pods, so only those who may create pods in this namespace can write one
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "injector.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
