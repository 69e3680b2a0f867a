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
template: |
  metadata:
    annotations:
      prometheus.io/scrape: "true"
      prometheus.io/port: {{ .Values.port }}
  spec:
    initContainers:
    - name: nginx-exporter
      image: {{ .Values.image }}
      restartPolicy: Always
      args:
      - --nginx.scrape-uri=http://127.0.0.1:{{ .Params.statusPort }}{{ .Params.statusPath }}
      - --web.listen-address=:{{ .Values.port }}
      ports: [{name: nginx-metrics, containerPort: {{ .Values.port }} }]
      resources: {{ toJson .Values.resources }}
      securityContext: {{ toJson .Values.securityContext }}
