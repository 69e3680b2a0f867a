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
