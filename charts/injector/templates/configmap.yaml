{{- /* data comes first because Helm trims the end of a document, which would cut into the last text. */ -}}
apiVersion: v1
kind: ConfigMap
{{- with include "injector.files" . | fromJson }}
data:
  {{- range $file, $text := . }}
  {{ $file }}: {{ include "injector.scalar" $text }}
  {{- end }}
{{- end }}
metadata:
  name: {{ include "injector.name" . }}-templates
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "injector.labels" . | nindent 4 }}
    {{ .Values.prefix }}/templates: "true"
