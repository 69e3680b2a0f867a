description: Give labelled pods the Entra identity of their service account, as Azure's workload identity webhook does
# Its proxy starts before every container that may ask it for a token.
priority: -40
position: {after: [istio-proxy, linkerd-proxy]}
match:
  hostNetwork: true
  os: [linux, windows]
  selector:
    matchLabels: {azure.workload.identity/use: "true"}
values:
  # For service accounts that name no tenant.
  tenantID: ""
  authorityHost: https://login.microsoftonline.com/
  audience: api://AzureADTokenExchange
  mountPath: /var/run/secrets/azure/tokens
  tokenFile: azure-identity-token
  # The rest is for pods that ask for the proxy, which answers in the place of the instance metadata service.
  image: mcr.microsoft.com/oss/v2/azure/workload-identity/proxy:v1.6.0
  initImage: mcr.microsoft.com/oss/v2/azure/workload-identity/proxy-init:v1.6.0
  resources: {requests: {cpu: 10m, memory: 32Mi}, limits: {memory: 128Mi}}
  securityContext:
    runAsNonRoot: true
    # The redirection lets this user's own traffic through.
    runAsUser: 1501
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
params:
  proxyPort: {type: int, default: 8000, min: 1, max: 65535, annotations: [azure.workload.identity/proxy-sidecar-port], description: The proxy's port}
  cpu: {type: quantity, min: 0, max: 128, description: The CPU request of its container}
  memory: {type: quantity, min: 1Mi, description: The memory request}
  cpuLimit: {type: quantity, min: 0, max: 128, description: The CPU limit}
  memoryLimit: {type: quantity, min: 8Mi, description: The memory limit}
# The proxy's init container writes iptables rules. Many pods have an empty volume at /var/run, and the token's mount lies within it.
lint: {accept: [pod-security-baseline, hidden-mount]}
template: |
  {{- $expiration := coalesce (index .Pod.metadata.annotations "azure.workload.identity/service-account-token-expiration") (index .ServiceAccount.annotations "azure.workload.identity/service-account-token-expiration") "3600" }}
  {{- if or (not (regexMatch "^[0-9]{1,9}$" $expiration)) (lt (atoi $expiration) 3600) (gt (atoi $expiration) 86400) }}
    {{- fail "the annotation azure.workload.identity/service-account-token-expiration, on the pod or its service account, must be a number from 3600 to 86400" }}
  {{- end }}

  {{- /* These are names, not globs. */}}
  {{- $skipped := list }}
  {{- range index .Pod.metadata.annotations "azure.workload.identity/skip-containers" | default "" | splitList ";" }}
    {{- if regexMatch "^[-a-z0-9]+$" (trim .) }}
      {{- $skipped = append $skipped (trim .) }}
    {{- end }}
  {{- end }}

  {{- $env := list }}
  {{- with index .ServiceAccount.annotations "azure.workload.identity/client-id" }}
    {{- $env = append $env (dict "name" "AZURE_CLIENT_ID" "value" .) }}
  {{- end }}
  {{- $tenant := index .ServiceAccount.annotations "azure.workload.identity/tenant-id" | default .Values.tenantID }}
  {{- with $tenant }}
    {{- $env = append $env (dict "name" "AZURE_TENANT_ID" "value" .) }}
  {{- end }}
  {{- $env = append $env (dict "name" "AZURE_FEDERATED_TOKEN_FILE" "value" (print .Values.mountPath "/" .Values.tokenFile | clean)) }}
  {{- with .Values.authorityHost }}
    {{- $env = append $env (dict "name" "AZURE_AUTHORITY_HOST" "value" .) }}
  {{- end }}
  {{- $mounts := list (dict "name" "azure-identity-token" "mountPath" .Values.mountPath "readOnly" true) }}

  appContainers:
  - include: [init, injected]
    exclude: {{ toJson $skipped }}
    env: {{ toJson $env }}
    volumeMounts: {{ toJson $mounts }}
  spec:
    {{- if not (hasKey (byName .Pod.spec.volumes) "azure-identity-token") }}
    volumes:
    - name: azure-identity-token
      projected:
        sources:
        - serviceAccountToken:
            audience: {{ .Values.audience }}
            expirationSeconds: {{ atoi $expiration }}
            path: {{ .Values.tokenFile }}
    {{- end }}
    {{- /* The annotation counts whatever its value. */}}
    {{- if hasKey .Pod.metadata.annotations "azure.workload.identity/inject-proxy-sidecar" }}
    {{- if .Pod.spec.hostNetwork }}
      {{- fail "on the host's network the proxy would redirect the whole node; remove the annotation azure.workload.identity/inject-proxy-sidecar" }}
    {{- else if not $tenant }}
      {{- fail "the proxy exits without a tenant; give the service account the annotation azure.workload.identity/tenant-id, or set the value tenantID" }}
    {{- end }}
    initContainers:
    - name: azwi-proxy
      image: {{ .Values.image }}
      restartPolicy: Always
      args: [--proxy-port={{ .Params.proxyPort }}]
      env: {{ toJson $env }}
      ports: [{containerPort: {{ .Params.proxyPort }} }]
      # The containers after this one start only once it answers.
      lifecycle:
        postStart:
          exec: {command: [/proxy, --proxy-port={{ .Params.proxyPort }}, --probe]}
      volumeMounts: {{ toJson $mounts }}
      resources: {{- include "injector.resources" . | nindent 6 }}
      securityContext: {{ toJson .Values.securityContext }}
    - name: azwi-proxy-init
      image: {{ .Values.initImage }}
      env:
      - {name: PROXY_PORT, value: {{ .Params.proxyPort }} }
      - {name: PROXY_UID, value: {{ .Values.securityContext.runAsUser | default 1501 }} }
      resources: {{- include "injector.resources" . | nindent 6 }}
      securityContext:
        privileged: true
        allowPrivilegeEscalation: true
        runAsNonRoot: false
        runAsUser: 0
        capabilities: {add: [NET_ADMIN], drop: [ALL]}
    {{- end }}
