//go:build node

package node_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/injector/injector/internal/testbed/node"
)

// instrumented is an application in a real runtime, with a value of its own in the variable that the recipe extends.
type instrumented struct {
	// agent has its files where OpenTelemetry's image has them.
	agent, app node.Image
	// variable is the NAME=VALUE that makes the application print "own option: kept".
	variable string
}

func TestRecipesOfOpenTelemetry(t *testing.T) {
	t.Parallel()
	for recipe, build := range map[string]func(*testing.T) instrumented{"otel-java": javaApp, "otel-nodejs": nodejsApp, "otel-python": pythonApp} {
		t.Run(recipe, func(t *testing.T) {
			t.Parallel()
			runtime := build(t)
			push(t, "example.com/"+recipe+"-agent:1", runtime.agent)
			push(t, "example.com/"+recipe+"-app:plain", runtime.app)
			runtime.app.Env = append(runtime.app.Env, runtime.variable)
			push(t, "example.com/"+recipe+"-app:with-variable", runtime.app)
			collector := startCollector(t)
			r := install(t, fmt.Sprintf(`
imageConfig: {registries: [{host: example.com, endpoint: "http://%s"}]}
recipes: {%s: {values: {image: "example.com/%[2]s-agent:1", endpoint: %q}}}`, node.Registry, recipe, collector.url))

			name, value, _ := strings.Cut(runtime.variable, "=")
			r.apps.create(t, fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: options}, data: {%s: %q}}`, name, value))
			for _, own := range []struct{ pod, tag, container string }{
				{"from-env", "plain", fmt.Sprintf(`env: [{name: %s, value: %q}]`, name, value)},
				{"from-source", "plain", `envFrom: [{configMapRef: {name: options}}]`},
				{"from-image", "with-variable", ""},
			} {
				printed := r.apps.run(t, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, annotations: {
					sidecar.injector/templates: %s, sidecar.injector/%[2]s.serviceName: checkout}}, spec: {restartPolicy: Never, containers: [{
					name: app, image: "example.com/%[2]s-app:%s", securityContext: {runAsUser: 1000}, %s}]}}`, own.pod, recipe, own.tag, own.container))
				must(t, contains(printed, "own option: kept\n"))
				must(t, contains(collector.take(), "service.name", "checkout", "k8s.pod.name", own.pod, "k8s.namespace.name", string(r.apps)))
			}
		})
	}
}

// javaApp compiles its agent in a pod, since the machine need not have a JDK.
func javaApp(t *testing.T) instrumented {
	jdk := node.Image{Copies: rootOf(t, javaPackages), Env: []string{"PATH=/usr/lib/jvm/default-java/bin:/usr/bin"}}
	jdk.Files = map[string]string{"/Agent.java": testdata(t, "agents/Agent.java"), "/App.java": testdata(t, "agents/App.java"), "/manifest": "Premain-Class: Agent\n"}
	push(t, "example.com/jdk:1", jdk)
	builds := newNamespace(t, uniqueName("build"), nil)
	t.Cleanup(func() { builds.describeOnFailure(t) })
	jar, err := base64.StdEncoding.DecodeString(builds.run(t, `{apiVersion: v1, kind: Pod, metadata: {name: javac}, spec: {restartPolicy: Never, containers: [{
		name: javac, image: "example.com/jdk:1", command: [sh, -ec, "javac *.java; jar cfm all.jar manifest *.class; base64 all.jar"]}]}}`))
	must(t, err)

	jdk.Files, jdk.Entrypoint = map[string]string{"/app.jar": string(jar)}, []string{"java", "-cp", "/app.jar", "App"}
	return instrumented{agent: node.Image{Files: map[string]string{"/javaagent.jar": string(jar)}}, app: jdk, variable: "JAVA_TOOL_OPTIONS=-Down=kept"}
}

func nodejsApp(t *testing.T) instrumented {
	return instrumented{
		agent:    node.Image{Files: map[string]string{"/autoinstrumentation/autoinstrumentation.js": testdata(t, "agents/autoinstrumentation.js")}},
		app:      node.Image{Copies: rootOf(t, nodejsPackages), Entrypoint: []string{"node", "-p", "'own option: ' + process.title"}},
		variable: "NODE_OPTIONS=--title=kept",
	}
}

// pythonApp has OpenTelemetry's own start-up code, SDK and exporter. conda-forge lacks
// the package opentelemetry-distro, which joins them, so the two files here do that.
func pythonApp(t *testing.T) instrumented {
	const distro = "/autoinstrumentation/distro-1.dist-info/"
	agent := node.Image{
		Copies: []node.Copy{copyOf(t, agentPackages, "lib/python"+pythonVersion+"/site-packages", "/autoinstrumentation")},
		Files: map[string]string{
			distro + "METADATA":         "Name: distro\nVersion: 1\n",
			distro + "entry_points.txt": "[opentelemetry_configurator]\nsdk = opentelemetry.sdk._configuration:_OTelSDKConfigurator\n",
		},
	}
	app := pythonImage(t, map[string]string{"/app.py": testdata(t, "agents/app.py"), "/modules/own.py": `OPTION = "kept"`})
	app.Entrypoint, app.Env = []string{"python", "/app.py"}, append(app.Env, "OTEL_TRACES_EXPORTER=otlp")
	return instrumented{agent: agent, app: app, variable: "PYTHONPATH=/modules"}
}

// collector keeps the bodies that are sent to it as traces. Texts are readable as they are in OTLP's protobuf.
type collector struct {
	url    string
	mu     sync.Mutex
	bodies strings.Builder
}

func startCollector(t *testing.T) *collector {
	t.Helper()
	c := &collector{}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/traces", func(_ http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		defer c.mu.Unlock()
		_, _ = io.Copy(&c.bodies, r.Body) // A body that is cut short fails the test's comparison.
	})
	server := newServer(t, mux)
	server.Start()
	c.url = server.URL
	return c
}

// take returns what has come since the last call.
func (c *collector) take() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.bodies.Reset()
	return c.bodies.String()
}
