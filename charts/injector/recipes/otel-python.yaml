description: Instrument Python applications with OpenTelemetry
apply: onRequest
values:
  image: ghcr.io/open-telemetry/opentelemetry-operator/autoinstrumentation-python:0.64b0
  # OTLP over HTTP. Nothing listens at the default unless the pod has the recipe otel-collector too.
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
  containers: {type: list, default: ["*"], pattern: "[-*a-z0-9]+", description: The containers that run Python}
  serviceName: {pattern: "[-./:_A-Za-z0-9]+", description: The service's name; by default the workload's}
  libc: {default: glibc, enum: [glibc, musl], description: "The C library of their images; Alpine has musl"}
  cpu: {type: quantity, description: The CPU request of its container}
  memory: {type: quantity, description: The memory request}
  cpuLimit: {type: quantity, description: The CPU limit}
  memoryLimit: {type: quantity, description: The memory limit}
template: |
  spec:
    initContainers:
    - name: otel-python
      image: {{ .Values.image }}
      command: [cp, -r, /autoinstrumentation{{ if eq .Params.libc "musl" }}-musl{{ end }}/., /otel-python]
      volumeMounts: [{name: otel-python, mountPath: /otel-python}]
      resources: {{- include "recipe.resources" . | nindent 6 }}
      securityContext: {{ toJson .Values.securityContext }}
    volumes: [{name: otel-python, emptyDir: {}}]
  {{- $service := .Params.serviceName | default .Workload.name }}
  {{- $chosen := printf "^(%s)$" (join "|" .Params.containers | replace "*" ".*") }}
  appContainers:
  {{- range .Pod.spec.containers }}
  {{- if regexMatch $chosen .name }}
  {{- $own := dict }}
  {{- range .env }}
    {{- if eq .name "OTEL_RESOURCE_ATTRIBUTES" }}
      {{- $own = . }}
    {{- end }}
  {{- end }}
  {{- $pairs := print "," ($own.value | default "" | nospace) }}
  {{- $lacking := list }}
  {{- range list (print "k8s.namespace.name=" $.Namespace.name) "k8s.pod.name=$(OTEL_POD_NAME)" }}
    {{- if not (contains (printf ",%s=" (splitList "=" . | first)) $pairs) }}
      {{- $lacking = append $lacking . }}
    {{- end }}
  {{- end }}
  - names: [{{ .name }}]
    volumeMounts: [{name: otel-python, mountPath: /otel-python, readOnly: true}]
    env:
    {{- /* Python runs the first sitecustomize on its path. The libraries go last, so that the application's own come first. */}}
    - {name: PYTHONPATH, value: /otel-python/opentelemetry/instrumentation/auto_instrumentation, mode: prepend, separator: ":"}
    - {name: PYTHONPATH, value: /otel-python, mode: append, separator: ":"}
    {{- /* Python's default is gRPC, for which the image has no exporter. */}}
    - {name: OTEL_EXPORTER_OTLP_PROTOCOL, value: http/protobuf}
    {{- /* This variable would beat a service.name among the attributes. */}}
    {{- if not (or $own.valueFrom (contains ",service.name=" $pairs)) }}
    - {name: OTEL_SERVICE_NAME, value: {{ $service }} }
    {{- end }}
    {{- with $.Values.endpoint }}
    - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: {{ . }} }
    {{- end }}
    - {name: OTEL_POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
    {{- if $own.valueFrom }}
    {{- /* Those attributes cannot be read here. Ours go first, since the last of a key counts. */}}
    - {name: OTEL_RESOURCE_ATTRIBUTES, value: "service.name={{ $service }},{{ join "," $lacking }}", mode: prepend, separator: ","}
    {{- else if $lacking }}
    - {name: OTEL_RESOURCE_ATTRIBUTES, value: {{ join "," $lacking }}, mode: union}
    {{- end }}
  {{- end }}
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
