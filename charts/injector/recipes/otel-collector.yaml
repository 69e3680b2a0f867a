description: Take OTLP on localhost and send it on, with an OpenTelemetry collector
apply: onRequest
priority: -10
values:
  image: otel/opentelemetry-collector:0.158.0
  resources: {requests: {cpu: 20m, memory: 64Mi}, limits: {memory: 256Mi}}
  # Keep it below the memory limit.
  memoryMiB: 200
  securityContext:
    runAsNonRoot: true
    runAsUser: 10001
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
params:
  endpoint: {required: true, pattern: "[-.A-Za-z0-9]+:[0-9]+", description: "HOST:PORT that takes OTLP over gRPC"}
  insecure: {type: bool, default: false, description: Send without TLS}
template: |
  spec:
    initContainers:
    - name: otel-collector
      image: {{ .Values.image }}
      restartPolicy: Always
      args: ["--config=env:COLLECTOR_CONFIG"]
      env:
      - name: COLLECTOR_CONFIG
        value: |
          receivers:
            otlp:
              protocols:
                grpc: {endpoint: "localhost:4317"}
                http: {endpoint: "localhost:4318"}
          processors:
            memory_limiter: {check_interval: 1s, limit_mib: {{ .Values.memoryMiB }} }
            batch: {}
          exporters:
            otlp_grpc:
              endpoint: {{ .Params.endpoint | quote }}
              tls: {insecure: {{ .Params.insecure }} }
          service:
            pipelines:
            {{- range list "traces" "metrics" "logs" }}
              {{ . }}: {receivers: [otlp], processors: [memory_limiter, batch], exporters: [otlp_grpc]}
            {{- end }}
      resources: {{ toJson .Values.resources }}
      securityContext: {{ toJson .Values.securityContext }}
  appContainers:
  - env:
    - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://localhost:4318"}
    - {name: OTEL_EXPORTER_OTLP_PROTOCOL, value: http/protobuf}
