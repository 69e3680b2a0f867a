package fleet

import (
	"strings"
	"testing"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/testbed/written"
)

func TestANativeSidecarNeedsAKubeletThatReplacesIt(t *testing.T) {
	pod := written.Object(t, "spec: {nodeName: a, initContainers: [{name: native, restartPolicy: Always}], containers: [{name: plain}]}")
	for _, c := range []struct {
		container, kubelet string
		isRefused          bool
	}{
		{"native", "v1.31.14", true},
		{"native", "v1.31.5-eks-5d632ec", true},
		{"native", "v1.9.0+k3s1", true},
		{"native", "v1.32.0-gke.1448000", false},
		{"native", "v1.34.3", false},
		{"native", "", false}, // The user may not read nodes.
		{"plain", "v1.31.14", false},
	} {
		planner := patchPlanner{kubelets: map[string]string{"a": c.kubelet}}
		obstacle, err := planner.checkKubelet(t.Context(), pod, drift.PodPatch{Images: []drift.ImageChange{{Container: c.container}}})
		if err != nil || strings.HasSuffix(obstacle, "its node has "+c.kubelet) != c.isRefused || (obstacle != "") != c.isRefused {
			t.Errorf("%+v: got %q, %v", c, obstacle, err)
		}
	}
}
