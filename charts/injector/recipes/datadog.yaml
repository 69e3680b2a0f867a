description: Point Datadog's libraries at the node's agent, and name the service
values:
  # The agent's node-local Service, such as datadog.datadog.svc. Without it the libraries call the
  # node's address, where Datadog's chart opens no port unless it is told to.
  agentService: ""
params:
  env: {pattern: "[-._/:A-Za-z0-9]+", description: DD_ENV for pods without the label tags.datadoghq.com/env}
template: |
  {{- $fallbacks := dict "service" .Workload.name "env" (.Params.env | default "") "version" (index .Pod.metadata.labels "app.kubernetes.io/version" | default "") }}
  appContainers:
  - env:
    {{- with .Values.agentService }}
    - {name: DD_AGENT_HOST, value: {{ . }} }
    {{- else }}
    - {name: DD_AGENT_HOST, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}
    {{- end }}
    - {name: DD_ENTITY_ID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
    {{- range $tag, $fallback := $fallbacks }}
    {{- if index $.Pod.metadata.labels (printf "tags.datadoghq.com/%s" $tag) }}
    - name: DD_{{ upper $tag }}
      valueFrom: {fieldRef: {fieldPath: "metadata.labels['tags.datadoghq.com/{{ $tag }}']"}}
    {{- else if $fallback }}
    - {name: DD_{{ upper $tag }}, value: {{ $fallback }} }
    {{- end }}
    {{- end }}
