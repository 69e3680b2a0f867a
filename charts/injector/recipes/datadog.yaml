description: Point Datadog's libraries at the node's agent, and name the service
values:
  # The agent's node-local Service, such as datadog.datadog.svc. Without it the libraries call the
  # node's address, where Datadog's chart opens no port unless it is told to.
  agentService: ""
params:
  env: {pattern: "[-._/:A-Za-z0-9]+", description: DD_ENV for pods that name no environment themselves}
template: |
  {{- $labels := .Pod.metadata.labels }}
  {{- $annotations := .Pod.metadata.annotations }}
  {{- $fallbacks := dict "service" .Workload.name "env" (.Params.env | default "") "version" (index $labels "app.kubernetes.io/version" | default "") }}
  {{- /* Datadog's libraries also take these tags from the variables below, and DD_SERVICE and the like would beat those. */}}
  {{- $otelKeys := dict "service" "service.name" "env" "deployment.environment" "version" "service.version" }}
  appContainers:
  - env:
    {{- with .Values.agentService }}
    - {name: DD_AGENT_HOST, value: {{ . }} }
    {{- else }}
    - {name: DD_AGENT_HOST, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}
    {{- end }}
    {{- if not .Required }}
    unless: {env: [DD_TRACE_AGENT_HOSTNAME]}
    {{- end }}
  - env:
    - {name: DD_ENTITY_ID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
  {{- range $container := .Pod.spec.containers }}
  {{- $env := byName .env }}
  - names: [{{ .name }}]
    env:
    {{- range $tag, $fallback := $fallbacks }}
    {{- $hasOwn := or (and (eq $tag "service") (or $env.OTEL_SERVICE_NAME $env.DD_SERVICE_NAME))
      (and $env.DD_TAGS.value (regexMatch (printf "(^|[, ])%s:" $tag) $env.DD_TAGS.value))
      (contains (get $otelKeys $tag) ($env.OTEL_RESOURCE_ATTRIBUTES.value | default "")) }}

    {{- /* The pod's label beats its annotation, and the two for one container beat both. An annotation is JSON such as {"env": "prod"}. */}}
    {{- $label := "" }}
    {{- $value := $fallback }}
    {{- range $scope := list "" (print $container.name ".") }}
      {{- with index $annotations (printf "ad.datadoghq.com/%stags" $scope) }}
        {{- with regexFind (printf `"%s"\s*:\s*\[?\s*"[^"]*` $tag) . }}
          {{- $label = "" }}
          {{- $value = splitList `"` . | last }}
        {{- end }}
      {{- end }}
      {{- if index $labels (printf "tags.datadoghq.com/%s%s" $scope $tag) }}
        {{- $label = printf "tags.datadoghq.com/%s%s" $scope $tag }}
      {{- end }}
    {{- end }}

    {{- if and $hasOwn (not $.Required) }}
    {{- else if $label }}
    - {name: DD_{{ upper $tag }}, valueFrom: {fieldRef: {fieldPath: "metadata.labels['{{ $label }}']"}}}
    {{- /* Only Datadog's agent can fill in a variable such as %%kube_namespace%%. */}}
    {{- else if and $value (not (contains "%%" $value)) }}
    - {name: DD_{{ upper $tag }}, value: {{ $value }} }
    {{- end }}
    {{- end }}
  {{- end }}
