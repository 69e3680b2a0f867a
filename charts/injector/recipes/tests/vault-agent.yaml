kind: Test
name: writes a file for each secret
templates: ../vault-agent.yaml
input:
  apiVersion: v1
  kind: Pod
  metadata:
    name: web
    annotations:
      sidecar.injector/templates: vault-agent
      sidecar.injector/vault-agent.address: https://vault.example.com:8200
      sidecar.injector/vault-agent.secrets: db.json=secret/data/shop/db
  spec:
    serviceAccountName: shop
    containers:
    - name: app
      image: example.com/app:1
      resources: {requests: {cpu: 100m}}
expect:
  object:
    apiVersion: v1
    kind: Pod
    metadata:
      name: web
      annotations:
        sidecar.injector/templates: vault-agent
        sidecar.injector/vault-agent.address: https://vault.example.com:8200
        sidecar.injector/vault-agent.secrets: db.json=secret/data/shop/db
    spec:
      serviceAccountName: shop
      containers:
      - name: app
        image: example.com/app:1
        resources:
          requests:
            cpu: 100m
        volumeMounts:
        - name: injector-vault-secrets
          mountPath: /vault/secrets
          readOnly: true
      initContainers:
      - name: vault-agent
        image: hashicorp/vault:2.0.4
        restartPolicy: Always
        command:
        - sh
        - -ec
        - printf %s "$AGENT_CONFIG" > "$HOME/agent.json"; printf %s "$CA_BUNDLE" > "$HOME/ca.crt"; exec vault agent -config="$HOME/agent.json"
        env:
        - name: HOME
          value: /home/vault
        - name: CA_BUNDLE
          value: ""
        - name: AGENT_CONFIG
          value: '{"auto_auth":{"method":[{"config":{"role":"shop"},"mount_path":"auth/kubernetes","type":"kubernetes"}]},"template":[{"contents":"{{ with secret \"secret/data/shop/db\" }}{{ if index .Data \"metadata\" }}{{ toJSON .Data.data }}{{ else }}{{ toJSON .Data }}{{ end }}{{ end }}","destination":"/vault/secrets/db.json","perms":"0644"}],"vault":{"address":"https://vault.example.com:8200"}}'
        startupProbe:
          exec:
            command:
            - ls
            - /vault/secrets/db.json
          periodSeconds: 1
          failureThreshold: 120
        volumeMounts:
        - name: injector-vault-home
          mountPath: /home/vault
        - name: injector-vault-secrets
          mountPath: /vault/secrets
        - name: injector-vault-token
          mountPath: /var/run/secrets/kubernetes.io/serviceaccount
          readOnly: true
        resources:
          limits:
            memory: 256Mi
          requests:
            cpu: 50m
            memory: 64Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsNonRoot: true
          runAsUser: 100
          seccompProfile:
            type: RuntimeDefault
      volumes:
      - name: injector-vault-home
        emptyDir:
          medium: Memory
      - name: injector-vault-secrets
        emptyDir:
          medium: Memory
      - name: injector-vault-token
        projected:
          sources:
          - serviceAccountToken:
              path: token
              expirationSeconds: 3600
---
kind: Test
name: a file cannot leave its folder
templates: ../vault-agent.yaml
input:
  apiVersion: v1
  kind: Pod
  metadata:
    name: web
    annotations:
      sidecar.injector/templates: vault-agent
      sidecar.injector/vault-agent.address: https://vault.example.com:8200
      sidecar.injector/vault-agent.secrets: ../x=secret/x
  spec:
    containers:
    - name: app
      image: example.com/app:1
      resources: {requests: {cpu: 100m}}
expect:
  denied: 'template "vault-agent": params.secrets: the pod''s annotation each item must match the pattern ([_A-Za-z0-9][-._A-Za-z0-9]*|(/\.?[_A-Za-z0-9][-._A-Za-z0-9]*)+)=[-./_A-Za-z0-9]+: got "../x=secret/x"'
---
kind: Test
name: it logs in where HashiCorp's annotations say
templates: ../vault-agent.yaml
input:
  apiVersion: v1
  kind: Pod
  metadata:
    name: web
    annotations:
      sidecar.injector/templates: vault-agent
      vault.hashicorp.com/service: https://vault.example.com
      vault.hashicorp.com/auth-path: auth/europe
      vault.hashicorp.com/namespace: teams/shop
      vault.hashicorp.com/agent-inject-template-db: text
  spec:
    containers:
    - name: app
      image: example.com/app:1
      resources: {requests: {cpu: 100m}}
expect:
  contains:
    spec:
      initContainers:
      - name: vault-agent
        env:
        - name: AGENT_CONFIG
          value: '{"auto_auth":{"method":[{"config":{"role":"default"},"mount_path":"auth/europe","namespace":"teams/shop","type":"kubernetes"}]},"template":[{"contents":"text","destination":"/vault/secrets/db","perms":"0644"}],"vault":{"address":"https://vault.example.com"}}'
