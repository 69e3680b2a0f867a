description: Send outgoing HTTP through a proxy, and keep each container's own exceptions
values:
  noProxy: [localhost, 127.0.0.1, "::1", .svc, .cluster.local, 169.254.169.254, metadata.google.internal]
params:
  url: {required: true, pattern: "(https?|socks5h?)://[-.A-Za-z0-9]+(:[0-9]+)?/?", description: The proxy}
  noProxy: {type: list, default: [], pattern: "[-*./:A-Za-z0-9]+", description: More hosts and networks to reach directly}
template: |
  {{- /* Clients in a pod reach the API server by its address, which the kubelet fills in. */}}
  {{- $direct := concat .Values.noProxy .Params.noProxy (list "$(KUBERNETES_SERVICE_HOST)") | join "," }}
  appContainers:
  - include: [init, injected]
    env:
    {{- /* Programs differ on which spelling they read. */}}
    {{- range list "HTTP_PROXY" "HTTPS_PROXY" "http_proxy" "https_proxy" }}
    - {name: {{ . }}, value: {{ $.Params.url }} }
    {{- end }}
    - {name: NO_PROXY, value: {{ $direct }}, mode: union}
    - {name: no_proxy, value: {{ $direct }}, mode: union}
