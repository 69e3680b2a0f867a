//go:build node

package node_test

import (
	"fmt"
	"testing"

	"github.com/injector/injector/internal/testbed/node"
)

// vaultSetup has Vault check its clients' tokens with the API server, and let the account "shop" of one namespace read one secret.
const vaultSetup = `
export VAULT_ADDR=http://127.0.0.1:8200 VAULT_TOKEN=root
vault auth enable kubernetes
vault write auth/kubernetes/config kubernetes_host=https://$KUBERNETES_SERVICE_HOST
echo 'path "secret/data/shop/*" {capabilities = ["read"]}' | vault policy write shop -
vault write auth/kubernetes/role/shop bound_service_account_names=shop bound_service_account_namespaces=%s policies=shop
vault kv put secret/shop/db password='pa$$ "word"'`

func TestRecipeVaultAgent(t *testing.T) {
	t.Parallel()
	push(t, "example.com/vault:1", node.Image{Copies: rootOf(t, webPackages, copyOf(t, securityPackages, "bin/vault", "/usr/bin/vault"))})
	push(t, "example.com/shop:1", node.Image{User: "1000", Files: map[string]string{"/app/conf/app.ini": "the image's own\n"}})
	r := install(t, `recipes: {vault-agent: {values: {image: "example.com/vault:1"}}}`)

	kubectl(t, "create", "clusterrolebinding", string(r.apps), "--clusterrole=system:auth-delegator", "--serviceaccount="+string(r.apps)+":default")
	vault := r.apps.start(t, `{apiVersion: v1, kind: Pod, metadata: {name: vault}, spec: {containers: [{name: vault, image: "example.com/vault:1",
		command: [vault, server, -dev, -dev-listen-address=0.0.0.0:8200, -dev-root-token-id=root, -dev-no-store-token]}]}}`)
	r.apps.awaitLogs(t, vault.Name, "vault", "Root Token")
	r.apps.exec(t, vault.Name, "vault", fmt.Sprintf(vaultSetup, r.apps))

	// The init container reads the secret at once, so it shows that the files come first.
	r.apps.create(t, `{apiVersion: v1, kind: ServiceAccount, metadata: {name: shop}, automountServiceAccountToken: false}`)
	printed := r.apps.run(t, `
apiVersion: v1
kind: Pod
metadata:
  name: shop
  annotations:
    sidecar.injector/templates: vault-agent
    sidecar.injector/vault-agent.address: http://`+vault.Status.PodIP+`:8200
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
}
