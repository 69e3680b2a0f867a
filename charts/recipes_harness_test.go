package charts_test

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

// A recipeCase is one rule of a recipe. Its texts are YAML.
type recipeCase struct {
	name string
	// settings is what stands under the recipe's name in Helm values.
	settings string
	// metadata, spec and app are the inside of those maps. app is the pod's first container.
	metadata, spec, app string
	// account holds the annotations of the pod's service account.
	account string
	// want maps places in the result to what is there, or to null. See lookUp.
	want string
	// denied is a part of the denial, if there must be one.
	denied string
}

// runCases gives each case's pod to one recipe. Beside what the case wants, validation
// must pass, a second call must change nothing, and undoing must give the pod back.
func runCases(t *testing.T, recipe string, cases []recipeCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			injector := inject.Injector{Templates: loadRecipe(t, recipe, c.settings)}
			request := c.request(t, recipe)
			before := decode[any](t, string(request.Object.JSON()))

			result := injector.Inject(t.Context(), request)
			if c.denied != "" {
				if result.Denial == nil || !strings.Contains(result.Denial.String(), c.denied) {
					t.Fatalf("the denial is %v, want one with %q", result.Denial, c.denied)
				}
				return
			}
			if result.Denial != nil {
				t.Fatal(result.Denial)
			}
			for place, want := range decode[map[string]any](t, c.want) {
				got := decode[any](t, string(lookUp(request.Object, place).JSON()))
				if diff := gocmp.Diff(want, got); diff != "" {
					t.Errorf("%s (-want +got):\n%s", place, diff)
				}
			}

			if unmet := injector.Unmet(t.Context(), request); len(unmet) > 0 {
				t.Errorf("validation finds %v", unmet)
			}
			again := injector.Inject(t.Context(), request)
			if again.Denial != nil || len(again.Patch) > 0 {
				t.Errorf("a second call gives the denial %v and the patch %s", again.Denial, again.Patch)
			}
			injector.Undo(request.Object)
			if diff := gocmp.Diff(before, decode[any](t, string(request.Object.JSON()))); diff != "" {
				t.Errorf("undone (-want +got):\n%s", diff)
			}
		})
	}
}

func loadRecipe(t *testing.T, recipe, settings string) *templates.Set {
	t.Helper()
	return loadRecipes(t, recipe+": {"+settings+"}")
}

// loadRecipes reads recipes the way that Helm values give them.
func loadRecipes(t *testing.T, recipes string) *templates.Set {
	t.Helper()
	path := filepath.Join(t.TempDir(), "values.yaml")
	err := os.WriteFile(path, []byte("recipes: {"+recipes+"}"), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	files, err := source.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	set, err := templates.Load(files)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// request returns the creation of the case's pod, web, in the namespace shop, which asks for the recipe.
func (c recipeCase) request(t *testing.T, recipe string) inject.Request {
	t.Helper()
	spec := decode[map[string]any](t, "{"+c.spec+"}")
	others, _ := spec["containers"].([]any)
	spec["containers"] = slices.Insert(others, 0, decode[any](t, "{name: app, image: 'nginx:1.29', "+c.app+"}"))
	spec["serviceAccountName"] = "web"
	text, err := json.Marshal(map[string]any{"metadata": decode[any](t, "{name: web, "+c.metadata+"}"), "spec": spec})
	if err != nil {
		t.Fatal(err)
	}
	object, err := inject.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return inject.Request{
		Object:         object,
		Kind:           "Pod",
		Operation:      "CREATE",
		Namespace:      templates.Namespace{Name: "shop", Annotations: map[string]string{"sidecar.injector/templates": recipe}},
		ServiceAccount: templates.ServiceAccount{Name: "web", Annotations: decode[map[string]string](t, c.account)},
	}
}

// lookUp follows a place such as "app env TZ value". It starts at a container's name or at a
// field of the pod, and picks a list's items by name.
func lookUp(pod *jsontree.Node, place string) *jsontree.Node {
	steps := strings.Fields(place)
	node := cmp.Or(pod.Get(steps[0]), named(pod.Get("spec", "containers"), steps[0]), named(pod.Get("spec", "initContainers"), steps[0]))
	for _, step := range steps[1:] {
		if node.Kind() == jsontree.KindArray {
			node = named(node, step)
		} else {
			node = node.Get(step)
		}
	}
	return node
}

func named(list *jsontree.Node, name string) *jsontree.Node {
	for _, item := range list.Items() {
		if item.Get("name").Str() == name {
			return item
		}
	}
	return nil
}

func decode[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	err := yaml.UnmarshalStrict([]byte(text), &value)
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

// rendered returns the body that a recipe gives for a pod.
func rendered(t *testing.T, recipe, settings, pod string) *jsontree.Node {
	t.Helper()
	text, err := yaml.YAMLToJSON([]byte(pod))
	if err != nil {
		t.Fatal(err)
	}
	object, err := inject.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	request := inject.Request{Object: object, Kind: "Pod"}
	result, err := loadRecipe(t, recipe, settings).Get(recipe).Render(t.Context(), request.Input(nil))
	if err != nil {
		t.Fatal(err)
	}
	return result.Body
}
