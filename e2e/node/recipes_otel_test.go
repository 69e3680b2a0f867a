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
			push(t, "example.com/"+recipe+"-app:1", runtime.app)
			collector := startCollector(t)
			r := install(t, fmt.Sprintf(`recipes: {%s: {values: {image: "example.com/%[1]s-agent:1", endpoint: %q}}}`, recipe, collector.url))

			name, value, _ := strings.Cut(runtime.variable, "=")
			printed := r.apps.run(t, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: pod-one, annotations: {
				sidecar.injector/templates: %s, sidecar.injector/%[1]s.serviceName: checkout}}, spec: {restartPolicy: Never, containers: [{
				name: app, image: "example.com/%[1]s-app:1", securityContext: {runAsUser: 1000},
				env: [{name: %s, value: %q}, {name: OTEL_RESOURCE_ATTRIBUTES, value: team=payments}]}]}}`, recipe, name, value))
			must(t, contains(printed, "own option: kept\n"))
			must(t, contains(collector.received(), "service.name", "checkout", "payments", "k8s.pod.name", "pod-one", "k8s.namespace.name", string(r.apps)))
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

func (c *collector) received() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.bodies.String()
}
