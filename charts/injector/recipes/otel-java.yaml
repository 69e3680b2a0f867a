description: Instrument Java applications with the OpenTelemetry agent
apply: onRequest
values:
  image: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:2.30.0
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
  containers: {type: list, default: ["*"], pattern: "[-*a-z0-9]+", description: The containers that run Java}
  serviceName: {pattern: "[-./:_A-Za-z0-9]+", description: The service's name; by default the workload's}
  cpu: {type: quantity, min: 0, max: 128, description: The CPU request of its container}
  memory: {type: quantity, min: 1Mi, description: The memory request}
  cpuLimit: {type: quantity, min: 0, max: 128, description: The CPU limit}
  memoryLimit: {type: quantity, min: 8Mi, description: The memory limit}
template: |
  spec:
    initContainers:
    - name: otel-java
      image: {{ .Values.image }}
      command: [cp, /javaagent.jar, /otel-java/javaagent.jar]
      volumeMounts: [{name: injector-otel-java, mountPath: /otel-java}]
      resources: {{- include "injector.resources" . | nindent 6 }}
      securityContext: {{ toJson .Values.securityContext }}
    volumes: [{name: injector-otel-java, emptyDir: {}}]
  appContainers:
  {{- range include "injector.chosenContainers" (list .Pod.spec .Params.containers) | splitList "," }}
  {{- $container := index (byName $.Pod.spec.containers) . }}
  {{- $env := byName $container.env }}
  - names: [{{ . }}]
    volumeMounts: [{name: injector-otel-java, mountPath: /otel-java, readOnly: true}]
    env:
    {{- /* The JVM adds _JAVA_OPTIONS to JAVA_TOOL_OPTIONS, so that variable keeps whatever the image gives it. */}}
    {{- $options := ternary "JAVA_TOOL_OPTIONS" "_JAVA_OPTIONS" (hasKey $env "JAVA_TOOL_OPTIONS") }}
    {{- if contains "/otel-java/" ($env._JAVA_OPTIONS.value | default "") }}
      {{- $options = "_JAVA_OPTIONS" }}
    {{- end }}
    {{- /* A container that starts OpenTelemetry's agent itself must not get a second one. */}}
    {{- if not (toJson $container | replace "/otel-java/javaagent.jar" "" | regexMatch `-javaagent:[^ "=]*(opentelemetry|\botel\b)`) }}
    - {name: {{ $options }}, value: "-javaagent:/otel-java/javaagent.jar", mode: append}
    {{- else if $.Required }}
      {{- fail (printf "container %s starts an OpenTelemetry agent of its own; remove that -javaagent option" .) }}
    {{- end }}
    {{- include "injector.otlpProtocols" $container | nindent 2 }}
    {{- include "injector.otlpEndpoints" (list $container ($.Values.endpoint | default "") $.Required) | nindent 2 }}
    {{- include "injector.otelResource" (list $container ($.Params.serviceName | default $.Workload.name) $.Namespace.name) | nindent 2 }}
  {{- end }}
