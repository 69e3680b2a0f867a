package charts

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/injector/injector/pkg/templates"
)

func TestNullRemovesARecipesValue(t *testing.T) {
	const path = "recipes.fluent-bit.values.securityContext.runAsUser"
	for name, all := range map[string]objects{
		"in a file": render(t, "recipes: {fluent-bit: {values: {securityContext: {runAsUser: null}}}}"),
		"by --set":  render(t, "", "--set="+path+"=null"),
	} {
		text := recipeText(t, all, "fluent-bit")
		equal(t, name+": has runAsUser", strings.Contains(text, "runAsUser"), false)
		equal(t, name+": has runAsNonRoot", strings.Contains(text, "runAsNonRoot"), true)
	}
}

func TestTheRecipesComeWithTheirVersionGuard(t *testing.T) {
	_, guarded := only[corev1.ConfigMap](t, render(t, "recipes: {timezone: true}").named("injector-templates")).Data[templates.VersionGuard]
	equal(t, "has "+templates.VersionGuard, guarded, true)
}

func TestNoHookSleepsOnKubernetes129(t *testing.T) {
	const old = "--kube-version=1.29.4-gke.100"
	text := recipeText(t, render(t, "recipes: {fluent-bit: true}", old), "fluent-bit")
	equal(t, "fluent-bit has no delay", strings.Contains(text, "stopDelaySeconds: 0"), true)

	_, err := tryRender(t, "recipes: {graceful-shutdown: true}", old)
	if err == nil || !strings.Contains(err.Error(), "needs Kubernetes 1.30") {
		t.Errorf("graceful-shutdown gives the error %v", err)
	}
}

func recipeText(t *testing.T, all objects, recipe string) string {
	t.Helper()
	for _, configMap := range all.ofKind("ConfigMap") {
		text, found, err := unstructured.NestedString(configMap.Object, "data", recipe+".yaml")
		must(t, err)
		if found {
			return text
		}
	}
	t.Fatalf("no ConfigMap has the recipe %s", recipe)
	return ""
}
