package watch

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"

	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/internal/testbed/controlplane"
	"github.com/injector/injector/pkg/templates"
)

func TestTeamsCompileOnlyWhatHasChanged(t *testing.T) {
	plane := controlplane.ForTest(t, controlplane.Options{})
	api := plane.Client.CoreV1()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	configMap := func(description string) *corev1.ConfigMap {
		return &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Name: "own", Labels: map[string]string{"example.com/templates": "true"}},
			Data:       map[string]string{"own.yaml": "description: " + description + "\ntemplate: '{}'"},
		}
	}
	for _, name := range []string{"a", "b", "c"} {
		_, err := api.Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
		must(err)
		_, err = api.ConfigMaps(name).Create(t.Context(), configMap(name), metav1.CreateOptions{})
		must(err)
	}
	var compiled []string
	teams := NewTeams(api, metadata.NewForConfigOrDie(plane.Config), "example.com", func(configMaps []*corev1.ConfigMap, _ templates.Errors) {
		compiled = append(compiled, configMaps[0].Namespace)
	})
	one, err := templates.LoadTeam(source.InConfigMaps(configMap("a")))
	must(err)
	teams.maxWeight = one.Weight() * 5 / 2 // room for two
	expect := func(namespace, description string, wantCompiled ...string) {
		t.Helper()
		compiled = nil
		set, err := teams.Templates(t.Context(), namespace)
		must(err)
		got := ""
		if set != nil {
			got = set.Get("own").Description
		}
		if got != description || !slices.Equal(compiled, wantCompiled) {
			t.Errorf("%s has %q and compiled %v, want %q and %v", namespace, got, compiled, description, wantCompiled)
		}
	}
	awaitChange := func(namespace, from string) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); teams.Version(namespace) == from; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("the watch has not seen %s change", namespace)
			}
		}
	}

	// The watch is not needed for a right answer.
	expect("a", "a", "a")
	expect("a", "a")
	expect("default", "")

	go func() { _ = teams.Start(t.Context()) }()
	awaitChange("b", "")
	expect("b", "b", "b")
	before := teams.Version("b")
	_, err = api.ConfigMaps("b").Update(t.Context(), configMap("edited"), metav1.UpdateOptions{})
	must(err)
	awaitChange("b", before)
	expect("b", "edited", "b")
	expect("a", "a")

	// A third makes room by dropping the one that was used longest ago.
	expect("c", "c", "c")
	expect("a", "a")
	expect("b", "edited", "b")

	before = teams.Version("a")
	must(api.ConfigMaps("a").Delete(t.Context(), "own", metav1.DeleteOptions{}))
	awaitChange("a", before)
	plane.StopAPIServer()
	expect("a", "")
	expect("b", "edited")
}
