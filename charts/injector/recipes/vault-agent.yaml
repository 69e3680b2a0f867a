description: Keep secrets from Vault in files, written before the application starts
apply: onRequest
priority: -30
values:
  image: hashicorp/vault:2.0.4
  authPath: auth/kubernetes
  # The audience of the token that it logs in with, if Vault's role asks for one. By default the API server's.
  audience: ""
  resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {memory: 256Mi}}
  securityContext:
    runAsNonRoot: true
    runAsUser: 100
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
params:
  address: {required: true, pattern: "https?://[-.A-Za-z0-9]+(:[0-9]+)?", description: Vault's URL}
  role: {pattern: "[-._A-Za-z0-9]+", description: The role to log in as; by default the name of the pod's service account}
  secrets:
    type: list
    required: true
    pattern: '([_A-Za-z0-9][-._A-Za-z0-9]*|(/\.?[_A-Za-z0-9][-._A-Za-z0-9]*)+)=[-./_A-Za-z0-9]+'
    description: FILE=PATH for each secret; FILE is a name in /vault/secrets, or an absolute path
  cpu: {type: quantity, description: The CPU request of its container}
  memory: {type: quantity, description: The memory request}
  cpuLimit: {type: quantity, description: The CPU limit}
  memoryLimit: {type: quantity, description: The memory limit}
template: |
  {{- $files := list }}
  {{- $templates := list }}
  {{- range .Params.secrets }}
    {{- $file := printf "/vault/secrets/%s" (splitList "=" . | first | trimPrefix "/") }}
    {{- /* The key-value engine's second version has the secret under data, beside metadata. */}}
    {{- $contents := printf "{{ with secret %q }}{{ if index .Data \"metadata\" }}{{ toJSON .Data.data }}{{ else }}{{ toJSON .Data }}{{ end }}{{ end }}" (splitList "=" . | last) }}
    {{- $files = append $files $file }}
    {{- $templates = append $templates (dict "destination" $file "contents" $contents "perms" "0644") }}
  {{- end }}
  {{- $role := coalesce .Params.role .Pod.spec.serviceAccountName "default" }}
  {{- $method := dict "type" "kubernetes" "mount_path" .Values.authPath "config" (dict "role" $role) }}
  spec:
    initContainers:
    - name: vault-agent
      image: {{ .Values.image }}
      restartPolicy: Always
      command: [sh, -ec, 'printf %s "$AGENT_CONFIG" > "$HOME/agent.json"; exec vault agent -config="$HOME/agent.json"']
      env:
      - {name: HOME, value: /home/vault}
      - name: AGENT_CONFIG
        value: {{ dict "vault" (dict "address" .Params.address) "auto_auth" (dict "method" (list $method)) "template" $templates | toJson }}
      # The containers after this one start only once every file is there.
      startupProbe:
        exec: {command: {{ concat (list "ls") $files | toJson }} }
        periodSeconds: 1
        failureThreshold: 120
      volumeMounts:
      - {name: vault-home, mountPath: /home/vault}
      - {name: vault-secrets, mountPath: /vault/secrets}
      - {name: vault-token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
      resources: {{- include "recipe.resources" . | nindent 6 }}
      securityContext: {{ toJson .Values.securityContext }}
    volumes:
    - {name: vault-home, emptyDir: {medium: Memory}}
    - {name: vault-secrets, emptyDir: {medium: Memory}}
    {{- /* A token of its own, since the pod or its service account may have switched automount off. */}}
    - name: vault-token
      projected:
        sources:
        - serviceAccountToken:
            path: token
            expirationSeconds: 3600
            {{- with .Values.audience }}
            audience: {{ . }}
            {{- end }}
  appContainers:
  - include: [init]
    volumeMounts:
    - {name: vault-secrets, mountPath: /vault/secrets, readOnly: true}
    {{- range .Params.secrets }}
    {{- if hasPrefix "/" . }}
    {{- $file := splitList "=" . | first }}
    - {name: vault-secrets, mountPath: {{ $file }}, subPath: {{ trimPrefix "/" $file }}, readOnly: true}
    {{- end }}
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
