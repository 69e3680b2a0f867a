package charts_test

import (
	"testing"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/inject"
)

const isRequired = "apply: always, required: true"

// A mesh's webhook may add its proxy between our two calls, and a required container must be the same in both.
func TestARequiredRecipeBearsAContainerThatIsAddedLater(t *testing.T) {
	c := recipeCase{app: "volumeMounts: [{name: logs, mountPath: /var/log}]", spec: "volumes: [{name: logs, emptyDir: {}}]"}
	for _, r := range withContainers {
		if r.recipe == "azure-workload-identity" {
			continue // A pod's label chooses it.
		}
		t.Run(r.recipe, func(t *testing.T) {
			injector := inject.Injector{Templates: loadRecipe(t, r.recipe, isRequired+", params: {"+r.params+"}")}
			request := c.request(t, r.recipe)
			if denial := injector.Inject(t.Context(), request).Denial; denial != nil {
				t.Fatal(denial)
			}
			proxy, err := inject.Parse([]byte(`{"name": "istio-proxy", "image": "mesh"}`))
			if err != nil {
				t.Fatal(err)
			}
			spec := request.Object.Get("spec")
			request.Object = request.Object.With("spec", spec.With("containers", jsontree.Array(proxy, lookUp(request.Object, "app"))))

			if denial := injector.Inject(t.Context(), request).Denial; denial != nil {
				t.Fatal(denial)
			}
			if unmet := injector.Unmet(t.Context(), request); len(unmet) > 0 {
				t.Error(unmet)
			}
		})
	}
}

func TestFluentBitAddsItsVolumeForAContainerThatMountsIt(t *testing.T) {
	const mount, want = "volumeMounts: [{name: injector-fluent-bit-logs, mountPath: /var/log/app}]", "spec volumes injector-fluent-bit-logs emptyDir: {}"
	runCases(t, "fluent-bit", []recipeCase{
		{name: "optional", app: mount, want: want},
		{name: "required", settings: isRequired, app: mount, want: want},
	})
}

func TestARequiredRecipeDoesNotGiveWay(t *testing.T) {
	env := func(name, value string) string { return "env: [{name: " + name + ", value: '" + value + "'}]" }
	runCases(t, "datadog", []recipeCase{
		{name: "to DD_TAGS", settings: isRequired + ", params: {env: prod}", app: env("DD_TAGS", "env:dev"), want: "app env DD_ENV value: prod"},
	})
	runCases(t, "otel-java", []recipeCase{
		{name: "to another Java agent", settings: isRequired, app: env("UNUSED", "-javaagent:opentelemetry.jar"), denied: "agent of its own"},
	})
	runCases(t, "otel-nodejs", []recipeCase{
		{name: "to other instrumentation", settings: isRequired, app: env("UNUSED", "/otel-auto-instrumentation"), denied: "instrumentation of its own"},
	})
	const endpoint, traces = "OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"
	const unreadProtocol = "{name: OTEL_EXPORTER_OTLP_PROTOCOL, valueFrom: {configMapKeyRef: {name: a, key: b}}}"
	for _, recipe := range []string{"otel-collector", "otel-java", "otel-nodejs", "otel-python"} {
		settings := isRequired + ", " + settingsOf[recipe]
		runCases(t, recipe, []recipeCase{
			{name: recipe + "/to an endpoint", settings: settings, app: env(endpoint, "http://own:4318"), denied: endpoint},
			{name: recipe + "/to a signal's endpoint", settings: settings, app: env(traces, "http://own:4318/v1/traces"), denied: traces},
			{name: recipe + "/beside an unread protocol", settings: settings, app: "env: [" + unreadProtocol + ", {name: " + endpoint + ", value: own}]", denied: "OTEL_EXPORTER_OTLP_"},
			{name: recipe + "/its own endpoint may be there", settings: settings, app: env(endpoint, "http://localhost:4318")},
		})
	}
}
