package e2e

import (
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/injector/injector/internal/testbed/programs"
)

// auditFlag sets the template audit, with a line before its body.
func auditFlag(t *testing.T, header string) string {
	t.Helper()
	return templateFlag(t, "audit", header+"\n"+sidecarNamed("audit"))
}

// enforces reports whether the stored webhooks send a pod that opts out, and validate it.
func (r *release) enforces(t *testing.T) bool {
	t.Helper()
	var (
		mutating   admissionv1.MutatingWebhookConfiguration
		validating admissionv1.ValidatingWebhookConfiguration
	)
	must(t, r.api.Get(t.Context(), client.ObjectKey{Name: r.Name}, &mutating))
	must(t, r.api.Get(t.Context(), client.ObjectKey{Name: r.Name}, &validating))
	first := mutating.Webhooks[0]
	return first.ObjectSelector.Size() == 0 && first.MatchConditions == nil && len(validating.Webhooks[1].Rules) > 0
}

func (r *release) awaitAuditOfAPodThatOptsOut(t *testing.T) {
	t.Helper()
	eventually(t, "a pod that opts out to get the required container", func() error {
		pod := plainPod(r.apps)
		pod.Labels = map[string]string{r.label: "disabled"}
		if _, err := r.tryCreate(t, pod, client.DryRunAll); err != nil {
			return err
		}
		return anyContains(containerNames(pod), "audit")
	})
}

func TestRefusedUpgradeChangesNothing(t *testing.T) {
	t.Parallel()
	r := sharedCluster(t).installRelease(t, auditFlag(t, "required: true"), "--set=allowedImages={example.com}")
	versions := func() string {
		return r.kubectl(t, "-n", r.Namespace, "get", "deployment,mutatingwebhookconfiguration,validatingwebhookconfiguration", r.Name,
			"-o=jsonpath={.items[*].metadata.generation}")
	}
	before := versions()

	must(t, refused(r.upgrade(t, auditFlag(t, "requierd: true"), "--set=allowedImages=null"), "audit.yaml:1", `did you mean "required"`))
	must(t, refused(r.upgrade(t, auditFlag(t, "requierd: true"), "--set=image.tag=next"), "audit.yaml:1"))
	must(t, refused(r.upgrade(t, templateFlag(t, "logs", misspeltTemplate), "--set=namespaces.exclude={"+r.apps+"}"), "logs.yaml:5"))
	same(t, "generations", versions(), before)
	r.awaitAuditOfAPodThatOptsOut(t)

	t.Run("a new image may bring what the running one cannot load", func(t *testing.T) {
		must(t, r.upgrade(t, templateFlag(t, "logs", "keyOfTheFuture: true\n"+sidecarNamed("shipper")), "--set=image.tag=next"))
		r.awaitAuditOfAPodThatOptsOut(t)
	})
	t.Run("a file that is broken already is no obstacle", func(t *testing.T) {
		r.replicas[0].awaitSample(t, "injector_template_errors 1")
		must(t, r.upgrade(t, templateFlag(t, "logs", "keyOfTheFuture: true\n"+sidecarNamed("shipper"))))
	})
	t.Run("enforcement ends when that is meant", func(t *testing.T) {
		must(t, r.upgrade(t, auditFlag(t, "required: false")))
		same(t, "enforces", r.enforces(t), false)
		same(t, "copies left", r.kubectl(t, "-n", r.Namespace, "get", "configmaps", "-l", r.prefix+"/templates=check", "-o=name"), "")
	})
}

// kubectl stands in for AKS's enforcer, which edits the configurations that lack the annotation.
func TestReleaseIsFreedFromTheAKSEnforcer(t *testing.T) {
	t.Parallel()
	name := uniqueName("injector")
	r := sharedCluster(t).installChart(t, name, "--set=label="+name)
	enforce := func() {
		t.Helper()
		annotations := r.kubectl(t, "get", "mutatingwebhookconfiguration", name, "-o=jsonpath={.metadata.annotations}")
		if strings.Contains(annotations, `"admissions.enforcer/disabled":"true"`) {
			return
		}
		r.kubectl(t, "patch", "mutatingwebhookconfiguration", name, "--field-manager=admissionsenforcer", "--type=json", "-p",
			`[{"op": "add", "path": "/webhooks/0/namespaceSelector/matchExpressions/-", "value": {"key": "control-plane", "operator": "DoesNotExist"}}]`)
	}
	enforce()
	must(t, r.upgrade(t, "--set=webhook.disableAKSEnforcer=false"))
	enforce()
	must(t, refused(r.upgrade(t), "conflict", "admissionsenforcer"))

	must(t, r.upgrade(t, "--reuse-values", "--set=webhook.disableAKSEnforcer=true", "--force-conflicts"))
	enforce()
	must(t, r.upgrade(t))
	_, err := r.try(t, programs.Helm, "rollback", name, "--namespace="+name)
	must(t, err)
}
