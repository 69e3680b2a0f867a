description: Export NGINX's stub_status to Prometheus
apply: onRequest
priority: 10
values:
  image: nginx/nginx-prometheus-exporter:1.5.1
  port: 9113
  resources: {requests: {cpu: 5m, memory: 16Mi}, limits: {memory: 64Mi}}
  securityContext:
    runAsNonRoot: true
    runAsUser: 1001
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
params:
  statusPort: {type: int, default: 8080, min: 1, max: 65535, description: The port on which NGINX serves stub_status}
  statusPath: {default: /stub_status, pattern: "/[-./_A-Za-z0-9]*", description: Its path}
  cpu: {type: quantity, description: The CPU request of its container}
  memory: {type: quantity, description: The memory request}
  cpuLimit: {type: quantity, description: The CPU limit}
  memoryLimit: {type: quantity, description: The memory limit}
template: |
  {{- /* The annotations describe one target. Beside another path or scheme, our port would spoil the pod's own. */}}
  {{- $path := index .Pod.metadata.annotations "prometheus.io/path" | default "/metrics" }}
  {{- $scheme := index .Pod.metadata.annotations "prometheus.io/scheme" | default "http" }}
  {{- if and (eq $path "/metrics") (eq $scheme "http") }}
  metadata:
    annotations:
      prometheus.io/scrape: "true"
      prometheus.io/port: {{ .Values.port }}
  {{- end }}
  spec:
    initContainers:
    - name: nginx-exporter
      image: {{ .Values.image }}
      restartPolicy: Always
      args:
      - --nginx.scrape-uri=http://127.0.0.1:{{ .Params.statusPort }}{{ .Params.statusPath }}
      - --web.listen-address=:{{ .Values.port }}
      ports: [{name: nginx-metrics, containerPort: {{ .Values.port }} }]
      resources: {{- include "recipe.resources" . | nindent 6 }}
      securityContext: {{ toJson .Values.securityContext }}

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
