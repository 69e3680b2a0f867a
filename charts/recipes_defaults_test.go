package charts_test

import (
	"strings"
	"testing"

	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

func TestHTTPProxy(t *testing.T) {
	const (
		url      = "params: {url: 'http://proxy:3128'}"
		settings = url + ", values: {noProxy: [.svc]}"
		direct   = ".svc,$(KUBERNETES_SERVICE_HOST),$(INJECTOR_NODE_IP)"
	)
	exceptions := func(upper, lower string) string {
		return "{app env NO_PROXY value: '" + upper + "', app env no_proxy value: '" + lower + "'}"
	}
	orFromOwn := func(name, value string, keys ...string) string {
		entries := []string{"{name: " + name + ", value: " + value + "}"}
		for _, key := range keys {
			entries = append(entries, "{name: "+name+", valueFrom: {configMapKeyRef: {name: own, key: "+key+", optional: true}}}")
		}
		return strings.Join(entries, ", ")
	}
	runCases(t, "http-proxy", []recipeCase{
		{
			name: "either spelling of a proxy keeps the other out", settings: settings,
			app:  "env: [{name: HTTPS_PROXY, value: own}]",
			spec: "initContainers: [{name: setup, image: s, env: [{name: http_proxy, value: ''}]}], containers: [{name: plain, image: p}]",
			want: `{app env HTTPS_PROXY value: own, app env https_proxy: null, app env http_proxy value: "http://proxy:3128",
				setup env HTTP_PROXY: null, setup env HTTPS_PROXY value: "http://proxy:3128", plain env https_proxy value: "http://proxy:3128"}`,
		},
		{name: "required, it denies the container's own", settings: settings + ", required: true", app: "env: [{name: https_proxy, value: own}]", denied: "https_proxy"},
		{name: "exceptions in lower case", settings: settings, app: "env: [{name: no_proxy, value: db}]", want: exceptions("db,"+direct, "db,"+direct)},
		{name: "exceptions in both", settings: settings, app: "env: [{name: NO_PROXY, value: a}, {name: no_proxy, value: b}]", want: exceptions("a,"+direct, "b,"+direct)},
		{name: "an empty spelling is none", settings: settings, app: "env: [{name: NO_PROXY, value: a}, {name: no_proxy, value: ''}]", want: exceptions("a,"+direct, "a,"+direct)},
		{
			name: "exceptions from a ConfigMap", settings: settings,
			app:  "env: [{name: NO_PROXY, valueFrom: {configMapKeyRef: {name: proxy, key: direct}}}]",
			want: exceptions("$(NO_PROXY_ORIGINAL),"+direct, "$(NO_PROXY),"+direct),
		},
		{
			name: "envFrom counts in either spelling, and the variable's own goes last", settings: settings, app: "envFrom: [{configMapRef: {name: own}}]",
			want: "app env: [" + strings.Join([]string{
				orFromOwn("HTTP_PROXY", "'http://proxy:3128'", "http_proxy", "HTTP_PROXY"), orFromOwn("http_proxy", "'http://proxy:3128'", "HTTP_PROXY", "http_proxy"),
				orFromOwn("HTTPS_PROXY", "'http://proxy:3128'", "https_proxy", "HTTPS_PROXY"), orFromOwn("https_proxy", "'http://proxy:3128'", "HTTPS_PROXY", "https_proxy"),
				"{name: INJECTOR_NODE_IP, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}",
				"{name: INJECTOR_NODE_IP, valueFrom: {configMapKeyRef: {name: own, key: INJECTOR_NODE_IP, optional: true}}}",
				orFromOwn("NO_PROXY_ORIGINAL", "'"+direct+"'", "no_proxy", "NO_PROXY"), "{name: NO_PROXY, value: '$(NO_PROXY_ORIGINAL)," + direct + "'}",
				orFromOwn("no_proxy_ORIGINAL", "'"+direct+"'", "NO_PROXY", "no_proxy"), "{name: no_proxy, value: '$(no_proxy_ORIGINAL)," + direct + "'}",
			}, ", ") + "]",
		},
		{name: "a star stays alone", settings: settings, app: "env: [{name: NO_PROXY, value: '*'}]", want: exceptions("*", "*")},
		{name: "so does the parameter's", settings: settings, metadata: "annotations: {sidecar.injector/http-proxy.noProxy: '*'}", want: exceptions("*", "*")},
		{name: "null removes the list", settings: url + ", values: {noProxy: null}", want: "app env NO_PROXY value: $(KUBERNETES_SERVICE_HOST),$(INJECTOR_NODE_IP)"},
	})
}

func TestRegistryMirror(t *testing.T) {
	runCases(t, "registry-mirror", []recipeCase{
		{name: "no mirrors", want: untouched},
		{
			name:     "every container, on Windows and the host's network too",
			settings: "values: {mirrors: [{from: docker.io, to: mirror.example.com/hub}, {from: quay.io, to: mirror.example.com/quay}], pullSecrets: [mirror]}",
			spec:     "os: {name: windows}, hostNetwork: true, initContainers: [{name: setup, image: 'quay.io/shop/setup:1'}], containers: [{name: own, image: 'example.com/own:1'}]",
			want: `{app image: "mirror.example.com/hub/library/nginx:1.29", setup image: "mirror.example.com/quay/shop/setup:1", own image: "example.com/own:1",
				spec imagePullSecrets: [{name: mirror}]}`,
		},
	})
}

func TestDefaultResources(t *testing.T) {
	runCases(t, "default-resources", []recipeCase{
		{
			name: "fills in what is absent",
			app:  "resources: {requests: {cpu: '2'}}",
			spec: "initContainers: [{name: setup, image: s}]",
			want: "{app resources: {requests: {cpu: '2', memory: 128Mi}}, setup resources: {requests: {cpu: 100m, memory: 128Mi}}}",
		},
		{
			name:     "by parameter, and without what is null",
			settings: "params: {memoryLimit: 64Mi}, values: {resources: {requests: {cpu: null}}}",
			want:     "app resources: {requests: {memory: 64Mi}, limits: {memory: 64Mi}}",
		},
		{name: "no limit below the container's request", settings: "params: {memoryLimit: 256Mi}", app: "resources: {requests: {memory: 1Gi}}", want: "app resources limits: null"},
		{name: "nothing beside the pod's own resources", spec: "resources: {requests: {cpu: 50m}}", want: "app resources: null"},
	})
}

func TestAMeshsGatewayIsNotTakenForGuaranteed(t *testing.T) {
	body := rendered(t, "default-resources", "", "{spec: {containers: [{name: istio-proxy, image: auto}]}}")
	resources := body.Get("appContainers").Items()[0].Get("resources")
	if resources.Get("limits").Len() > 0 || resources.Get("requests").Len() != 2 {
		t.Errorf("it gets %s, want requests and no limits", resources.JSON())
	}
}

func TestDefaultResourcesReachOtherTemplatesSidecars(t *testing.T) {
	const agents = `template: "spec: {containers: [{name: bare, image: a}, {name: limited, image: a, resources: {limits: {cpu: 1, memory: 64Mi}}}]}"`
	other, err := templates.Load([]templates.File{{Name: "agents.yaml", Text: []byte(agents)}})
	if err != nil {
		t.Fatal(err)
	}
	injector := inject.Injector{Templates: templates.NewSet(other.Get("agents"), loadRecipe(t, "default-resources", "").Get("default-resources"))}
	request := sized.request(t, "default-resources")
	if result := injector.Inject(t.Context(), request); result.Denial != nil || len(result.Warnings) > 0 {
		t.Fatal(result.Denial, result.Warnings)
	}
	// The API server makes a request of a limit that has none, and that is the sidecar's own choice.
	for place, want := range map[string]string{"bare resources requests cpu": "100m", "limited resources requests cpu": ""} {
		if got := lookUp(request.Object, place).Text(); got != want {
			t.Errorf("%s is %q, want %q", place, got, want)
		}
	}
}

func TestRestrictedDefaults(t *testing.T) {
	runCases(t, "restricted-defaults", []recipeCase{
		{name: "a user", settings: "params: {runAsUser: 65532}", want: "app securityContext runAsUser: 65532"},
		{name: "but not over the pod's", settings: "params: {runAsUser: 65532}", spec: "securityContext: {runAsUser: 1000}", want: "app securityContext runAsUser: null"},
		{
			name: "keeps an added capability",
			app:  "securityContext: {capabilities: {add: [NET_BIND_SERVICE]}}",
			want: "app securityContext capabilities: {add: [NET_BIND_SERVICE], drop: [ALL]}",
		},
		{
			name: "leaves alone what it would break",
			spec: `initContainers: [{name: root, image: r, securityContext: {runAsUser: 0}}, {name: privileged, image: p, securityContext: {privileged: true}},
				{name: admin, image: a, securityContext: {capabilities: {add: [CAP_SYS_ADMIN]}}}]`,
			want: `{root securityContext: {runAsUser: 0}, privileged securityContext: {privileged: true}, admin securityContext runAsNonRoot: null,
				app securityContext runAsNonRoot: true}`,
		},
		{name: "a capability that can never pass", app: "securityContext: {capabilities: {add: [NET_ADMIN]}}", want: "app securityContext: {capabilities: {add: [NET_ADMIN]}}"},
		{name: "required, it leaves nobody out", settings: "required: true", app: "securityContext: {runAsUser: 0}", want: "app securityContext runAsNonRoot: true"},
		{
			name: "root by the pod's word",
			spec: "securityContext: {runAsUser: 0}, containers: [{name: other, image: o, securityContext: {runAsUser: 1}}]",
			want: "{app securityContext: null, other securityContext runAsNonRoot: true}",
		},
	})
}

func TestGracefulShutdown(t *testing.T) {
	const sleep = "app lifecycle preStop sleep seconds: "
	runCases(t, "graceful-shutdown", []recipeCase{
		{name: "as long as is asked", settings: "params: {seconds: 20}", want: sleep + "20"},
		{name: "leaves the application five seconds", settings: "params: {seconds: 60}", want: sleep + "25"},
		{name: "or half of a short period", spec: "terminationGracePeriodSeconds: 6", want: sleep + "3"},
		{name: "no period", spec: "terminationGracePeriodSeconds: 0", want: "app lifecycle: null"},
		{name: "no seconds", settings: "params: {seconds: 0}", want: untouched},
		{name: "the container's own hook", app: "lifecycle: {preStop: {exec: {command: [drain]}}}", want: "app lifecycle: {preStop: {exec: {command: [drain]}}}"},
	})
}

func TestPodDefaults(t *testing.T) {
	runCases(t, "pod-defaults", []recipeCase{{name: "null lists", settings: "values: {pullSecrets: null, tolerations: null}", want: untouched}})
}
