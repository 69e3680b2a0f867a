{{- if (.Values.controller).enabled }}
{{- $name := include "injector.name" . }}
{{- $controller := include "injector.controllerName" . }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "injector.controllerMetadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "injector.controllerMetadata" . | nindent 2 }}
rules:
- apiGroups: [""]
  resources: [configmaps]
  verbs: [list, watch]
{{- /* It makes a lost record with a server-side apply, the one way to create that RBAC can limit to a name. */}}
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [{{ $name }}-record]
  verbs: [get, create, patch, update]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ $controller }}]
  verbs: [get, update]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "injector.controllerMetadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $controller }}}
subjects:
- {kind: ServiceAccount, name: {{ $controller }}, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "injector.controllerClusterMetadata" . | nindent 2 }}
rules:
- apiGroups: [""]
  resources: [namespaces, serviceaccounts]
  verbs: [list, watch]
{{- /* RBAC cannot tell a dry run or a restart from other writes. controller-policy.yaml does. */}}
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch, create, delete]
- apiGroups: [apps]
  resources: [deployments, statefulsets, daemonsets]
  verbs: [get, list, watch, patch]
{{- if .Values.controller.argoRollouts }}
- apiGroups: [argoproj.io]
  resources: [rollouts]
  verbs: [get, list, watch, patch]
{{- end }}
- apiGroups: [batch]
  resources: [cronjobs]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  resourceNames: [{{ $name }}]
  verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "injector.controllerClusterMetadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $controller }}}
subjects:
- {kind: ServiceAccount, name: {{ $controller }}, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
