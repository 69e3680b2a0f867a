description: Ask for an OpenID Connect login in front of the application's port
apply: onRequest
priority: 10
position: {after: [istio-proxy, linkerd-proxy]}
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
  upstreamPort: {type: int, min: 1, max: 65535, description: The application's port; by default the first that the pod's default container lists}
  probePaths: {type: list, pattern: "/[-./_A-Za-z0-9]*", description: "Paths that anyone may GET, so that probes can go through the proxy"}
  cpu: {type: quantity, min: 0, max: 128, description: The CPU request of its container}
  memory: {type: quantity, min: 1Mi, description: The memory request}
  cpuLimit: {type: quantity, min: 0, max: 128, description: The CPU limit}
  memoryLimit: {type: quantity, min: 8Mi, description: The memory limit}
lint: {accept: [namespace-object]}
template: |
  {{- include "injector.checkPort" (list "issuer" .Params.issuer) }}
  {{- /* The application is the pod's default container, else the first one that is no proxy. */}}
  {{- $proxies := list "istio-proxy" "linkerd-proxy" "consul-dataplane" "envoy-sidecar" "kuma-sidecar" "oauth2-proxy" }}
  {{- $default := index .Pod.metadata.annotations "kubectl.kubernetes.io/default-container" }}
  {{- $app := dict }}
  {{- range .Pod.spec.containers }}
    {{- if and (not (has .name $proxies)) (or (not $app) (eq .name $default)) }}
      {{- $app = . }}
    {{- end }}
  {{- end }}
  {{- $upstream := .Params.upstreamPort }}
  {{- range $app.ports }}
    {{- if and (not $upstream) (eq (.protocol | default "TCP") "TCP") }}
      {{- $upstream = .containerPort }}
    {{- end }}
  {{- end }}
  {{- if not $upstream }}
    {{- fail "the application's container lists no port; list one, or set the parameter upstreamPort" }}
  {{- else if eq $upstream (int .Values.port) }}
    {{- fail (printf "the proxy would pass requests on to itself, at port %v; set the parameter upstreamPort to the application's" $upstream) }}
  {{- end }}
  spec:
    initContainers:
    - name: oauth2-proxy
      image: {{ .Values.image }}
      restartPolicy: Always
      args:
      - --http-address=0.0.0.0:{{ .Values.port }}
      - --upstream=http://127.0.0.1:{{ $upstream }}/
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
      resources: {{- include "injector.resources" . | nindent 6 }}
      securityContext: {{ toJson .Values.securityContext }}
