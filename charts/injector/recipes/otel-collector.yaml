description: Take OTLP on localhost and send it on, with an OpenTelemetry collector
apply: onRequest
priority: -10
position: {after: [istio-proxy, linkerd-proxy]}
values:
  image: otel/opentelemetry-collector:0.158.0
  resources: {requests: {cpu: 20m, memory: 64Mi}, limits: {memory: 256Mi}}
  # Where it starts to refuse data; keep it below the memory limit. The parameters for memory move it.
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
  cpu: {type: quantity, min: 0, max: 128, description: The CPU request of its container}
  memory: {type: quantity, min: 1Mi, description: The memory request}
  cpuLimit: {type: quantity, min: 0, max: 128, description: The CPU limit}
  memoryLimit: {type: quantity, min: 32Mi, description: The memory limit}
template: |
  {{- include "injector.checkPort" (list "endpoint" .Params.endpoint) }}
  {{- if regexMatch `^(localhost|127\.0\.0\.1|0\.0\.0\.0):431[78]$` .Params.endpoint }}
    {{- fail "the parameter endpoint is this collector itself; name the one that it is to send to" }}
  {{- end }}
  {{- /* Four fifths of the memory that a parameter gives it. */}}
  {{- $memoryMiB := div (mul (coalesce .Params.memoryLimit .Params.memory "0" | quantity) 4) (mul 5 (quantity "1Mi")) | int }}
  {{- if not .Params.memoryLimit }}
    {{- $memoryMiB = max $memoryMiB (.Values.memoryMiB | default 200) }}
  {{- end }}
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
            memory_limiter: {check_interval: 1s, limit_mib: {{ $memoryMiB }} }
            batch: {}
          exporters:
            otlp_grpc:
              endpoint: {{ .Params.endpoint | quote }}
              tls: {insecure: {{ .Params.insecure }} }
          service:
            {{- /* Its own metrics would take the port 8888 from the application. */}}
            telemetry: {metrics: {level: none}}
            pipelines:
            {{- range list "traces" "metrics" "logs" }}
              {{ . }}: {receivers: [otlp], processors: [memory_limiter, batch], exporters: [otlp_grpc]}
            {{- end }}
      ports: [{containerPort: 4317}, {containerPort: 4318}]
      resources: {{- include "injector.resources" . | nindent 6 }}
      securityContext: {{ toJson .Values.securityContext }}
  appContainers:
  {{- range .Pod.spec.containers }}
  {{- /* An endpoint and a protocol belong together, so a container with any endpoint of its own is left alone. */}}
  {{- if or $.Required (not (include "injector.otlpSettings" . | contains `_ENDPOINT":`)) }}
  - names: [{{ .name }}]
    env:
    {{- include "injector.otlpEndpoints" (list . "http://localhost:4318" $.Required) | nindent 2 }}
    {{- if not (byName .env).OTEL_EXPORTER_OTLP_PROTOCOL }}
    - {name: OTEL_EXPORTER_OTLP_PROTOCOL, value: http/protobuf}
    {{- end }}
  {{- end }}
  {{- end }}
