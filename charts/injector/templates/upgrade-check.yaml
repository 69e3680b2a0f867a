{{- /*
Helm goes on applying a release after one object is refused, but stops at a hook. So the templates
are first submitted as a copy, which the server checks and never serves. It is left out of
helm template, whose output is applied as a whole.
*/ -}}
{{- if .Release.IsUpgrade -}}
apiVersion: v1
kind: ConfigMap
{{ include "injector.data" . }}
metadata:
  name: {{ include "injector.name" . }}-templates-check
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "injector.labels" . | nindent 4 }}
    {{ .Values.prefix }}/templates: check
  annotations:
    {{ .Values.prefix }}/release: {{ include "injector.templatesRelease" . | quote }}
    helm.sh/hook: pre-upgrade,pre-rollback
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
