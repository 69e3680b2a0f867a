//go:build node

package node_test

import (
	"fmt"
	"testing"

	"github.com/injector/injector/internal/testbed/node"
)

// vaultSetup has Vault check its clients' tokens with the API server, and let the account "shop" of one namespace read one secret.
const vaultSetup = `
export VAULT_ADDR=https://127.0.0.1:8200 VAULT_CACERT=/tmp/vault-ca.pem VAULT_TOKEN=root
vault auth enable kubernetes
vault write auth/kubernetes/config kubernetes_host=https://$KUBERNETES_SERVICE_HOST
echo 'path "secret/data/shop/*" {capabilities = ["read"]}' | vault policy write shop -
vault write auth/kubernetes/role/shop bound_service_account_names=shop bound_service_account_namespaces=%s policies=shop
vault kv put secret/shop/db password='pa$$ "word"'`

func TestRecipeVaultAgent(t *testing.T) {
	t.Parallel()
	push(t, "example.com/vault:1", node.Image{Copies: rootOf(t, webPackages, copyOf(t, securityPackages, "bin/vault", "/usr/bin/vault"))})
	push(t, "example.com/shop:1", node.Image{User: "1000", Files: map[string]string{"/app/conf/app.ini": "the image's own\n"}})
	servers := newNamespace(t, uniqueName("vault"), nil)
	t.Cleanup(func() { servers.describeOnFailure(t) })
	kubectl(t, "create", "clusterrolebinding", string(servers), "--clusterrole=system:auth-delegator", "--serviceaccount="+string(servers)+":default")
	vault := servers.start(t, `{apiVersion: v1, kind: Pod, metadata: {name: vault}, spec: {containers: [{name: vault, image: "example.com/vault:1",
		env: [{name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}],
		command: [vault, server, -dev-tls, -dev-tls-cert-dir=/tmp, -dev-tls-san=$(IP), -dev-listen-address=0.0.0.0:8200, -dev-root-token-id=root, -dev-no-store-token]}]}}`)
	servers.awaitLogs(t, vault.Name, "vault", "Root Token")
	address, ca := "https://"+vault.Status.PodIP+":8200", servers.exec(t, vault.Name, "vault", "cat /tmp/vault-ca.pem")

	r := install(t, fmt.Sprintf(`recipes: {vault-agent: {values: {image: "example.com/vault:1", caBundle: %q}}}`, ca))
	servers.exec(t, vault.Name, "vault", fmt.Sprintf(vaultSetup, r.apps))
	r.apps.create(t, `{apiVersion: v1, kind: ServiceAccount, metadata: {name: shop}, automountServiceAccountToken: false}`)

	t.Run("by the recipe's parameters", func(t *testing.T) {
		// The init container reads the secret at once, so it shows that the files come first.
		printed := r.apps.run(t, `
apiVersion: v1
kind: Pod
metadata:
  name: shop
  annotations:
    sidecar.injector/templates: vault-agent
    sidecar.injector/vault-agent.address: `+address+`
    sidecar.injector/vault-agent.secrets: db.json=secret/data/shop/db,/app/conf/db.json=secret/data/shop/db
spec:
  serviceAccountName: shop
  restartPolicy: Never
  initContainers: [{name: migrate, image: "example.com/shop:1", command: [cat, /vault/secrets/db.json]}]
  containers: [{name: app, image: "example.com/shop:1", command: [cat, /app/conf/app.ini, /app/conf/db.json]}]
`)
		const secret = `{"password":"pa$$ \"word\""}`
		same(t, "what the init container read", r.apps.logs(t, "shop", "migrate"), secret)
		same(t, "what the application read", printed, "the image's own\n"+secret)
	})

	t.Run("by the annotations of HashiCorp's injector", func(t *testing.T) {
		r.apps.create(t, fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: vault-ca}, stringData: {ca.crt: %q}}`, ca))
		printed := r.apps.run(t, `
apiVersion: v1
kind: Pod
metadata:
  name: moved
  annotations:
    sidecar.injector/templates: vault-agent
    vault.hashicorp.com/service: `+address+`
    vault.hashicorp.com/tls-secret: vault-ca
    vault.hashicorp.com/agent-inject-secret-plain: secret/data/shop/db
    vault.hashicorp.com/agent-inject-template-script: |
      {{ with $found := secret "secret/data/shop/db" }}echo $$ $(HOME) {{ $found.Data.data.password }}{{ end }}
spec:
  serviceAccountName: shop
  restartPolicy: Never
  containers: [{name: app, image: "example.com/shop:1", command: [cat, /vault/secrets/script, /vault/secrets/plain]}]
`)
		must(t, contains(printed, `echo $$ $(HOME) pa$$ "word"`+"\n", `data: map[password:pa$$ "word"]`))
	})
}
