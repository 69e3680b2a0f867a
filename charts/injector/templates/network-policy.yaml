{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "injector.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "injector.selectorLabels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
  - ports: [{protocol: TCP, port: {{ .Values.ports.webhook | int }}}]
    {{- with .Values.networkPolicy.webhookFrom }}
    from:
    {{- toYaml . | nindent 4 }}
    {{- end }}
  - ports: [{protocol: TCP, port: {{ .Values.ports.metrics | int }}}]
    {{- with .Values.networkPolicy.metricsFrom }}
    from:
    {{- toYaml . | nindent 4 }}
    {{- end }}
  egress:
  {{- toYaml .Values.networkPolicy.egress | nindent 2 }}
  {{- if (.Values.imageConfig).registries }}
  - ports: [{protocol: UDP, port: 53}, {protocol: TCP, port: 53}]
  {{- end }}
{{- end }}
