package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// sidecarNamed is a template that adds one container.
func sidecarNamed(name string) string {
	return fmt.Sprintf("template: |\n  spec:\n    containers:\n    - name: %s\n      image: example.com/sidecar:1\n", name)
}

// misspeltTemplate has its fault on line 5.
const misspeltTemplate = "template: |\n  spec:\n    containers:\n    - name: broken\n      imag: example.com/sidecar:1\n"

// awaitContainers waits until a new plainPod gets exactly these containers.
func (c *cluster) awaitContainers(t *testing.T, namespace string, want ...string) {
	t.Helper()
	eventually(t, fmt.Sprint("new pods to have the containers ", want), func() error {
		pod := plainPod(namespace)
		if _, err := c.tryCreate(t, pod, client.DryRunAll); err != nil {
			return err
		}
		return contains(fmt.Sprint(containerNames(pod)), fmt.Sprint(want))
	})
}

func (s *server) awaitSample(t *testing.T, sample string) {
	t.Helper()
	eventually(t, "a metric", func() error { return anyContains(s.scrape(t), sample) })
}

func TestTemplateEditsTakeEffectWithoutARestart(t *testing.T) {
	t.Parallel()
	in := sharedCluster(t).install(t, files{"logs.yaml": sidecarNamed("first")})
	in.awaitContainers(t, in.apps, "app", "first")

	in.setTemplates(t, "templates", files{"logs.yaml": sidecarNamed("second")})
	in.awaitContainers(t, in.apps, "app", "second")

	in.setTemplates(t, "more", files{"metrics.yaml": sidecarNamed("exporter")})
	in.awaitContainers(t, in.apps, "app", "second", "exporter")

	in.kubectl(t, "-n", in.home, "label", "configmap", "more", "sidecar.injector/templates-")
	in.awaitContainers(t, in.apps, "app", "second")

	must(t, in.api.Delete(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: in.home, Name: "templates"}}))
	in.awaitContainers(t, in.apps, "app")
}

// This installation has no webhook for ConfigMaps, as when the apply-time check fails open.
func TestBrokenEditKeepsTheLastGoodVersion(t *testing.T) {
	t.Parallel()
	in := sharedCluster(t).install(t, files{"logs.yaml": sidecarNamed("good"), "metrics.yaml": sidecarNamed("old")})

	in.setTemplates(t, "templates", files{"logs.yaml": misspeltTemplate, "metrics.yaml": sidecarNamed("new")})
	in.awaitContainers(t, in.apps, "app", "good", "new")
	in.awaitEvent(t, in.home, "ConfigMap/templates Warning", "logs.yaml:5", "imag")
	in.server.awaitLog(t, "logs.yaml", "imag")
	in.server.awaitSample(t, `injector_template_reloads_total{result="error"} 1`)
	must(t, in.server.ready(t.Context()))

	// A process that starts now has no good version to keep.
	late := in.startReplica(t, reservePort(t))
	eventually(t, "the new process to say why it is not ready", func() error {
		return refused(late.ready(t.Context()), "503", "logs.yaml")
	})

	in.setTemplates(t, "templates", files{"logs.yaml": sidecarNamed("mended")})
	in.awaitContainers(t, in.apps, "app", "mended")
	in.server.awaitSample(t, "injector_template_errors 0")
	late.awaitReady(t)
}

func TestOneNameInTwoConfigMapsKeepsTheLastGoodVersion(t *testing.T) {
	t.Parallel()
	in := sharedCluster(t).install(t, files{"logs.yaml": sidecarNamed("first")})

	in.setTemplates(t, "rival", files{"logs.yaml": sidecarNamed("rival"), "metrics.yaml": sidecarNamed("exporter")})
	in.awaitContainers(t, in.apps, "app", "first", "exporter")
	in.awaitEvent(t, in.home, "ConfigMap/", "Warning", "logs.yaml")

	in.setTemplates(t, "templates", nil)
	in.awaitContainers(t, in.apps, "app", "rival", "exporter")
}
