package server

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/injector/injector/internal/testbed/controlplane"
)

func TestATeamsEditIsLintedBesideItsOtherTemplates(t *testing.T) {
	teams := teamTemplates{client: controlplane.ForTest(t, controlplane.Options{}).Client, prefix: "example.com", platform: &pathTemplates{loadedTemplates: new(loadedTemplates)}}
	old := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "sidecars"},
		Data:       data{"volume.yaml": "template: 'spec: {volumes: [{name: shared, emptyDir: {}}]}'"},
	}
	for volume, isUndefined := range map[string]bool{"shared": false, "other": true} {
		proposed := old.DeepCopy()
		proposed.Data["mount.yaml"] = "template: 'appContainers: [{volumeMounts: [{name: " + volume + ", mountPath: /data}]}]'"
		warnings, err := teams.Check(t.Context(), proposed, old)
		must(t, err)
		if slices.ContainsFunc(warnings, func(w string) bool { return strings.Contains(w, "[undefined-volume]") }) != isUndefined {
			t.Errorf("a mount of the volume %s: got %q", volume, warnings)
		}
	}
}
