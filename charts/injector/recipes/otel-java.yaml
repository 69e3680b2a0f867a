description: Instrument Java applications with the OpenTelemetry agent
apply: onRequest
values:
  image: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-java:2.30.0
  # OTLP over HTTP. The default is the otel-collector recipe.
  endpoint: http://localhost:4318
  resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {memory: 128Mi}}
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
params:
  containers: {type: list, default: ["*"], pattern: "[-*a-z0-9]+", description: The containers that run Java}
template: |
  spec:
    initContainers:
    - name: otel-java
      image: {{ .Values.image }}
      command: [cp, /javaagent.jar, /otel-java/javaagent.jar]
      volumeMounts: [{name: otel-java, mountPath: /otel-java}]
      resources: {{ toJson .Values.resources }}
      securityContext: {{ toJson .Values.securityContext }}
    volumes: [{name: otel-java, emptyDir: {}}]
  appContainers:
  - names: {{ toJson .Params.containers }}
    volumeMounts: [{name: otel-java, mountPath: /otel-java, readOnly: true}]
    env:
    - {name: JAVA_TOOL_OPTIONS, value: "-javaagent:/otel-java/javaagent.jar", mode: append}
    - {name: OTEL_SERVICE_NAME, value: {{ .Workload.name }} }
    - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: {{ .Values.endpoint }} }
    - {name: OTEL_POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
    - name: OTEL_RESOURCE_ATTRIBUTES
      value: k8s.namespace.name={{ .Namespace.name }},k8s.pod.name=$(OTEL_POD_NAME)
      mode: union
