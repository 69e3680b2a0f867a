description: Send outgoing HTTP through a proxy, and keep each container's own exceptions
values:
  # The last four give pods their cloud credentials: the metadata services, and EKS Pod Identity's agent.
  noProxy: [localhost, 127.0.0.1, "::1", .svc, .cluster.local, 169.254.169.254, metadata.google.internal, 169.254.170.23, "fd00:ec2::23"]
params:
  url: {required: true, pattern: "(https?|socks5h?)://[-.A-Za-z0-9]+(:[0-9]+)?/?", description: The proxy}
  noProxy: {type: list, default: [], pattern: "[-*./:A-Za-z0-9]+", description: More hosts and networks to reach directly}
template: |
  {{- /* Clients in a pod reach the API server by its address, which the kubelet fills in. */}}
  {{- $direct := concat .Values.noProxy .Params.noProxy (list "$(KUBERNETES_SERVICE_HOST)") }}
  {{- $direct = ternary "*" (join "," $direct) (has "*" $direct) }}
  {{- $particular := list }}
  appContainers:
  {{- range concat (.Pod.spec.initContainers | default list) .Pod.spec.containers }}
    {{- $own := list }}
    {{- range .env }}
      {{- if has (upper .name) (list "HTTP_PROXY" "HTTPS_PROXY" "NO_PROXY") }}
        {{- $own = append $own . }}
      {{- end }}
    {{- end }}
    {{- if $own }}
    {{- $particular = append $particular .name }}
  - names: [{{ .name }}]
    include: [init, injected]
    env: {{- include "recipe.variables" (dict "own" $own "url" $.Params.url "direct" $direct) | nindent 2 }}
    {{- end }}
  {{- end }}
  - exclude: {{ toJson $particular }}
    include: [init, injected]
    env: {{- include "recipe.variables" (dict "own" list "url" .Params.url "direct" $direct) | nindent 2 }}

  {{- /* Programs differ on which spelling they read first, so ours must never contradict the container's own in the other. */}}
  {{- define "recipe.variables" }}
  {{- $names := list }}
  {{- range .own }}
    {{- $names = append $names .name }}
  {{- end }}
  {{- range list "HTTP_PROXY" "HTTPS_PROXY" "http_proxy" "https_proxy" }}
  {{- /* The container's own spelling is listed all the same. It stays, or is denied if the recipe is made required. */}}
  {{- if or (has . $names) (not (or (has (upper .) $names) (has (lower .) $names))) }}
  - {name: {{ . }}, value: {{ $.url }} }
  {{- end }}
  {{- end }}
  {{- range $name, $other := dict "NO_PROXY" "no_proxy" "no_proxy" "NO_PROXY" }}
    {{- /* The exceptions in this spelling, or else those in the other. */}}
    {{- $from := dict }}
    {{- range $spelling := list $other $name }}
      {{- range $.own }}
        {{- if and (eq .name $spelling) (or .value .valueFrom) }}
          {{- $from = . }}
        {{- end }}
      {{- end }}
    {{- end }}
    {{- $value := $.direct }}
    {{- if eq ($from.value | default "" | trim) "*" }}
      {{- /* Most programs take a star for "everything" only when it stands alone. */}}
      {{- $value = "*" }}
    {{- else if eq $from.name $other }}
      {{- $value = printf "%s,%s" ($from.value | default (printf "$(%s)" $other)) $value }}
    {{- end }}
  - {name: {{ $name }}, value: {{ $value }}, mode: union}
  {{- end }}
  {{- end }}
