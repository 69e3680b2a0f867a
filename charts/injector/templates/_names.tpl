{{/* The name of the installation's objects. A Service with a suffix must cut it: see "injector.controllerService". */}}
{{- define "injector.name" -}}
{{- $name := ternary .Release.Name (printf "%s-injector" .Release.Name) (contains "injector" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | replace "." "-" | trunc 53 | trimSuffix "-" -}}
{{- end -}}

{{- define "injector.selectorLabels" -}}
app.kubernetes.io/name: injector
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "injector.labels" -}}
{{ include "injector.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* The metadata of a namespaced object that is named after the installation. It ends in the labels. */}}
{{- define "injector.metadata" -}}
name: {{ include "injector.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "injector.labels" . | nindent 2 }}
{{- end -}}
