{{- /* The server fills this in: only it knows what extraArgs, extraEnv and a config file add up to. */ -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "injector.name" . }}-settings
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "injector.labels" . | nindent 4 }}
