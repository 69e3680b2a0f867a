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
      {{- toYaml .Values.extraArgs | nindent 4 }}
      env:
      {{- range list "client-id" "client-secret" "cookie-secret" }}
      - name: OAUTH2_PROXY_{{ . | replace "-" "_" | upper }}
        valueFrom: {secretKeyRef: {name: {{ $.Params.secret }}, key: {{ . }} }}
      {{- end }}
      ports: [{name: oauth2-proxy, containerPort: {{ .Values.port }} }]
      readinessProbe:
        httpGet: {path: /ping, port: {{ .Values.port }} }
      resources: {{ toJson .Values.resources }}
      securityContext: {{ toJson .Values.securityContext }}
