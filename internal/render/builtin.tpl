{{- /*
Every template can include the helpers of this file. They enter no hash, so to change what one
gives changes pods without marking their template as edited. Their names start with "injector.".
docs/recipes.md describes them for users, and the recipes' tests in charts/ test them.
*/ -}}

{{- /*
injector.resources gives a container's resources, from the whole of the data. It lays the parameters cpu, memory, cpuLimit
and memoryLimit over .Values.resources. With a request of 32Mi and a limit of 128Mi in the values:

  memory: 256Mi         both are 256Mi, since a request takes the limit up with it
  memoryLimit: 16Mi     both are 16Mi, since a limit takes the request down
  in a Guaranteed pod   both are 128Mi, the larger of the two, so that the pod stays Guaranteed
*/ -}}
{{- define "injector.resources" }}
{{- $requests := .Values.resources.requests | default dict }}
{{- $limits := .Values.resources.limits | default dict }}
{{- /* Alone, with no parameter mixed in, a value such as 512MB is a fault that lint can be sure of. */}}
{{- range .Values.resources.requests }}{{ $_ := quantity . }}{{ end }}
{{- range .Values.resources.limits }}{{ $_ := quantity . }}{{ end }}
{{- $isGuaranteed := include "injector.isGuaranteed" .Pod.spec }}
{{- range $name := list "cpu" "memory" }}
  {{- $givenRequest := index $.Params $name }}
  {{- $givenLimit := index $.Params (print $name "Limit") }}
  {{- $request := $givenRequest | default (get $requests $name | toString) }}
  {{- $limit := $givenLimit | default (get $limits $name | toString) }}
  {{- if and $request $limit (gt (quantity $request) (quantity $limit)) }}
    {{- if and $givenRequest $givenLimit }}
      {{- fail (printf "the parameter %s is above %sLimit; lower the one or raise the other" $name $name) }}
    {{- end }}
    {{- /* A mistyped limit such as memory: 512m is not raised, so that lint sees it. */}}
    {{- if or $givenLimit (and (eq $name "memory") (hasSuffix "m" $limit) (not $givenRequest)) }}
      {{- $request = $limit }}
    {{- end }}
    {{- $limit = $request }}
  {{- end }}
  {{- if $isGuaranteed }}
    {{- $limit = $limit | default $request | default (ternary "100m" "256Mi" (eq $name "cpu")) }}
    {{- /* A limit throttles, and less than this would keep a sidecar from starting in time. */}}
    {{- if and (eq $name "cpu") (lt (quantity $limit) 0.1) }}
      {{- $limit = "100m" }}
    {{- end }}
    {{- $request = $limit }}
  {{- end }}
  {{- with $request }}{{ $requests = mergeOverwrite $requests (dict $name .) }}{{ end }}
  {{- with $limit }}{{ $limits = mergeOverwrite $limits (dict $name .) }}{{ end }}
{{- end }}
requests: {{ toJson $requests }}
limits: {{ toJson $limits }}
claims: {{ .Values.resources.claims | default list | toJson }}
{{- end }}

{{- /*
injector.isGuaranteed gives "true" for a pod's spec in which every container has limits for CPU and memory, and requests that
equal them. A mesh's containers do not count: they may be added after our first call, and the second must give the same. But
a pod that has no others, such as a mesh's gateway, is judged by its first.
*/ -}}
{{- define "injector.isGuaranteed" }}
  {{- $isGuaranteed := not .resources }}
  {{- $counted := list }}
  {{- range concat .containers (.initContainers | default list) }}
    {{- if not (or (hasPrefix "istio-" .name) (hasPrefix "linkerd-" .name)) }}
      {{- $counted = append $counted (pick . "resources") }}
    {{- end }}
  {{- end }}
  {{- range $container := $counted | default (list (first .containers)) }}
    {{- if not $isGuaranteed }}{{ break }}{{ end }}
    {{- range list "cpu" "memory" }}
      {{- $limit := index $container "resources" "limits" . | default "0" }}
      {{- $request := index $container "resources" "requests" . | default $limit }}
      {{- $isGuaranteed = and $isGuaranteed (gt (quantity $limit) 0) (eq (quantity $request) (quantity $limit)) }}
    {{- end }}
  {{- end }}
  {{- if $isGuaranteed }}true{{ end }}
{{- end }}

{{- /* injector.mounting takes (list .Pod.spec PATH...), and gives the names of the containers with a mount at such a path, with commas between them. */ -}}
{{- define "injector.mounting" }}
  {{- $spec := first . }}
  {{- $paths := rest . }}
  {{- $names := list }}
  {{- range $container := concat $spec.containers ($spec.initContainers | default list) }}
    {{- range .volumeMounts }}
      {{- if has (clean .mountPath) $paths }}
        {{- $names = append $names $container.name }}
      {{- end }}
    {{- end }}
  {{- end }}
  {{- join "," $names }}
{{- end }}

{{- /* injector.checkPort takes (list PARAMETER ADDRESS), and fails if the address has a port that cannot be one. It gives nothing. */ -}}
{{- define "injector.checkPort" }}
  {{- with regexFind ":[0-9]+(/|$)" (last .) | trimAll ":/" }}
    {{- if or (gt (len .) 5) (lt (atoi .) 1) (gt (atoi .) 65535) }}
      {{- fail (printf "the port in the parameter %s must be from 1 to 65535" (first $)) }}
    {{- end }}
  {{- end }}
{{- end }}

{{- /*
injector.chosenContainers takes (list .Pod.spec GLOBS), where a glob has * as its only special sign. It gives the names of the
containers that match, with commas between them. It fails if a glob matches none, since that is most likely a typing mistake.
*/ -}}
{{- define "injector.chosenContainers" }}
  {{- $names := keys (byName (first .).containers) }}
  {{- $chosen := list }}
  {{- range $glob := last . }}
    {{- $before := len $chosen }}
    {{- range $names }}
      {{- if or (eq $glob "*") (regexMatch (printf "^%s$" (replace "*" ".*" $glob)) .) }}
        {{- $chosen = append $chosen . }}
      {{- end }}
    {{- end }}
    {{- if eq (len $chosen) $before }}
      {{- fail (printf "the parameter containers has %s, but the pod has only %s" $glob (join ", " $names)) }}
    {{- end }}
  {{- end }}
  {{- $chosen | uniq | join "," | required "the parameter containers names no container" }}
{{- end }}

{{- /*
injector.otlpSettings takes a container, and gives its OTLP endpoints and protocols as a JSON object, by the name of the variable.
The JVM's option -Dotel.exporter.otlp.protocol=grpc counts as OTEL_EXPORTER_OTLP_PROTOCOL, and beats that variable as it does in the JVM.
A value from a ConfigMap or Secret cannot be read here, and is given as "unknown".
*/ -}}
{{- define "injector.otlpSettings" }}
  {{- $settings := dict }}
  {{- $text := pick . "command" "args" "env" | toJson }}
  {{- if contains "OTEL_EXPORTER_OTLP_" $text }}
    {{- range .env }}
      {{- if and (hasPrefix "OTEL_EXPORTER_OTLP_" .name) (or (hasSuffix "_ENDPOINT" .name) (hasSuffix "_PROTOCOL" .name)) }}
        {{- $settings = mergeOverwrite $settings (dict .name (ternary (.value | default "") "unknown" (not .valueFrom))) }}
      {{- end }}
    {{- end }}
  {{- end }}
  {{- if contains "-Dotel.exporter.otlp." $text }}
    {{- range regexFindAll `-Dotel\.exporter\.otlp\.([a-z]+\.)?(endpoint|protocol)=(\\"|')?[^ "'\\;]+` $text -1 }}
      {{- $name := splitList "=" . | first | trimPrefix "-D" | replace "." "_" | upper }}
      {{- $settings = mergeOverwrite $settings (dict $name (regexReplaceAll `^[^=]*=[\\"']*` . "")) }}
    {{- end }}
  {{- end }}
  {{- toJson $settings }}
{{- end }}

{{- /*
injector.otlpEndpoints takes (list CONTAINER ENDPOINT), where the endpoint takes OTLP over HTTP. It gives the variables that send
the container's telemetry there. gRPC has the port 4317 where HTTP has 4318, and each signal may choose its own protocol. So a
container with OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=grpc gets the endpoint as it is, and one with 4317 for its traces.

A required template passes .Required as a third item. It then also gets a variable for each endpoint that the container has,
so that a container with another value is denied.
*/ -}}
{{- define "injector.otlpEndpoints" }}
{{- $own := include "injector.otlpSettings" (first .) | fromJson }}
{{- $http := index . 1 }}
{{- $isRequired := has true (slice . 2) }}
{{- $grpc := replace ":4318" ":4317" $http }}
{{- $protocol := get $own "OTEL_EXPORTER_OTLP_PROTOCOL" }}
{{- /* An SDK that is given no endpoint takes the right port on localhost. */}}
{{- $isUnknown := and (eq $protocol "unknown") (eq $http "http://localhost:4318") }}
{{- $hasEndpoint := hasKey $own "OTEL_EXPORTER_OTLP_ENDPOINT" }}
{{- if and $http (or $isRequired (not (or $hasEndpoint $isUnknown))) }}
{{- $isGRPC := eq $protocol "grpc" }}
{{- if or $hasEndpoint (not $isUnknown) }}
- {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: {{ ternary $grpc $http $isGRPC }} }
{{- end }}
{{- range $signal := list "TRACES" "METRICS" "LOGS" }}
{{- $name := printf "OTEL_EXPORTER_OTLP_%s_ENDPOINT" $signal }}
{{- $signalProtocol := get $own (printf "OTEL_EXPORTER_OTLP_%s_PROTOCOL" $signal) }}
{{- $speaksGRPC := ternary $isGRPC (eq $signalProtocol "grpc") (has $signalProtocol (list "" "unknown")) }}
{{- if ternary $isRequired (ne $speaksGRPC $isGRPC) (hasKey $own $name) }}
- {name: {{ $name }}, value: {{ ternary $grpc (printf "%s/v1/%s" (trimSuffix "/" $http) (lower $signal)) $speaksGRPC }} }
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- /*
injector.otlpProtocols takes a container, and gives the variables that say gRPC for each endpoint of its own that has the
port 4317 and no protocol. OpenTelemetry's agents would speak HTTP to it, and all telemetry would be lost.
*/ -}}
{{- define "injector.otlpProtocols" }}
{{- $own := include "injector.otlpSettings" . | fromJson }}
{{- if and $own (not (hasKey $own "OTEL_EXPORTER_OTLP_PROTOCOL")) }}
{{- range list "OTLP" "OTLP_TRACES" "OTLP_METRICS" "OTLP_LOGS" }}
{{- $endpoint := get $own (printf "OTEL_EXPORTER_%s_ENDPOINT" .) }}
{{- $name := printf "OTEL_EXPORTER_%s_PROTOCOL" . }}
{{- if and (hasSuffix ":4317" (trimSuffix "/" $endpoint)) (not (hasKey $own $name)) }}
- {name: {{ $name }}, value: grpc}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- /* injector.otelResource takes (list CONTAINER SERVICE NAMESPACE), and gives the variables that tell OpenTelemetry what is running. */ -}}
{{- define "injector.otelResource" }}
{{- $container := first . }}
{{- $service := index . 1 }}
{{- $own := (byName $container.env).OTEL_RESOURCE_ATTRIBUTES }}
{{- $attributes := printf "k8s.namespace.name=%s,k8s.pod.name=$(OTEL_POD_NAME)" (last .) }}
{{- /* OTEL_SERVICE_NAME would beat a service.name among the container's own attributes, also among those that cannot be read here. */}}
{{- if or $own.valueFrom (and $container.envFrom (not $own)) }}
{{- $attributes = printf "service.name=%s,%s" $service $attributes }}
{{- else if not (regexMatch `(^|,)\s*service\.name\s*=` ($own.value | default "")) }}
- {name: OTEL_SERVICE_NAME, value: {{ $service }} }
{{- end }}
- {name: OTEL_POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
- {name: OTEL_RESOURCE_ATTRIBUTES, value: {{ $attributes }}, mode: pairs}
{{- end }}
