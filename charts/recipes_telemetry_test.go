package charts_test

import (
	"strings"
	"testing"
)

func TestOTelLanguages(t *testing.T) {
	for _, recipe := range []string{"otel-java", "otel-nodejs", "otel-python"} {
		t.Run(recipe, func(t *testing.T) {
			runCases(t, recipe, []recipeCase{
				{name: "names the service after the workload", want: "app env OTEL_SERVICE_NAME value: web"},
				{name: "or after the parameter", settings: "params: {serviceName: checkout}", want: "app env OTEL_SERVICE_NAME value: checkout"},
				{
					name: "keeps each container's own attributes",
					app:  "env: [{name: OTEL_RESOURCE_ATTRIBUTES, value: 'service.name=checkout, k8s.namespace.name=own'}]",
					spec: "containers: [{name: other, image: o, env: [{name: OTEL_RESOURCE_ATTRIBUTES, value: peer.service.name=db}]}]",
					want: `{app env OTEL_SERVICE_NAME: null, other env OTEL_SERVICE_NAME value: web,
						app env OTEL_RESOURCE_ATTRIBUTES value: "service.name=checkout, k8s.namespace.name=own,k8s.pod.name=$(OTEL_POD_NAME)"}`,
				},
				{
					name: "goes before attributes that it cannot read",
					app:  "env: [{name: OTEL_RESOURCE_ATTRIBUTES, valueFrom: {configMapKeyRef: {name: otel, key: attributes}}}]",
					want: `{app env OTEL_SERVICE_NAME: null, app env OTEL_RESOURCE_ATTRIBUTES value:
						"service.name=web,k8s.namespace.name=shop,k8s.pod.name=$(OTEL_POD_NAME),$(OTEL_RESOURCE_ATTRIBUTES_ORIGINAL)"}`,
				},
				{
					name:     "reaches only the containers that are named",
					settings: "params: {containers: [ap*]}",
					spec:     "containers: [{name: map, image: m}]",
					want:     "{app env OTEL_SERVICE_NAME value: web, map: {name: map, image: m}}",
				},
				{name: "sets no endpoint without one", settings: "values: {endpoint: null}", want: "app env OTEL_EXPORTER_OTLP_ENDPOINT: null"},
			})
		})
	}
}

func TestOTelJava(t *testing.T) {
	runCases(t, "otel-java", []recipeCase{
		{name: "suits the port to gRPC", app: "env: [{name: OTEL_EXPORTER_OTLP_PROTOCOL, value: grpc}]", want: `app env OTEL_EXPORTER_OTLP_ENDPOINT value: "http://localhost:4317"`},
	})
}

func TestOTelNodeJS(t *testing.T) {
	runCases(t, "otel-nodejs", []recipeCase{{
		name: "keeps the application's options",
		app:  "env: [{name: NODE_OPTIONS, value: --enable-source-maps}]",
		want: "app env NODE_OPTIONS value: --enable-source-maps --require /otel-nodejs/autoinstrumentation.js",
	}})
}

func TestOTelPython(t *testing.T) {
	runCases(t, "otel-python", []recipeCase{
		{name: "sets the path", want: `app env PYTHONPATH value: "/otel-python/opentelemetry/instrumentation/auto_instrumentation:/otel-python"`},
		{
			name: "goes around the application's path",
			app:  "env: [{name: PYTHONPATH, value: /src}]",
			want: `app env PYTHONPATH value: "/otel-python/opentelemetry/instrumentation/auto_instrumentation:/src:/otel-python"`,
		},
		{name: "copies the build for musl", settings: "params: {libc: musl}", want: "otel-python command: [cp, -r, /autoinstrumentation-musl/., /otel-python]"},
	})
}

func TestOTelCollector(t *testing.T) {
	const settings = "params: {endpoint: 'gateway:4317'}"
	runCases(t, "otel-collector", []recipeCase{
		{
			name:     "sets no protocol beside the container's endpoint",
			settings: settings,
			app:      "env: [{name: OTEL_EXPORTER_OTLP_ENDPOINT, value: 'http://localhost:4317'}]",
			spec:     "containers: [{name: traces, image: t, env: [{name: OTEL_EXPORTER_OTLP_TRACES_ENDPOINT, value: 'http://tempo:4317'}]}, {name: plain, image: p}]",
			want: `{app env OTEL_EXPORTER_OTLP_PROTOCOL: null, traces env OTEL_EXPORTER_OTLP_PROTOCOL: null, traces env OTEL_EXPORTER_OTLP_ENDPOINT: null,
				plain env OTEL_EXPORTER_OTLP_PROTOCOL value: http/protobuf}`,
		},
		{
			name:     "suits the port to gRPC",
			settings: settings,
			app:      "env: [{name: OTEL_EXPORTER_OTLP_PROTOCOL, value: grpc}]",
			want:     `app env OTEL_EXPORTER_OTLP_ENDPOINT value: "http://localhost:4317"`,
		},
	})
}

func TestOTelCollectorKeepsWithinItsMemory(t *testing.T) {
	for params, want := range map[string]string{
		"":                 "limit_mib: 200 ",
		"memory: 100Mi":    "limit_mib: 200 ",
		"memory: 1000Mi":   "limit_mib: 800 ",
		"memoryLimit: 1Gi": "limit_mib: 819 ",
		"memoryLimit: 64M": "limit_mib: 48 ",
	} {
		template := loadRecipe(t, "otel-collector", "params: {endpoint: 'gateway:4317', "+params+"}").Get("otel-collector")
		request := recipeCase{}.request(t, "otel-collector")
		rendered, err := template.Render(t.Context(), request.Input(nil))
		if err != nil {
			t.Fatal(err)
		}
		config := lookUp(rendered.Body, "otel-collector env COLLECTOR_CONFIG value").Str()
		if !strings.Contains(config, want) {
			t.Errorf("with {%s} there is no %q in:\n%s", params, want, config)
		}
	}
}

func TestDatadog(t *testing.T) {
	runCases(t, "datadog", []recipeCase{{
		name:     "calls the agent's Service, which needs no host port",
		settings: "values: {agentService: datadog.datadog.svc}",
		want:     "app env DD_AGENT_HOST: {name: DD_AGENT_HOST, value: datadog.datadog.svc}",
	}})
}
