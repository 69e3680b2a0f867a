description: Give labelled pods the Entra identity of their service account, as Azure's workload identity webhook does
# Its proxy starts before every container that may ask it for a token.
priority: -40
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
  image: mcr.microsoft.com/oss/azure/workload-identity/proxy:v1.6.0
  initImage: mcr.microsoft.com/oss/azure/workload-identity/proxy-init:v1.6.0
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
  cpu: {type: quantity, description: The CPU request of its container}
  memory: {type: quantity, description: The memory request}
  cpuLimit: {type: quantity, description: The CPU limit}
  memoryLimit: {type: quantity, description: The memory limit}
# The proxy's init container writes iptables rules.
lint: {accept: [pod-security-baseline]}
template: |
  {{- $expiration := coalesce (index .Pod.metadata.annotations "azure.workload.identity/service-account-token-expiration") (index .ServiceAccount.annotations "azure.workload.identity/service-account-token-expiration") "3600" }}
  {{- if or (lt (atoi $expiration) 3600) (gt (atoi $expiration) 86400) }}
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
  {{- with index .ServiceAccount.annotations "azure.workload.identity/tenant-id" | default .Values.tenantID }}
    {{- $env = append $env (dict "name" "AZURE_TENANT_ID" "value" .) }}
  {{- end }}
  {{- $env = append $env (dict "name" "AZURE_FEDERATED_TOKEN_FILE" "value" (print .Values.mountPath "/" .Values.tokenFile | clean)) }}
  {{- with .Values.authorityHost }}
    {{- $env = append $env (dict "name" "AZURE_AUTHORITY_HOST" "value" .) }}
  {{- end }}
  {{- $mounts := list (dict "name" "azure-identity-token" "mountPath" .Values.mountPath "readOnly" true) }}

  {{- $volumes := list }}
  {{- range .Pod.spec.volumes }}
    {{- $volumes = append $volumes .name }}
  {{- end }}
  appContainers:
  - include: [init, injected]
    exclude: {{ toJson $skipped }}
    env: {{ toJson $env }}
    volumeMounts: {{ toJson $mounts }}
  spec:
    {{- if not (has "azure-identity-token" $volumes) }}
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
      resources: {{- include "recipe.resources" . | nindent 6 }}
      securityContext: {{ toJson .Values.securityContext }}
    - name: azwi-proxy-init
      image: {{ .Values.initImage }}
      env:
      - {name: PROXY_PORT, value: {{ .Params.proxyPort }} }
      - {name: PROXY_UID, value: {{ .Values.securityContext.runAsUser | default 1501 }} }
      resources: {{- include "recipe.resources" . | nindent 6 }}
      securityContext:
        privileged: true
        allowPrivilegeEscalation: true
        runAsNonRoot: false
        runAsUser: 0
        capabilities: {add: [NET_ADMIN], drop: [ALL]}
    {{- end }}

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
