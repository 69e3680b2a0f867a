{{- $name := include "injector.name" . -}}
{{- $selfManaged := eq .Values.certificates.source "selfManaged" -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "injector.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "injector.metadata" . | nindent 2 }}
rules:
- apiGroups: [""]
  resources: [configmaps]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [{{ $name }}-settings]
  verbs: [patch]
{{- with include "injector.pullSecrets" . | fromJsonArray }}
- apiGroups: [""]
  resources: [secrets]
  resourceNames: {{ toJson . }}
  verbs: [get]
{{- end }}
{{- if $selfManaged }}
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [{{ $name }}-ca]
  verbs: [get, list, watch, update]
{{- /* RBAC cannot limit create to a name. */}}
- apiGroups: [""]
  resources: [secrets]
  verbs: [create]
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "injector.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
- {kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- include "injector.labels" . | nindent 4 }}
rules:
{{- /* Accounts are read only while a template needs them, but that template may be in a ConfigMap that the chart never sees. */}}
- apiGroups: [""]
  resources: [namespaces, serviceaccounts]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
{{- /* To ask whether whoever changes a required container's tag may write the templates. */}}
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  resourceNames: [{{ $name }}]
  verbs: [get{{ if $selfManaged }}, list, watch, patch{{ end }}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "injector.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
- {kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}}
