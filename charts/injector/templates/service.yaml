apiVersion: v1
kind: Service
metadata:
  {{- include "injector.metadata" . | nindent 2 }}
spec:
  {{- with .Values.service.externalName }}
  type: ExternalName
  externalName: {{ quote . }}
  {{- else }}
  selector:
    {{- include "injector.selectorLabels" . | nindent 4 }}
  {{- end }}
  ports:
  - {name: webhook, port: {{ .Values.service.port | int }}, targetPort: webhook}
  - {name: metrics, port: {{ .Values.ports.metrics | int }}, targetPort: metrics}
