package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// teamConfigMap has one template of the namespace apps.
func (r *release) teamConfigMap(text string) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.apps, Name: "sidecars", Labels: map[string]string{r.prefix + "/templates": "true"}},
		Data:       files{"own.yaml": text},
	}
}

func TestTeamTemplatesThatAreOffGiveAWarning(t *testing.T) {
	t.Parallel()
	r := sharedCluster(t).installRelease(t, "--set=prefix=off.example.com")
	warnings, err := r.tryCreate(t, r.teamConfigMap(sidecarNamed("own")))
	must(t, err)
	must(t, anyContains(warnings, "teamTemplates.enabled"))
	r.awaitContainers(t, r.apps, "app")
}

func TestABrokenTeamTemplateHarmsOnlyItsNamespace(t *testing.T) {
	t.Parallel()
	r := sharedCluster(t).installRelease(t, "--set=prefix=broken.example.com", "--set=teamTemplates.enabled=true", templateFlag(t, "logs", sidecarNamed("shipper")))
	elsewhere := r.newNamespace(t, map[string]string{r.label: "enabled"})
	own := r.teamConfigMap(misspeltTemplate)
	must(t, refused(r.api.Create(t.Context(), own), "sidecars/own.yaml:5"))

	r.killReplicas()
	own.Data["own.yaml"] = "template: '{{'"
	must(t, r.api.Create(t.Context(), own))
	r.startReplicas(t, 1)
	r.awaitContainers(t, elsewhere, "app", "shipper")
	must(t, refused(r.api.Create(t.Context(), plainPod(r.apps), client.DryRunAll), "denied", "sidecars/own.yaml:1"))

	own.Data["own.yaml"] = sidecarNamed("own")
	must(t, r.api.Update(t.Context(), own))
	r.awaitContainers(t, r.apps, "app", "own", "shipper")
	same(t, "the completion", r.injector(t, "__complete", "rollout", "--injector-namespace="+r.Namespace, "-n", r.apps, "--template", ""), "logs\nown\n:4\n")
}

func TestTheControllerCountsByATeamsTemplates(t *testing.T) {
	t.Parallel()
	// The controller counts the workloads of every namespace.
	r := ownCluster(t).installRelease(t, "--set=teamTemplates.enabled=true", "--set=controller.enabled=true")
	own := r.teamConfigMap(sidecarNamed("own"))
	must(t, r.api.Create(t.Context(), own))
	r.awaitContainers(t, r.apps, "app", "own")
	r.create(t, r.apps, workload("Deployment", "web", "", ""))
	controller, err := r.StartController(t.Context(), binary(t))
	must(t, err)
	t.Cleanup(controller.Stop)
	counting := &server{metrics: controller.Metrics}
	counting.awaitSample(t, `injector_workloads{state="current"} 1`)

	own.Data["own.yaml"] = sidecarNamed("renamed")
	must(t, r.api.Update(t.Context(), own))
	counting.awaitSample(t, `injector_workloads{state="outdated"} 1`)
}
