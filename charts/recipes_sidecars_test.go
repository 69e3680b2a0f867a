package charts_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/injector/injector/pkg/inject"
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
				account:  azureTenant,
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
	params := map[string]string{"http-proxy": "url: 'http://proxy:3128'", "datadog": "", "ca-bundle": "", "timezone": "", "restricted-defaults": ""}
	for _, r := range withContainers {
		params[r.recipe] = r.params
	}
	delete(params, "azure-workload-identity") // A pod's label chooses it.
	for recipe := range params {
		settings := "apply: always, required: true, params: {" + params[recipe] + "}"
		runCases(t, recipe, []recipeCase{
			{name: recipe + "/plain", settings: settings},
			{name: recipe + "/Guaranteed", settings: settings, app: "resources: {requests: {cpu: 1, memory: 1Gi}, limits: {cpu: 1, memory: 1Gi}}"},
			{name: recipe + "/own variables", settings: settings, app: own},
			{name: recipe + "/variables from a Secret", settings: settings, app: unread},
		})
	}
}

func TestFluentBit(t *testing.T) {
	const (
		volumes = "volumes: [{name: logs, emptyDir: {}}, {name: var, emptyDir: {}}]"
		state   = "{name: injector-fluent-bit-state, mountPath: /state}"
		podName = "{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}"
		// byVariable lacks the end of its env.
		byVariable = "volumeMounts: [{name: logs, mountPath: /var/log/app, subPathExpr: $(FOLDER)}], env: [" + podName + ", "
	)
	reads := func(paths string) string {
		return "fluent-bit args: [--input=tail, --tag=shop.web, '--prop=path=" + paths + "', --prop=db=/state/tail.db, --prop=read_from_head=true, " +
			"--prop=refresh_interval=1, --prop=skip_long_lines=true, --prop=mem_buf_limit=16MB, --output=stdout, '--match=*']"
	}
	runCases(t, "fluent-bit", []recipeCase{
		{
			name: "reads the nearest volume above the folder, with its subPath", spec: volumes,
			app: "volumeMounts: [{name: logs, mountPath: /var/log/, subPath: web}, {name: var, mountPath: /var}]",
			want: "{" + reads("/logs/app/*.log") + ", fluent-bit volumeMounts: [{name: logs, subPath: web, mountPath: /logs, readOnly: true}, " + state + "]," +
				"app volumeMounts injector-fluent-bit-logs: null, spec volumes injector-fluent-bit-logs: null}",
		},
		{
			name: "a folder that only starts alike is not above it", spec: volumes, app: "volumeMounts: [{name: logs, mountPath: /var/log/ap}]",
			want: "{" + reads("/logs/*.log") + ", app volumeMounts injector-fluent-bit-logs mountPath: /var/log/app}",
		},
		{
			name: "reads each container's volume once", app: "volumeMounts: [{name: logs, mountPath: /var/log/app}]",
			spec: volumes + ", containers: [{name: same, image: s, volumeMounts: [{name: logs, mountPath: /var/log/app}]}, {name: bare, image: b}]",
			want: "{" + reads("/logs/*.log,/logs1/*.log") + ", fluent-bit volumeMounts injector-fluent-bit-logs mountPath: /logs1, bare volumeMounts injector-fluent-bit-logs mountPath: /var/log/app}",
		},
		{
			name: "has the variables of a subPathExpr", spec: volumes,
			app:  "volumeMounts: [{name: logs, mountPath: /var/log/app, subPathExpr: $(POD)}], env: [{name: KEY, value: k}, {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]",
			want: "{fluent-bit volumeMounts logs subPathExpr: $(POD), fluent-bit env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}",
		},
		{
			name: "and those that they are made of, which may differ by container",
			app:  byVariable + "{name: FOLDER, value: $(POD)/app}]",
			spec: volumes + ", containers: [{name: other, image: o, " + byVariable + "{name: FOLDER, value: $(POD)/other}]}]",
			want: "{fluent-bit env: [" + podName + "], fluent-bit volumeMounts: [{name: logs, subPathExpr: $(POD)/app, mountPath: /logs, readOnly: true}, " +
				"{name: logs, subPathExpr: $(POD)/other, mountPath: /logs1, readOnly: true}, " + state + "]}",
		},
		{
			name: "but not by their source", denied: "different sources",
			app:  byVariable + "{name: FOLDER, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}]",
			spec: volumes + ", containers: [{name: other, image: o, " + byVariable + "{name: FOLDER, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]}]",
		},
		{name: "or says that it cannot", spec: volumes, app: "volumeMounts: [{name: logs, mountPath: /var/log/app, subPathExpr: $(POD)}]", denied: "subPathExpr"},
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
		{name: "beside another port", metadata: "annotations: {prometheus.io/port: '80'}", want: "metadata annotations prometheus.io/scrape: null"},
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

func TestOAuth2ProxyFindsTheApplication(t *testing.T) {
	const web = "{name: web, image: w, ports: [{containerPort: 53, protocol: UDP}, {containerPort: 3000}]}"
	for _, c := range []struct{ first, defaultContainer, want string }{
		{"{name: app, image: a, ports: [{containerPort: 8080}]}", "", "8080"},
		{"{name: app, image: a, ports: [{containerPort: 8080}]}", "web", "3000"},
		{"{name: app, image: a, ports: [{containerPort: 8080}]}", "gone", "8080"},
		{"{name: linkerd-proxy, image: a, ports: [{containerPort: 4143}]}", "linkerd-proxy", "3000"},
		{"{name: envoy-sidecar, image: a, ports: [{containerPort: 20000}]}", "", "3000"},
		{"{name: istio-proxy, image: a, ports: [{containerPort: 15090}]}", "", "3000"},
	} {
		config := rendered(t, "oauth2-proxy", "params: {issuer: 'https://login.example.com', emailDomains: [example.com]}",
			"{metadata: {annotations: {kubectl.kubernetes.io/default-container: '"+c.defaultContainer+"'}}, spec: {containers: ["+c.first+", "+web+"]}}")
		if got := lookUp(config, "oauth2-proxy args").Texts()[1]; got != "--upstream=http://127.0.0.1:"+c.want+"/" {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}

func TestVaultAgentsConfiguration(t *testing.T) {
	const prefix = "vault.hashicorp.com/agent-inject-"
	for _, c := range []struct{ settings, annotations, want string }{
		{"", prefix + "secret-DB: db/creds", `"contents":"{{ with secret \"db/creds\" }}{{ range $key, $value := .Data }}{{ $key }}: {{ $value }}\n{{ end }}{{ end }}","destination":"/vault/secrets/db"`},
		{"", prefix + "secret-db: db/creds, " + prefix + "default-template: json", `{{ toJSON .Data }}`},
		{"", prefix + "secret-db: db/creds, " + prefix + "template-db: 'own {{ . }}'", `"template":[{"contents":"own {{ . }}","destination":"/vault/secrets/db","perms":"0644"}]`},
		{"", prefix + "template-db: own, " + prefix + "file-db: ../conf/db.ini", `"destination":"/vault/secrets/conf/db.ini"`},
		{"", prefix + "template-DB: own, vault.hashicorp.com/preserve-secret-case: 'true'", `"destination":"/vault/secrets/DB"`},
		{"", prefix + "template-db: own, vault.hashicorp.com/role: shop", `"role":"shop"`},
		{"", prefix + "template-db: own, vault.hashicorp.com/tls-secret: ca", `"ca_cert":"/vault/tls/ca.crt"`},
		{", values: {caBundle: PEM}", prefix + "template-db: own", `"ca_cert":"/home/vault/ca.crt"`},
	} {
		pod := recipeCase{metadata: "annotations: {" + c.annotations + "}"}.request(t, "vault-agent")
		injector := inject.Injector{Templates: loadRecipe(t, "vault-agent", "params: {address: 'https://vault.example.com'}"+c.settings)}
		denial := injector.Inject(t.Context(), pod).Denial
		if got := lookUp(pod.Object, "vault-agent env AGENT_CONFIG value").Str(); !strings.Contains(got, c.want) {
			t.Errorf("%s gives the denial %v and %s", c.annotations, denial, got)
		}
	}
}

func TestVaultAgent(t *testing.T) {
	const address = "address: 'https://vault.example.com'"
	runCases(t, "vault-agent", []recipeCase{
		{
			name:     "has a token with automount off",
			settings: "params: {" + address + ", secrets: [db=secret/db]}, values: {audience: vault}",
			spec:     "automountServiceAccountToken: false",
			want: `{vault-agent volumeMounts injector-vault-token mountPath: /var/run/secrets/kubernetes.io/serviceaccount, app volumeMounts injector-vault-token: null,
				spec volumes injector-vault-token projected sources: [{serviceAccountToken: {path: token, expirationSeconds: 3600, audience: vault}}]}`,
		},
		{
			name:     "mounts a single file where it is wanted",
			settings: "params: {" + address + ", secrets: [db=secret/db, /app/.keys.json=secret/keys]}",
			want: `{vault-agent startupProbe exec command: [ls, /vault/secrets/db, /vault/secrets/app/.keys.json],
				app volumeMounts: [{name: injector-vault-secrets, mountPath: /vault/secrets, readOnly: true},
					{name: injector-vault-secrets, mountPath: /app/.keys.json, subPath: app/.keys.json, readOnly: true}]}`,
		},
		{
			name: "in the folder that HashiCorp's annotation names", settings: "params: {" + address + "}",
			metadata: "annotations: {vault.hashicorp.com/agent-inject-secret-db: secret/db, vault.hashicorp.com/secret-volume-path: /app/secrets/}",
			want: `app volumeMounts: [{name: injector-vault-secrets, mountPath: /vault/secrets, readOnly: true},
				{name: injector-vault-secrets, mountPath: /app/secrets, readOnly: true}]`,
		},
		{name: "no secret at all", settings: "params: {" + address + "}", denied: "it needs the parameter secrets"},
		{
			name: "a parameter and an annotation for one file", settings: "params: {" + address + ", secrets: [db=secret/db]}",
			metadata: "annotations: {vault.hashicorp.com/agent-inject-secret-db: secret/other}", denied: "/vault/secrets/db",
		},
		{
			name: "a file within the pod's volume", settings: "params: {" + address + ", secrets: [/conf/db=secret/db]}",
			spec: "volumes: [{name: conf, emptyDir: {}}]", app: "volumeMounts: [{name: conf, mountPath: /conf}]", want: "app volumeMounts injector-vault-secrets readOnly: true",
		},
		{
			name:     "a path cannot climb",
			settings: "params: {" + address + "}",
			metadata: "annotations: {sidecar.injector/vault-agent.secrets: /app/../../x=secret/x}",
			denied:   "must match the pattern",
		},
	})
}
