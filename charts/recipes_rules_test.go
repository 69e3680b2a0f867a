package charts_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/injector/injector/charts"
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/inject"
)

// The tests of this file hold every recipe to the rules that docs/recipes.md gives for all. A new recipe is held to them too.

// settingsOf has the settings without which a recipe does nothing, or fails.
var settingsOf = map[string]string{
	"azure-workload-identity": "values: {tenantID: tenant}",
	"cloud-sql-proxy":         "params: {instance: 'shop:europe-west1:orders'}",
	"http-proxy":              "params: {url: 'http://proxy:3128'}",
	"oauth2-proxy":            "params: {issuer: 'https://login.example.com', emailDomains: [example.com], upstreamPort: 80}",
	"otel-collector":          "params: {endpoint: 'gateway:4317'}",
	"pod-defaults":            "values: {pullSecrets: [registry]}",
	"registry-mirror":         "values: {mirrors: [{from: docker.io, to: mirror.example.com/hub}]}",
	"vault-agent":             "params: {address: 'https://vault.example.com', secrets: [db=secret/db], tlsSecret: ca}",
}

// injectAll gives the case's pod to some recipes, with what makes each of them apply.
func injectAll(t *testing.T, c recipeCase, recipes ...string) (*jsontree.Node, inject.Result) {
	t.Helper()
	var values []string
	for _, recipe := range recipes {
		values = append(values, recipe+": {"+settingsOf[recipe]+"}")
	}
	c.account = awsRole
	c.metadata = azureLabel + ", annotations: {azure.workload.identity/inject-proxy-sidecar: 'true', " + c.metadata + "}"
	request := c.request(t, strings.Join(recipes, ","))
	injector := inject.Injector{Templates: loadRecipes(t, strings.Join(values, ", "))}
	result := injector.Inject(t.Context(), request)
	if result.Denial == nil {
		if again := injector.Inject(t.Context(), request); again.Denial != nil || len(again.Patch) > 0 {
			t.Errorf("%s: a second call gives the denial %v and the patch %s", recipes, again.Denial, again.Patch)
		}
	}
	return request.Object, result
}

// mustInject is injectAll for a pod that must get every one of the recipes, with no warning.
func mustInject(t *testing.T, c recipeCase, recipes ...string) *jsontree.Node {
	t.Helper()
	pod, result := injectAll(t, c, recipes...)
	if result.Denial != nil || len(result.Warnings) > 0 || len(result.Decisions) != len(recipes) {
		t.Fatalf("%s: %+v %+v", recipes, result.Denial, result.Warnings)
	}
	return pod
}

func eachRecipe(t *testing.T, test func(t *testing.T, recipe string)) {
	t.Helper()
	for _, recipe := range charts.RecipeNames() {
		t.Run(recipe, func(t *testing.T) { test(t, recipe) })
	}
}

// sized has a container with requests, so that a sidecar does not change the pod's QoS class.
var sized = recipeCase{app: "resources: {requests: {cpu: 1}}"}

func TestEveryRecipeWorksBesideEveryOther(t *testing.T) {
	names := charts.RecipeNames()
	for i, first := range names {
		for _, second := range names[i+1:] {
			mustInject(t, sized, first, second)
		}
	}
	pod := mustInject(t, sized, names...)

	// What a sidecar or a library calls within the pod, or on the node, must not go through the HTTP proxy.
	agent, node := lookUp(pod, "app env DD_AGENT_HOST valueFrom"), lookUp(pod, "app env INJECTOR_NODE_IP valueFrom")
	direct := strings.Split(lookUp(pod, "app env NO_PROXY value").Str(), ",")
	if agent == nil || string(agent.JSON()) != string(node.JSON()) || !slices.Contains(direct, "$(INJECTOR_NODE_IP)") || !slices.Contains(direct, "localhost") {
		t.Errorf("the agent is at %s, and NO_PROXY is %s", agent.JSON(), direct)
	}
}

func TestEveryRecipeKeepsAPodGuaranteed(t *testing.T) {
	guaranteed := recipeCase{app: "resources: {requests: {cpu: 1000m, memory: 1Gi}, limits: {cpu: 1, memory: 1Gi}}"}
	check := func(t *testing.T, recipes ...string) {
		t.Helper()
		for _, c := range lookUp(mustInject(t, guaranteed, recipes...), "spec initContainers").Items() {
			requests, limits := c.Get("resources", "requests").Strings(), c.Get("resources", "limits").Strings()
			if !maps.Equal(requests, limits) || limits["cpu"] != "100m" || limits["memory"] == "" {
				t.Errorf("%s has %s", c.Get("name").Str(), c.Get("resources").JSON())
			}
		}
	}
	eachRecipe(t, func(t *testing.T, recipe string) { check(t, recipe) })
	check(t, charts.RecipeNames()...)
}

func TestEveryRecipeGivesWayToAContainersOwnVariables(t *testing.T) {
	eachRecipe(t, func(t *testing.T, recipe string) {
		for _, variable := range lookUp(mustInject(t, sized, recipe), "app env").Items() {
			name := variable.Get("name").Str()
			own := recipeCase{app: sized.app + ", env: [{name: " + name + ", value: mine=1}]"}
			if got := lookUp(mustInject(t, own, recipe), "app env "+name+" value").Str(); !strings.Contains(got, "mine=1") {
				t.Errorf("%s is %q", name, got)
			}
		}
	})
}

// A program may read a setting under several names. Ours must not stand beside the pod's in a spelling that beats it.
func TestRecipesGiveWayToOtherSpellings(t *testing.T) {
	env := func(name, value string) recipeCase {
		return recipeCase{app: sized.app + ", env: [{name: " + name + ", value: '" + value + "'}]"}
	}
	mount := func(path string) recipeCase {
		return recipeCase{app: sized.app + ", volumeMounts: [{name: own, mountPath: " + path + "}]", spec: "volumes: [{name: own, emptyDir: {}}]"}
	}
	for _, c := range []struct {
		recipe string
		pod    recipeCase
		absent string
	}{
		{"aws-iam-role", env("AWS_WEB_IDENTITY_TOKEN_FILE", "/own"), "env AWS_ROLE_ARN"},
		{"ca-bundle", env("SSL_CERT_FILE", "/own"), "env CURL_CA_BUNDLE"},
		{"ca-bundle", env("CURL_CA_BUNDLE", "/own"), "env REQUESTS_CA_BUNDLE"},
		{"ca-bundle", mount("/etc/ca-bundle/"), "env SSL_CERT_FILE"},
		{"ca-bundle", mount("/etc/ssl/certs/ca-certificates.crt"), "env SSL_CERT_FILE"},
		{"datadog", env("DD_SERVICE_NAME", "cart"), "env DD_SERVICE"},
		{"datadog", env("DD_TRACE_AGENT_HOSTNAME", "agent"), "env DD_AGENT_HOST"},
		{"datadog", env("DD_TAGS", "team:a,service:cart"), "env DD_SERVICE"},
		{"datadog", env("OTEL_SERVICE_NAME", "cart"), "env DD_SERVICE"},
		{"datadog", env("OTEL_RESOURCE_ATTRIBUTES", "service.name=cart"), "env DD_SERVICE"},
		{"http-proxy", env("https_proxy", "http://own"), "env HTTPS_PROXY"},
		{"http-proxy", env("ALL_PROXY", "socks5://own"), "env http_proxy"},
		{"otel-collector", env("OTEL_EXPORTER_OTLP_LOGS_ENDPOINT", "http://own"), "env OTEL_EXPORTER_OTLP_PROTOCOL"},
		{"otel-java", env("JDK_JAVA_OPTIONS", "-javaagent:/opt/opentelemetry-javaagent.jar"), "env _JAVA_OPTIONS"},
		{"otel-nodejs", env("OTEL_RESOURCE_ATTRIBUTES", "service.name=cart"), "env OTEL_SERVICE_NAME"},
		{"otel-nodejs", recipeCase{app: sized.app + ", args: [--require, '@opentelemetry/auto-instrumentations-node/register']"}, "env NODE_OPTIONS"},
		{"otel-python", recipeCase{app: sized.app + ", envFrom: [{configMapRef: {name: own}}]"}, "env OTEL_SERVICE_NAME"},
		{"restricted-defaults", recipeCase{metadata: "container.seccomp.security.alpha.kubernetes.io/app: unconfined"}, "securityContext seccompProfile"},
		{"timezone", mount("/etc/localtime"), "env TZ"},
	} {
		if lookUp(mustInject(t, sized, c.recipe), "app "+c.absent) == nil {
			t.Errorf("%s never sets %s", c.recipe, c.absent)
		}
		pod, result := injectAll(t, c.pod, c.recipe)
		if got := lookUp(pod, "app "+c.absent); got != nil || result.Denial != nil {
			t.Errorf("%s gives %s and the denial %v for %+v", c.recipe, got.JSON(), result.Denial, c.pod)
		}
	}
}

// listener finds the ports in what a program is told to listen on.
var listener = regexp.MustCompile(`(?:-port=|-address=[0-9.]*:|endpoint: \\"localhost:)([0-9]+)`)

func TestEveryRecipeDeclaresItsPorts(t *testing.T) {
	found := 0
	eachRecipe(t, func(t *testing.T, recipe string) {
		for _, c := range lookUp(mustInject(t, sized, recipe), "spec initContainers").Items() {
			for _, match := range listener.FindAllStringSubmatch(string(c.JSON()), -1) {
				found++
				if !slices.ContainsFunc(c.Get("ports").Items(), func(port *jsontree.Node) bool { return port.Get("containerPort").Text() == match[1] }) {
					t.Errorf("%s listens on %s, but declares %s", c.Get("name").Str(), match[1], c.Get("ports").JSON())
				}
			}
		}
	})
	if found < 7 {
		t.Errorf("only %d listeners were recognised", found)
	}
}

func TestEveryRecipeNamesItsVolumesAsItsOwn(t *testing.T) {
	// The cloud providers' webhooks give these, and pods rely on the names.
	public := []string{"aws-iam-token", "azure-identity-token"}
	eachRecipe(t, func(t *testing.T, recipe string) {
		for _, volume := range lookUp(mustInject(t, sized, recipe), "spec volumes").Items() {
			if name := volume.Get("name").Str(); !strings.HasPrefix(name, "injector-") && !slices.Contains(public, name) {
				t.Errorf("a pod might have a volume %s of its own", name)
			}
		}
	})
}

func TestEveryRecipeRefusesParametersThatCannotWork(t *testing.T) {
	// The last parameter of each is the one that the denial must name.
	sizes := []string{"memory: 64m", "memoryLimit: 512m", "cpu: 100M", "cpuLimit: -1", "cpu: 2, cpuLimit: 1", "memory: 1Gi, memoryLimit: 512Mi"}
	agents := []string{"containers: jvm", "containers: 'app,wroker*'"}
	others := map[string][]string{
		"azure-workload-identity": {"proxyPort: 0"},
		"cloud-sql-proxy":         {"port: 9801", "port: 80", "instance: orders"},
		"fluent-bit":              {"dir: /etc", "dir: /proc/1", "dir: /var/log/../..", "files: a/b"},
		"graceful-shutdown":       {"seconds: -1"},
		"http-proxy":              {"url: 'http://proxy:65536'", "url: proxy"},
		"nginx-exporter":          {"statusPort: 9113"},
		"oauth2-proxy":            {"upstreamPort: 4180", "issuer: 'https://login:99999/realm'", "emailDomains: ''"},
		"otel-collector":          {"endpoint: 'gateway:0'", "endpoint: 'localhost:4317'", "memoryLimit: 16Mi"},
		"otel-java":               agents,
		"otel-nodejs":             agents,
		"otel-python":             agents,
		"restricted-defaults":     {"runAsUser: 0"},
		"timezone":                {"zone: ../etc"},
		"vault-agent":             {"address: 'https://vault:820000'", "secrets: 'db=a,db=b'", "secrets: 'db=a,/db=b'", "secrets: '/app/db=a,app=b'"},
	}
	eachRecipe(t, func(t *testing.T, recipe string) {
		wrong := others[recipe]
		if text, _ := charts.Recipe(recipe); strings.Contains(string(text), "resources:") {
			wrong = slices.Concat(wrong, sizes)
		}
		for _, params := range wrong {
			annotated := regexp.MustCompile(`(\w+): ('[^']*'|[^,]+)`).ReplaceAllStringFunc(params, func(pair string) string {
				name, value, _ := strings.Cut(pair, ": ")
				return fmt.Sprintf("sidecar.injector/%s.%s: %q", recipe, name, strings.Trim(value, "'"))
			})
			names := regexp.MustCompile(`(\w+): `).FindAllStringSubmatch(params, -1)
			_, result := injectAll(t, recipeCase{metadata: annotated}, recipe)
			if result.Denial == nil || !strings.Contains(result.Denial.String(), names[len(names)-1][1]) {
				t.Errorf("%s gives the denial %v", params, result.Denial)
			}
		}
	})
}

func TestEverySidecarThatCallsOutStartsAfterAMeshsProxy(t *testing.T) {
	for _, proxy := range []string{"istio-proxy", "linkerd-proxy"} {
		meshed := recipeCase{app: sized.app, spec: "initContainers: [{name: " + proxy + ", image: mesh, restartPolicy: Always}, {name: migrate, image: app}]"}
		eachRecipe(t, func(t *testing.T, recipe string) {
			all := lookUp(mustInject(t, meshed, recipe), "spec initContainers").Items()
			first, last := all[0], all[len(all)-1]
			// The exporter calls only localhost.
			isEarly := first.Get("restartPolicy") != nil && !slices.Contains([]string{proxy, "nginx-exporter"}, first.Get("name").Str())
			if isEarly || last.Get("name").Str() != "migrate" {
				t.Errorf("%s is first and %s last", first.Get("name").Str(), last.Get("name").Str())
			}
		})
	}
}

func TestEveryRecipeWorksBesideAVolumeAtVarRun(t *testing.T) {
	c := recipeCase{app: sized.app + ", volumeMounts: [{name: run, mountPath: /var/run}]", spec: "volumes: [{name: run, emptyDir: {}}]"}
	mustInject(t, c, charts.RecipeNames()...)
}
