description: Send outgoing HTTP through a proxy, and keep each container's own exceptions
values:
  # The last four give pods their cloud credentials: the metadata services, and EKS Pod Identity's agent.
  noProxy: [localhost, 127.0.0.1, "::1", .svc, .cluster.local, 169.254.169.254, metadata.google.internal, 169.254.170.23, "fd00:ec2::23"]
params:
  url: {required: true, pattern: "(https?|socks5h?)://[-.A-Za-z0-9]+(:[0-9]+)?/?", description: The proxy}
  noProxy: {type: list, default: [], pattern: "[-*./:A-Za-z0-9]+", description: More hosts and networks to reach directly}
template: |
  {{- include "injector.checkPort" (list "url" .Params.url) }}
  {{- /* Clients in a pod reach the API server, and agents on the node, by their addresses. The kubelet fills those in. */}}
  {{- $direct := concat .Values.noProxy .Params.noProxy (list "$(KUBERNETES_SERVICE_HOST)" "$(INJECTOR_NODE_IP)") }}
  {{- $direct = ternary "*" (join "," $direct) (has "*" $direct) }}
  {{- /* Programs differ on which spelling they read first, so ours must never contradict the container's own in another. */}}
  appContainers:
  {{- range list "HTTP_PROXY" "HTTPS_PROXY" }}
  - include: [init, injected]
    env: [{name: {{ . }}, value: {{ $.Params.url }} }, {name: {{ lower . }}, value: {{ $.Params.url }} }]
    {{- if not $.Required }}
    unless: {env: [{{ . }}, {{ lower . }}, ALL_PROXY, all_proxy]}
    {{- end }}
  {{- end }}
  - include: [init, injected]
    env: [{name: INJECTOR_NODE_IP, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}]

  {{- $withExceptions := list }}
  {{- range concat (.Pod.spec.initContainers | default list) .Pod.spec.containers }}
  {{- $env := byName .env }}
  {{- if or $env.NO_PROXY $env.no_proxy }}
  {{- $withExceptions = append $withExceptions .name }}
  - names: [{{ .name }}]
    include: [init, injected]
    env:
    {{- range $name, $other := dict "NO_PROXY" "no_proxy" "no_proxy" "NO_PROXY" }}
    {{- /* The exceptions in this spelling, or else those in the other. */}}
    {{- $own := index $env $name }}
    {{- if not (or $own.value $own.valueFrom) }}
      {{- $own = index $env $other }}
    {{- end }}
    {{- $value := $direct }}
    {{- if eq ($own.value | default "" | trim) "*" }}
      {{- /* Most programs take a star for "everything" only when it stands alone. */}}
      {{- $value = "*" }}
    {{- else if and (eq $own.name $other) (or $own.value $own.valueFrom) }}
      {{- $value = printf "%s,%s" ($own.value | default (printf "$(%s)" $other)) $direct }}
    {{- end }}
    - {name: {{ $name }}, value: {{ $value }}, mode: union}
    {{- end }}
  {{- end }}
  {{- end }}
  - exclude: {{ toJson $withExceptions }}
    include: [init, injected]
    env: [{name: NO_PROXY, value: {{ $direct }}, mode: union}, {name: no_proxy, value: {{ $direct }}, mode: union}]
