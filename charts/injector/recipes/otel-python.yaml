description: Instrument Python applications with OpenTelemetry
apply: onRequest
values:
  image: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.64b0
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
  containers: {type: list, default: ["*"], pattern: "[-*a-z0-9]+", description: The containers that run Python}
  serviceName: {pattern: "[-./:_A-Za-z0-9]+", description: The service's name; by default the workload's}
  libc: {default: glibc, enum: [glibc, musl], description: "The C library of their images; Alpine has musl"}
  cpu: {type: quantity, min: 0, max: 128, description: The CPU request of its container}
  memory: {type: quantity, min: 1Mi, description: The memory request}
  cpuLimit: {type: quantity, min: 0, max: 128, description: The CPU limit}
  memoryLimit: {type: quantity, min: 8Mi, description: The memory limit}
template: |
  spec:
    initContainers:
    - name: otel-python
      image: {{ .Values.image }}
      command: [cp, -r, /autoinstrumentation{{ if eq .Params.libc "musl" }}-musl{{ end }}/., /otel-python]
      volumeMounts: [{name: injector-otel-python, mountPath: /otel-python}]
      resources: {{- include "injector.resources" . | nindent 6 }}
      securityContext: {{ toJson .Values.securityContext }}
    volumes: [{name: injector-otel-python, emptyDir: {}}]
  appContainers:
  {{- range include "injector.chosenContainers" (list .Pod.spec .Params.containers) | splitList "," }}
  {{- $container := index (byName $.Pod.spec.containers) . }}
  {{- $speaksGRPC := include "injector.otlpProtocols" $container }}
  {{- range $container.env }}
    {{- $speaksGRPC = or $speaksGRPC (regexMatch "^OTEL_.*(PROTOCOL|EXPORTER)=.*grpc" (print .name "=" (.value | default ""))) }}
  {{- end }}
  {{- if $speaksGRPC }}
    {{- fail (printf "container %s sends OTLP over grpc, or to its port 4317, and Python's agent has only HTTP; use http/protobuf and the port 4318" .) }}
  {{- end }}
  - names: [{{ . }}]
    volumeMounts: [{name: injector-otel-python, mountPath: /otel-python, readOnly: true}]
    env:
    {{- /* Python runs the first sitecustomize on its path. The libraries go last, so that the application's own come first. */}}
    - {name: PYTHONPATH, value: /otel-python/opentelemetry/instrumentation/auto_instrumentation, mode: prepend, separator: ":"}
    - {name: PYTHONPATH, value: /otel-python, mode: append, separator: ":"}
    {{- /* Python's default is gRPC, for which the image has no exporter. */}}
    - {name: OTEL_EXPORTER_OTLP_PROTOCOL, value: http/protobuf}
    {{- include "injector.otlpEndpoints" (list $container ($.Values.endpoint | default "") $.Required) | nindent 2 }}
    {{- include "injector.otelResource" (list $container ($.Params.serviceName | default $.Workload.name) $.Namespace.name) | nindent 2 }}
  {{- end }}
