package charts

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/injector/injector/internal/testbed/programs"
)

// home is the namespace that the chart is rendered for.
const home = "platform"

// objects are what the chart renders.
type objects []unstructured.Unstructured

// helm runs helm. Its error includes standard error.
func helm(t *testing.T, args ...string) (string, error) {
	t.Helper()
	path, err := programs.Find(t.Context(), programs.Helm)
	must(t, err)
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), path, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "KUBECONFIG="+os.DevNull), &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%w: %s", err, stderr.String())
	}
	return string(out), err
}

// tryRender runs helm template with the text of a values file and more flags.
func tryRender(t *testing.T, values string, flags ...string) (string, error) {
	t.Helper()
	args := []string{"template", "injector", "./injector", "--namespace=" + home, "--values=" + tempFile(t, values)}
	return helm(t, append(args, flags...)...)
}

func render(t *testing.T, values string, flags ...string) objects {
	t.Helper()
	text, err := tryRender(t, values, flags...)
	must(t, err)
	var all objects
	for decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 1024); ; {
		var object unstructured.Unstructured
		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return all
		}
		must(t, err)
		all = append(all, object)
	}
}

func (all objects) ofKind(kind string) objects {
	var found objects
	for _, object := range all {
		if object.GetKind() == kind {
			found = append(found, object)
		}
	}
	return found
}

func (all objects) named(name string) objects {
	return slices.DeleteFunc(slices.Clone(all), func(object unstructured.Unstructured) bool { return object.GetName() != name })
}

// only returns the one object of T's kind, which must have no field that T lacks.
func only[T any](t *testing.T, all objects) T {
	t.Helper()
	var typed T
	_, kind, _ := strings.Cut(fmt.Sprintf("%T", typed), ".")
	found := all.ofKind(kind)
	if len(found) != 1 {
		t.Fatalf("the chart has %d objects of kind %s, want 1", len(found), kind)
	}
	must(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(found[0].Object, &typed, true))
	return typed
}

func tempFile(t *testing.T, text string) string {
	t.Helper()
	return namedFile(t, "file.yaml", text)
}

// namedFile writes a file in a folder of its own.
func namedFile(t *testing.T, name, text string) string {
	t.Helper()
	// Not the test's folder, whose name may have a comma, which Helm's flags split at.
	dir, err := os.MkdirTemp("", "chart")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return filepath.ToSlash(path)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
