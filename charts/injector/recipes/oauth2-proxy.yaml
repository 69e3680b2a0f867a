description: Ask for an OpenID Connect login in front of the application's port
apply: onRequest
priority: 10
values:
  image: quay.io/oauth2-proxy/oauth2-proxy:v7.15.3
  port: 4180
  extraArgs: []
  resources: {requests: {cpu: 10m, memory: 32Mi}, limits: {memory: 128Mi}}
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
params:
  issuer: {required: true, pattern: "https?://[-./:_~A-Za-z0-9]+", description: The provider's URL}
  emailDomains: {type: list, required: true, pattern: "[-*.A-Za-z0-9]+", description: "Who may log in; * is anyone whom the provider knows"}
  secret: {default: oauth2-proxy, pattern: "[-.a-z0-9]+", description: "The Secret with client-id, client-secret and cookie-secret"}
  upstreamPort: {type: int, min: 1, max: 65535, description: The application's port; by default the first that its first container lists}
  probePaths: {type: list, pattern: "/[-./_A-Za-z0-9]*", description: "Paths that anyone may GET, so that probes can go through the proxy"}
  cpu: {type: quantity, description: The CPU request of its container}
  memory: {type: quantity, description: The memory request}
  cpuLimit: {type: quantity, description: The CPU limit}
  memoryLimit: {type: quantity, description: The memory limit}
lint: {accept: [namespace-object]}
template: |
  {{- $upstream := .Params.upstreamPort | default (index .Pod.spec.containers 0 "ports" 0 "containerPort") }}
  spec:
    initContainers:
    - name: oauth2-proxy
      image: {{ .Values.image }}
      restartPolicy: Always
      args:
      - --http-address=0.0.0.0:{{ .Values.port }}
      - --upstream=http://127.0.0.1:{{ required "the first container lists no port; list one, or set the parameter upstreamPort" $upstream }}/
      - --provider=oidc
      - --oidc-issuer-url={{ .Params.issuer }}
      - --code-challenge-method=S256
      - --silence-ping-logging
      {{- range .Params.emailDomains }}
      - --email-domain={{ . }}
      {{- end }}
      {{- range .Params.probePaths }}
      - --skip-auth-route=GET=^{{ regexQuoteMeta . }}$
      {{- end }}
      {{- toYaml .Values.extraArgs | nindent 4 }}
      env:
      {{- range list "client-id" "client-secret" "cookie-secret" }}
      - name: OAUTH2_PROXY_{{ . | replace "-" "_" | upper }}
        valueFrom: {secretKeyRef: {name: {{ $.Params.secret }}, key: {{ . }} }}
      {{- end }}
      ports: [{name: oauth2-proxy, containerPort: {{ .Values.port }} }]
      readinessProbe:
        httpGet: {path: /ping, port: {{ .Values.port }} }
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
