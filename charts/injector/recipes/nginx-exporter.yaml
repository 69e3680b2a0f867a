description: Export NGINX's stub_status to Prometheus
apply: onRequest
priority: 10
values:
  image: nginx/nginx-prometheus-exporter:1.5.1
  port: 9113
  resources: {requests: {cpu: 5m, memory: 16Mi}, limits: {memory: 64Mi}}
  securityContext:
    runAsNonRoot: true
    runAsUser: 1001
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
params:
  statusPort: {type: int, default: 8080, min: 1, max: 65535, description: The port on which NGINX serves stub_status}
  statusPath: {default: /stub_status, pattern: "/[-./_A-Za-z0-9]*", description: Its path}
  cpu: {type: quantity, min: 0, max: 128, description: The CPU request of its container}
  memory: {type: quantity, min: 1Mi, description: The memory request}
  cpuLimit: {type: quantity, min: 0, max: 128, description: The CPU limit}
  memoryLimit: {type: quantity, min: 8Mi, description: The memory limit}
template: |
  {{- if eq .Params.statusPort (int .Values.port) }}
    {{- fail "the parameter statusPort is the exporter's own port; name the one on which NGINX listens" }}
  {{- end }}
  {{- /* The annotations describe one target. Beside another port, path or scheme, ours would spoil the pod's own. */}}
  {{- $path := index .Pod.metadata.annotations "prometheus.io/path" | default "/metrics" }}
  {{- $scheme := index .Pod.metadata.annotations "prometheus.io/scheme" | default "http" }}
  {{- $port := index .Pod.metadata.annotations "prometheus.io/port" | default (toString .Values.port) }}
  {{- if and (eq $port (toString .Values.port)) (eq $path "/metrics") (eq $scheme "http") }}
  metadata:
    annotations:
      prometheus.io/scrape: "true"
      prometheus.io/port: {{ .Values.port }}
  {{- end }}
  spec:
    initContainers:
    - name: nginx-exporter
      image: {{ .Values.image }}
      restartPolicy: Always
      args:
      - --nginx.scrape-uri=http://127.0.0.1:{{ .Params.statusPort }}{{ .Params.statusPath }}
      - --web.listen-address=:{{ .Values.port }}
      ports: [{name: nginx-metrics, containerPort: {{ .Values.port }} }]
      resources: {{- include "injector.resources" . | nindent 6 }}
      securityContext: {{ toJson .Values.securityContext }}
