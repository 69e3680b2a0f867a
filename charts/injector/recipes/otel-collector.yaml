description: Take OTLP on localhost and send it on, with an OpenTelemetry collector
apply: onRequest
priority: -10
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
  cpu: {type: quantity, description: The CPU request of its container}
  memory: {type: quantity, description: The memory request}
  cpuLimit: {type: quantity, description: The CPU limit}
  memoryLimit: {type: quantity, description: The memory limit}
template: |
  {{- /* Four fifths of the memory that a parameter gives it. */}}
  {{- $memoryMiB := mulf (coalesce .Params.memoryLimit .Params.memory "0" | include "recipe.number") 0.8 0x1p-20 | int }}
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
      resources: {{- include "recipe.resources" . | nindent 6 }}
      securityContext: {{ toJson .Values.securityContext }}
  {{- /* An endpoint and a protocol belong together, so neither of ours goes beside one of the container's that it may not suit. */}}
  {{- $elsewhere := list }}
  {{- $grpc := list }}
  {{- range $container := .Pod.spec.containers }}
    {{- range .env }}
      {{- if regexMatch "^OTEL_EXPORTER_OTLP_([A-Z]+_)?ENDPOINT$" .name }}
        {{- $elsewhere = append $elsewhere $container.name }}
      {{- else if and (eq .name "OTEL_EXPORTER_OTLP_PROTOCOL") (eq .value "grpc") }}
        {{- $grpc = append $grpc $container.name }}
      {{- end }}
    {{- end }}
  {{- end }}
  appContainers:
  - exclude: {{ concat $elsewhere $grpc | toJson }}
    env:
    - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://localhost:4318"}
    - {name: OTEL_EXPORTER_OTLP_PROTOCOL, value: http/protobuf}
  {{- if $grpc }}
  - names: {{ toJson $grpc }}
    exclude: {{ toJson $elsewhere }}
    env: [{name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://localhost:4317"}]
  {{- end }}

  {{- /* The rest is the same in every recipe with a container: it lays the four parameters over values.resources.
         A request above the limit takes the limit up with it, and a limit below the request takes the request down. */}}
  {{- define "recipe.resources" }}
  {{- $requests := .Values.resources.requests | default dict }}
  {{- $limits := .Values.resources.limits | default dict }}
  {{- range $side, $values := dict "requests" $requests "limits" $limits }}
  {{ $side }}:
    {{- omit $values "cpu" "memory" | toYaml | nindent 2 }}
    {{- range $name := list "cpu" "memory" }}
    {{- $request := get $.Params $name }}
    {{- $limit := get $.Params (print $name "Limit") }}
    {{- $low := $request | default (get $requests $name | toString) | include "recipe.number" | float64 }}
    {{- $high := $limit | default (get $limits $name | toString) | include "recipe.number" | float64 }}
    {{- $follows := ternary (print $request $limit) "" (and (gt $high 0.0) (gt $low $high)) }}
    {{- with coalesce (ternary $request $limit (eq $side "requests")) $follows (get $values $name | toString) }}
    {{ $name }}: {{ . }}
    {{- end }}
    {{- end }}
  {{- end }}
  claims: {{ .Values.resources.claims | default list | toJson }}
  {{- end }}
  {{- define "recipe.number" }}
    {{- $units := dict "m" 1e-3 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 0x1p10 "Mi" 0x1p20 "Gi" 0x1p30 "Ti" 0x1p40 }}
    {{- $unit := regexFind "[A-Za-z]*$" . }}
    {{- mulf (trimSuffix $unit . | default 0) (get $units $unit | default 1) }}
  {{- end }}
