package charts_test

import (
	"slices"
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
				{name: "has room to copy the agent", want: recipe + " resources limits memory: 256Mi"},
				{name: "sets no endpoint without one", settings: "values: {endpoint: null}", want: "app env OTEL_EXPORTER_OTLP_ENDPOINT: null"},
			})
		})
	}
}

func TestOTelJava(t *testing.T) {
	const agent = "-javaagent:/otel-java/javaagent.jar"
	runCases(t, "otel-java", []recipeCase{
		{name: "leaves JAVA_TOOL_OPTIONS to the image", want: "{app env JAVA_TOOL_OPTIONS: null, app env _JAVA_OPTIONS value: '" + agent + "'}"},
		{name: "unless the pod sets it", app: "env: [{name: JAVA_TOOL_OPTIONS, value: -Xmx1g}]", want: "{app env _JAVA_OPTIONS: null, app env JAVA_TOOL_OPTIONS value: '-Xmx1g " + agent + "'}"},
	})
}

func TestEachSignalGetsThePortOfItsProtocol(t *testing.T) {
	const otlp = "OTEL_EXPORTER_OTLP_"
	env := func(pairs ...string) string {
		var items []string
		for pair := range slices.Chunk(pairs, 2) {
			items = append(items, "{name: "+otlp+pair[0]+", value: '"+pair[1]+"'}")
		}
		return "env: [" + strings.Join(items, ", ") + "]"
	}
	endpoints := func(all, traces string) string {
		return "{app env " + otlp + "ENDPOINT value: " + all + ", app env " + otlp + "TRACES_ENDPOINT value: " + traces + ", app env " + otlp + "LOGS_ENDPOINT: null}"
	}
	for _, recipe := range []string{"otel-java", "otel-nodejs", "otel-collector"} {
		settings := settingsOf[recipe]
		runCases(t, recipe, []recipeCase{
			{name: recipe + "/all gRPC", settings: settings, app: env("PROTOCOL", "grpc"), want: endpoints("'http://localhost:4317'", "null")},
			{name: recipe + "/by a JVM's option", settings: settings, app: "args: [-Dotel.exporter.otlp.protocol=grpc]", want: endpoints("'http://localhost:4317'", "null")},
			{name: recipe + "/one gRPC", settings: settings, app: env("TRACES_PROTOCOL", "grpc"), want: endpoints("'http://localhost:4318'", "'http://localhost:4317'")},
			{
				name: recipe + "/one HTTP", settings: settings, app: env("PROTOCOL", "grpc", "TRACES_PROTOCOL", "http/protobuf"),
				want: endpoints("'http://localhost:4317'", "'http://localhost:4318/v1/traces'"),
			},
			{name: recipe + "/its own endpoint", settings: settings, app: env("ENDPOINT", "own", "TRACES_PROTOCOL", "grpc"), want: endpoints("own", "null")},
			{
				name: recipe + "/a protocol that cannot be read", settings: settings,
				app: "env: [{name: " + otlp + "PROTOCOL, valueFrom: {configMapKeyRef: {name: a, key: b}}}]", want: endpoints("null", "null"),
			},
		})
	}
	runCases(t, "otel-java", []recipeCase{{name: "its own gRPC port", app: env("ENDPOINT", "http://own:4317"), want: "app env " + otlp + "PROTOCOL value: grpc"}})
	runCases(t, "otel-python", []recipeCase{
		{name: "gRPC", app: env("PROTOCOL", "grpc"), denied: "grpc"},
		{name: "gRPC for one signal", app: env("LOGS_PROTOCOL", "grpc"), denied: "grpc"},
		{name: "the port of gRPC", app: env("TRACES_ENDPOINT", "http://own:4317/"), denied: "grpc"},
		{name: "HTTP at that port", app: env("ENDPOINT", "http://own:4317", "PROTOCOL", "http/protobuf"), want: endpoints("'http://own:4317'", "null")},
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
	const other = "containers: [{name: other, image: o}]"
	runCases(t, "datadog", []recipeCase{
		{
			name:     "calls the agent's Service, which needs no host port",
			settings: "values: {agentService: datadog.datadog.svc}",
			want:     "app env DD_AGENT_HOST: {name: DD_AGENT_HOST, value: datadog.datadog.svc}",
		},
		{
			name: "the pod's annotation beats the fallbacks, and a container's beats that", settings: "params: {env: dev}", spec: other,
			metadata: `annotations: {ad.datadoghq.com/tags: '{"service": "cart", "env": ["prod"], "my-version": "x"}', ad.datadoghq.com/other.tags: '{"service":"till"}'}`,
			want:     "{app env DD_SERVICE value: cart, app env DD_ENV value: prod, app env DD_VERSION: null, other env DD_SERVICE value: till, other env DD_ENV value: prod}",
		},
		{
			name: "a container's label beats the pod's", spec: other, metadata: "labels: {tags.datadoghq.com/env: prod, tags.datadoghq.com/other.env: test}",
			want: `{app env DD_ENV valueFrom fieldRef fieldPath: "metadata.labels['tags.datadoghq.com/env']",
				other env DD_ENV valueFrom fieldRef fieldPath: "metadata.labels['tags.datadoghq.com/other.env']"}`,
		},
		{name: "a tag that only the agent can fill in", metadata: `annotations: {ad.datadoghq.com/tags: '{"service": "%%kube_namespace%%"}'}`, want: "app env DD_SERVICE: null"},
		{name: "an annotation that is no JSON", metadata: "annotations: {ad.datadoghq.com/tags: 'service: cart'}", want: "app env DD_SERVICE value: web"},
	})
}
