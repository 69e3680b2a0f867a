description: Instrument Node.js applications with OpenTelemetry
apply: onRequest
values:
  image: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-nodejs:0.78.0
  # OTLP over HTTP. Nothing listens at the default unless the pod has the recipe otel-collector too.
  endpoint: http://localhost:4318
  # Copying the agent has been seen to run out of memory with a lower limit.
  resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {memory: 256Mi}}
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
params:
  containers: {type: list, default: ["*"], pattern: "[-*a-z0-9]+", description: The containers that run Node.js}
  serviceName: {pattern: "[-./:_A-Za-z0-9]+", description: The service's name; by default the workload's}
  cpu: {type: quantity, min: 0, max: 128, description: The CPU request of its container}
  memory: {type: quantity, min: 1Mi, description: The memory request}
  cpuLimit: {type: quantity, min: 0, max: 128, description: The CPU limit}
  memoryLimit: {type: quantity, min: 8Mi, description: The memory limit}
template: |
  spec:
    initContainers:
    - name: otel-nodejs
      image: {{ .Values.image }}
      command: [cp, -r, /autoinstrumentation/., /otel-nodejs]
      volumeMounts: [{name: injector-otel-nodejs, mountPath: /otel-nodejs}]
      resources: {{- include "injector.resources" . | nindent 6 }}
      securityContext: {{ toJson .Values.securityContext }}
    volumes: [{name: injector-otel-nodejs, emptyDir: {}}]
  appContainers:
  {{- range include "injector.chosenContainers" (list .Pod.spec .Params.containers) | splitList "," }}
  {{- $container := index (byName $.Pod.spec.containers) . }}
  - names: [{{ . }}]
    volumeMounts: [{name: injector-otel-nodejs, mountPath: /otel-nodejs, readOnly: true}]
    env:
    {{- /* A container that loads OpenTelemetry's instrumentation itself must not get it twice. */}}
    {{- if not (pick $container "command" "args" "env" | toJson | regexMatch "auto-instrumentations-node/|/otel-auto-instrumentation") }}
    - {name: NODE_OPTIONS, value: --require /otel-nodejs/autoinstrumentation.js, mode: append}
    {{- else if $.Required }}
      {{- fail (printf "container %s loads OpenTelemetry instrumentation of its own; remove that" .) }}
    {{- end }}
    - {name: OTEL_METRICS_EXPORTER, value: otlp}
    {{- include "injector.otlpProtocols" $container | nindent 2 }}
    {{- include "injector.otlpEndpoints" (list $container ($.Values.endpoint | default "") $.Required) | nindent 2 }}
    {{- include "injector.otelResource" (list $container ($.Params.serviceName | default $.Workload.name) $.Namespace.name) | nindent 2 }}
  {{- end }}
