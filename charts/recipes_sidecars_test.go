package charts_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/injector/injector/charts"
)

// withContainers lists the recipes that add a container, and the parameters that each needs.
var withContainers = []struct{ recipe, container, params string }{
	{"azure-workload-identity", "azwi-proxy", ""},
	{"cloud-sql-proxy", "cloud-sql-proxy", "instance: 'shop:europe-west1:orders'"},
	{"fluent-bit", "fluent-bit", ""},
	{"nginx-exporter", "nginx-exporter", ""},
	{"oauth2-proxy", "oauth2-proxy", "issuer: 'https://login.example.com', emailDomains: [example.com], upstreamPort: 80"},
	{"otel-collector", "otel-collector", "endpoint: 'gateway:4317'"},
	{"otel-java", "otel-java", ""},
	{"otel-nodejs", "otel-nodejs", ""},
	{"otel-python", "otel-python", ""},
	{"vault-agent", "vault-agent", "address: 'https://vault.example.com', secrets: [db=secret/db]"},
}

func TestEveryRecipeWithAContainerIsSized(t *testing.T) {
	const resources = "resources: {requests: {cpu: 0, memory: 64Mi, ephemeral-storage: 1Gi}, limits: {cpu: 0.5, memory: 256Mi}}"
	rules := []struct{ name, params, values, want string }{
		{"the values alone", "", resources, `resources: {requests: {cpu: "0", memory: 64Mi, ephemeral-storage: 1Gi}, limits: {cpu: "0.5", memory: 256Mi}}`},
		{"all four", "cpu: 1, memory: 1Gi, cpuLimit: 2, memoryLimit: 2Gi", resources, `resources: {requests: {cpu: "1", memory: 1Gi, ephemeral-storage: 1Gi}, limits: {cpu: "2", memory: 2Gi}}`},
		{"requests within the limits", "cpu: 499m, memory: 268M", resources, `resources limits: {cpu: "0.5", memory: 256Mi}`},
		{"requests above the limits", "cpu: 501m, memory: 269M", resources, `resources limits: {cpu: 501m, memory: 269M}`},
		{"a limit below the request", "memoryLimit: 48Mi", resources, `resources requests memory: 48Mi`},
		{"null removes a limit", "memory: 1Gi", "resources: {limits: {memory: null}}", `resources limits: null`},
		{"null removes them all", "cpu: 1", "resources: null", `resources: {requests: {cpu: "1"}}`},
		{"null removes the user", "", "securityContext: {runAsUser: null}", `securityContext runAsUser: null`},
		{"null removes the security context", "", "securityContext: null", `securityContext runAsNonRoot: null`},
	}
	for _, r := range withContainers {
		var cases []recipeCase
		for _, rule := range rules {
			cases = append(cases, recipeCase{
				name:     r.recipe + "/" + rule.name,
				settings: fmt.Sprintf("params: {%s}, values: {%s}", strings.Trim(r.params+","+rule.params, ","), rule.values),
				metadata: azureProxy,
				want:     fmt.Sprintf("{%s name: %[1]s, %[1]s %s}", r.container, rule.want),
			})
		}
		runCases(t, r.recipe, cases)
	}
}

// Some recipes suit themselves to a container's variables, and must find the same again when the pod is validated.
func TestRecipesCanBeRequired(t *testing.T) {
	const own = "env: [{name: OTEL_RESOURCE_ATTRIBUTES, value: team=shop}, {name: no_proxy, value: db}, {name: PYTHONPATH, value: /src}]"
	const unread = "env: [{name: OTEL_RESOURCE_ATTRIBUTES, valueFrom: {secretKeyRef: {name: a, key: b}}}, {name: NO_PROXY, valueFrom: {secretKeyRef: {name: a, key: c}}}]"
	params := map[string]string{"http-proxy": "url: 'http://proxy:3128'", "datadog": ""}
	for _, r := range withContainers {
		params[r.recipe] = r.params
	}
	delete(params, "azure-workload-identity") // A pod's label chooses it.
	for recipe := range params {
		settings := "apply: always, required: true, params: {" + params[recipe] + "}"
		runCases(t, recipe, []recipeCase{
			{name: recipe + "/plain", settings: settings},
			{name: recipe + "/own variables", settings: settings, app: own},
			{name: recipe + "/variables from a Secret", settings: settings, app: unread},
		})
	}
}

// A recipe is one file that people copy, so each has the helper in full.
func TestRecipesShareOneTextForResources(t *testing.T) {
	var first string
	for _, name := range charts.RecipeNames() {
		text, err := charts.Recipe(name)
		if err != nil {
			t.Fatal(err)
		}
		body, helper, found := strings.Cut(string(text), `{{- define "recipe.resources" }}`)
		switch {
		case !found && strings.Contains(body, "image:"):
			t.Errorf("%s has a container, but no parameters for its resources", name)
		case found && first == "":
			first = helper
		case found && helper != first:
			t.Errorf("the helper of %s differs from the others", name)
		}
	}
}

func TestFluentBit(t *testing.T) {
	runCases(t, "fluent-bit", []recipeCase{
		{name: "stays for a short Job's files", spec: "restartPolicy: Never", want: "fluent-bit lifecycle preStop sleep seconds: 5"},
		{name: "leaves half of a short grace period", spec: "terminationGracePeriodSeconds: 4", want: "fluent-bit lifecycle preStop sleep seconds: 2"},
		{name: "has no hook without a grace period", spec: "terminationGracePeriodSeconds: 0", want: "fluent-bit lifecycle: null"},
		{name: "has no hook without a delay", settings: "values: {stopDelaySeconds: null, outputProperties: null}", want: "fluent-bit lifecycle: null"},
	})
}

func TestNginxExporter(t *testing.T) {
	const unannounced = "{metadata annotations prometheus.io/port: null, metadata annotations prometheus.io/scrape: null, nginx-exporter restartPolicy: Always}"
	runCases(t, "nginx-exporter", []recipeCase{
		{name: "beside another path", metadata: "annotations: {prometheus.io/path: /stats}", want: unannounced},
		{name: "beside another scheme", metadata: "annotations: {prometheus.io/scheme: https}", want: unannounced},
		{name: "beside its own path", metadata: "annotations: {prometheus.io/path: /metrics}", want: `metadata annotations prometheus.io/port: "9113"`},
	})
}

func TestOAuth2Proxy(t *testing.T) {
	runCases(t, "oauth2-proxy", []recipeCase{{
		name:     "lets probes through, and nothing near them",
		settings: "params: {issuer: 'https://login.example.com', emailDomains: [example.com], probePaths: [/healthz, /v1.0/ready]}, values: {extraArgs: null}",
		app:      "ports: [{containerPort: 8080}]",
		want: `oauth2-proxy args: ["--http-address=0.0.0.0:4180", "--upstream=http://127.0.0.1:8080/", --provider=oidc,
			"--oidc-issuer-url=https://login.example.com", --code-challenge-method=S256, --silence-ping-logging, --email-domain=example.com,
			--skip-auth-route=GET=^/healthz$, --skip-auth-route=GET=^/v1\.0/ready$]`,
	}})
}

func TestVaultAgent(t *testing.T) {
	const address = "address: 'https://vault.example.com'"
	runCases(t, "vault-agent", []recipeCase{
		{
			name:     "has a token with automount off",
			settings: "params: {" + address + ", secrets: [db=secret/db]}, values: {audience: vault}",
			spec:     "automountServiceAccountToken: false",
			want: `{vault-agent volumeMounts vault-token mountPath: /var/run/secrets/kubernetes.io/serviceaccount, app volumeMounts vault-token: null,
				spec volumes vault-token projected sources: [{serviceAccountToken: {path: token, expirationSeconds: 3600, audience: vault}}]}`,
		},
		{
			name:     "mounts a single file where it is wanted",
			settings: "params: {" + address + ", secrets: [db=secret/db, /app/.keys.json=secret/keys]}",
			want: `{vault-agent startupProbe exec command: [ls, /vault/secrets/db, /vault/secrets/app/.keys.json],
				app volumeMounts: [{name: vault-secrets, mountPath: /vault/secrets, readOnly: true},
					{name: vault-secrets, mountPath: /app/.keys.json, subPath: app/.keys.json, readOnly: true}]}`,
		},
		{
			name:     "a path cannot climb",
			settings: "params: {" + address + "}",
			metadata: "annotations: {sidecar.injector/vault-agent.secrets: /app/../../x=secret/x}",
			denied:   "must match the pattern",
		},
	})
}
