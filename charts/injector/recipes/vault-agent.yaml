description: Keep secrets from Vault in files, written before the application starts
apply: onRequest
priority: -30
values:
  image: hashicorp/vault:2.0.4
  authPath: auth/kubernetes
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
  secrets: {type: list, required: true, pattern: "[_A-Za-z0-9][-._A-Za-z0-9]*=[-./_A-Za-z0-9]+", description: "FILE=PATH for each file in /vault/secrets"}
template: |
  {{- $files := list }}
  {{- $templates := list }}
  {{- range .Params.secrets }}
    {{- $file := printf "/vault/secrets/%s" (splitList "=" . | first) }}
    {{- /* The key-value engine's second version has the secret under data, beside metadata. */}}
    {{- $contents := printf "{{ with secret %q }}{{ if index .Data \"metadata\" }}{{ toJSON .Data.data }}{{ else }}{{ toJSON .Data }}{{ end }}{{ end }}" (splitList "=" . | last) }}
    {{- $files = append $files $file }}
    {{- $templates = append $templates (dict "destination" $file "contents" $contents "perms" "0644") }}
  {{- end }}
  {{- $role := .Params.role | default .Pod.spec.serviceAccountName }}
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
      resources: {{ toJson .Values.resources }}
      securityContext: {{ toJson .Values.securityContext }}
    volumes:
    - {name: vault-home, emptyDir: {medium: Memory}}
    - {name: vault-secrets, emptyDir: {medium: Memory}}
  appContainers:
  - include: [init]
    volumeMounts: [{name: vault-secrets, mountPath: /vault/secrets, readOnly: true}]
