apiVersion: v1
kind: ConfigMap
{{ include "injector.data" . }}
metadata:
  name: {{ include "injector.name" . }}-templates
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "injector.labels" . | nindent 4 }}
    {{ .Values.prefix }}/templates: "true"
  annotations:
    {{ .Values.prefix }}/release: {{ include "injector.templatesRelease" . | quote }}
