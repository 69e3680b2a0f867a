{{- if (.Values.dashboard).enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "injector.name" . }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- /* Grafana's sidecar loads the ConfigMaps that have this label, unless it is told of another. */}}
    {{- merge (include "injector.labels" . | fromYaml) (.Values.dashboard.labels | default (dict "grafana_dashboard" "1")) | toYaml | nindent 4 }}
data:
  injector.json: {{ .Files.Get "dashboard.json" | quote }}
{{- end }}
