description: Keep secrets from Vault in files, written before the application starts
apply: onRequest
priority: -30
position: {after: [istio-proxy, linkerd-proxy]}
values:
  image: hashicorp/vault:2.0.4
  authPath: auth/kubernetes
  # The audience of the token that it logs in with, if Vault's role asks for one. By default the API server's.
  audience: ""
  # The CA that signed Vault's certificate, as PEM. By default the image's own are trusted.
  caBundle: ""
  resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {memory: 256Mi}}
  securityContext:
    runAsNonRoot: true
    runAsUser: 100
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
params:
  address: {required: true, pattern: "https?://[-.A-Za-z0-9]+(:[0-9]+)?", annotations: [vault.hashicorp.com/service], description: Vault's URL}
  role: {pattern: "[-._A-Za-z0-9]+", annotations: [vault.hashicorp.com/role], description: The role to log in as; by default the name of the pod's service account}
  authPath: {pattern: "[-./_A-Za-z0-9]+", annotations: [vault.hashicorp.com/auth-path], description: Where the Kubernetes method is mounted; by default the value authPath}
  namespace: {pattern: "[-./_A-Za-z0-9]+", annotations: [vault.hashicorp.com/namespace], description: The namespace of Vault Enterprise to log in to and read from}
  secrets:
    type: list
    pattern: '([_A-Za-z0-9][-._A-Za-z0-9]*|(/\.?[_A-Za-z0-9][-._A-Za-z0-9]*)+)=[-./_A-Za-z0-9]+'
    description: FILE=PATH for each secret; FILE is a name in /vault/secrets, or an absolute path
  tlsSecret: {pattern: "[-.a-z0-9]+", annotations: [vault.hashicorp.com/tls-secret], description: A Secret to mount at /vault/tls; its CA takes the place of caBundle}
  caCert: {default: /vault/tls/ca.crt, pattern: "(/[-._A-Za-z0-9]+)+", annotations: [vault.hashicorp.com/ca-cert], description: The CA's file in that Secret}
  cpu: {type: quantity, min: 0, max: 128, description: The CPU request of its container}
  memory: {type: quantity, min: 1Mi, description: The memory request}
  cpuLimit: {type: quantity, min: 0, max: 128, description: The CPU limit}
  memoryLimit: {type: quantity, min: 8Mi, description: The memory limit}
# A secret's file may be wanted within one of the pod's volumes. Only a pod that names a tlsSecret needs it.
lint: {accept: [hidden-mount, namespace-object]}
template: |
  {{- include "injector.checkPort" (list "address" .Params.address) }}
  {{- /* Each secret is a file in /vault/secrets, and the text of the agent's template for it. */}}
  {{- $secrets := list }}
  {{- range .Params.secrets }}
    {{- /* The key-value engine's second version has the secret under data, beside metadata. */}}
    {{- $contents := printf "{{ with secret %q }}{{ if index .Data \"metadata\" }}{{ toJSON .Data.data }}{{ else }}{{ toJSON .Data }}{{ end }}{{ end }}" (splitList "=" . | last) }}
    {{- $secrets = append $secrets (dict "file" (splitList "=" . | first | trimPrefix "/vault/secrets/") "contents" $contents) }}
  {{- end }}

  {{- /* The annotations of HashiCorp's injector give the files that they give there. */}}
  {{- $annotations := .Pod.metadata.annotations }}
  {{- $prefix := "vault.hashicorp.com/agent-inject-" }}
  {{- $names := list }}
  {{- $folders := list "/vault/secrets" }}
  {{- range $key, $value := $annotations }}
    {{- if hasPrefix (print $prefix "template-file-") $key }}
      {{- fail (printf "%s is not supported; put the text in an agent-inject-template annotation" $key) }}
    {{- else if and (or (hasPrefix (print $prefix "secret-") $key) (hasPrefix (print $prefix "template-") $key)) (trim $value) }}
      {{- $names = append $names (regexReplaceAll "^.*?/agent-inject-(secret|template)-" $key "") | uniq }}
    {{- else if and (hasPrefix "vault.hashicorp.com/secret-volume-path" $key) $value }}
      {{- $folders = append $folders (clean $value) | uniq }}
    {{- end }}
  {{- end }}
  {{- range $names }}
    {{- $format := "{{ range $key, $value := .Data }}{{ $key }}: {{ $value }}\n{{ end }}" }}
    {{- if eq (index $annotations (print $prefix "default-template")) "json" }}
      {{- $format = "{{ toJSON .Data }}\n" }}
    {{- end }}
    {{- $path := index $annotations (print $prefix "secret-" .) | default "" }}
    {{- $contents := index $annotations (print $prefix "template-" .) | default (printf "{{ with secret %q }}%s{{ end }}" $path $format) }}
    {{- $keepsCase := eq "true" (index $annotations "vault.hashicorp.com/preserve-secret-case") (index $annotations (print "vault.hashicorp.com/preserve-secret-case-" .)) }}
    {{- $file := index $annotations (print $prefix "file-" .) | default (ternary . (lower .) $keepsCase) }}
    {{- $secrets = append $secrets (dict "file" (print "/" $file | clean | trimPrefix "/") "contents" $contents) }}
  {{- end }}

  {{- $files := list }}
  {{- $templates := list }}
  {{- range $secrets }}
    {{- $file := print "/vault/secrets/" .file | clean }}
    {{- range $files }}
      {{- if or (hasPrefix (print . "/") (print $file "/")) (hasPrefix (print $file "/") .) }}
        {{- fail (printf "two secrets need %s and %s, which cannot both be written; give one another name" . $file) }}
      {{- end }}
    {{- end }}
    {{- $files = append $files $file }}
    {{- $templates = append $templates (dict "destination" $file "contents" .contents "perms" "0644") }}
  {{- else }}
    {{- fail "it needs the parameter secrets, or an annotation vault.hashicorp.com/agent-inject-secret-NAME" }}
  {{- end }}
  {{- if and (not (hasPrefix "/vault/tls/" (clean .Params.caCert))) (or .Params.tlsSecret (not .Values.caBundle)) }}
    {{- fail "the parameter caCert (vault.hashicorp.com/ca-cert) is not under /vault/tls, so the agent does not have that file; put the CA in a Secret, and name it in tlsSecret" }}
  {{- end }}
  {{- $vault := dict "address" .Params.address }}
  {{- if or .Params.tlsSecret .Values.caBundle }}
    {{- $vault = dict "address" .Params.address "ca_cert" (ternary "/home/vault/ca.crt" .Params.caCert (not .Params.tlsSecret)) }}
  {{- end }}
  {{- $role := coalesce .Params.role .Pod.spec.serviceAccountName "default" }}
  {{- $method := dict "type" "kubernetes" "mount_path" (coalesce .Params.authPath .Values.authPath) "config" (dict "role" $role) }}
  {{- with .Params.namespace }}
    {{- $method = merge (dict "namespace" .) $method }}
  {{- end }}
  spec:
    initContainers:
    - name: vault-agent
      image: {{ .Values.image }}
      restartPolicy: Always
      command: [sh, -ec, 'printf %s "$AGENT_CONFIG" > "$HOME/agent.json"; printf %s "$CA_BUNDLE" > "$HOME/ca.crt"; exec vault agent -config="$HOME/agent.json"']
      env:
      - {name: HOME, value: /home/vault}
      - {name: CA_BUNDLE, value: {{ .Values.caBundle | default "" }} }
      - name: AGENT_CONFIG
        value: {{ dict "vault" $vault "auto_auth" (dict "method" (list $method)) "template" $templates | toJson }}
      # The containers after this one start only once every file is there.
      startupProbe:
        exec: {command: {{ concat (list "ls") $files | toJson }} }
        periodSeconds: 1
        failureThreshold: 120
      volumeMounts:
      - {name: injector-vault-home, mountPath: /home/vault}
      - {name: injector-vault-secrets, mountPath: /vault/secrets}
      - {name: injector-vault-token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
      {{- if .Params.tlsSecret }}
      - {name: injector-vault-tls, mountPath: /vault/tls, readOnly: true}
      {{- end }}
      resources: {{- include "injector.resources" . | nindent 6 }}
      securityContext: {{ toJson .Values.securityContext }}
    volumes:
    - {name: injector-vault-home, emptyDir: {medium: Memory}}
    - {name: injector-vault-secrets, emptyDir: {medium: Memory}}
    {{- with .Params.tlsSecret }}
    - {name: injector-vault-tls, secret: {secretName: {{ . }} }}
    {{- end }}
    {{- /* A token of its own, since the pod or its service account may have switched automount off. */}}
    - name: injector-vault-token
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
    {{- range $folders }}
    - {name: injector-vault-secrets, mountPath: {{ . }}, readOnly: true}
    {{- end }}
    {{- range $secrets }}
    {{- if hasPrefix "/" .file }}
    - {name: injector-vault-secrets, mountPath: {{ .file }}, subPath: {{ trimPrefix "/" .file }}, readOnly: true}
    {{- end }}
    {{- end }}
