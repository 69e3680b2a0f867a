package e2e

import (
	"fmt"
	"testing"

	"github.com/injector/injector/internal/testbed/programs"
)

func TestBrokenTemplatesAreRefusedAtApplyTime(t *testing.T) {
	t.Parallel()
	r := sharedCluster(t).installRelease(t, templateFlag(t, "logs", sidecarNamed("shipper")))
	apply := func(namespace, label, file, text string) error {
		_, err := r.try(t, programs.Kubectl, "apply", "-f", tempFile(t, "configmap.yaml", fmt.Sprintf(
			"---\n"+`{apiVersion: v1, kind: ConfigMap, metadata: {name: extra, namespace: %s, labels: {%s: "true"}}, data: {%s: %q}}`,
			namespace, label, file, text)))
		return err
	}
	const label = "sidecar.injector/templates"
	whole := t // A replica ends with the test that starts it.

	t.Run("helm upgrade fails and the old templates keep serving", func(t *testing.T) {
		must(t, refused(r.upgrade(t, templateFlag(t, "logs", misspeltTemplate)), "logs.yaml:5", "imag", `did you mean "image"`))
		r.awaitContainers(t, r.apps, "app", "shipper")

		// The broken text was never stored, so a process that starts now is ready.
		r.killReplicas()
		r.startReplicas(whole, 1)
		r.awaitServing(t)
		r.awaitContainers(t, r.apps, "app", "shipper")

		must(t, r.upgrade(t, templateFlag(t, "logs", sidecarNamed("mended"))))
		r.awaitContainers(t, r.apps, "app", "mended")
	})

	t.Run("kubectl apply fails", func(t *testing.T) {
		must(t, refused(apply(r.Namespace, label, "extra.yaml", misspeltTemplate), "extra.yaml:5", "imag"))
		must(t, refused(apply(r.Namespace, label, "logs.yaml", sidecarNamed("rival")), "denied", "logs.yaml"))
	})

	t.Run("kubectl prints lint's findings", func(t *testing.T) {
		out, err := r.try(t, programs.Kubectl, "apply", "--dry-run=server", "-f", tempFile(t, "configmap.yaml", fmt.Sprintf(
			"---\n"+`{apiVersion: v1, kind: ConfigMap, metadata: {name: linted, namespace: %s, labels: {%s: "true"}}, data: {team.yaml: %q}}`,
			r.Namespace, label, sidecarNamed("agent"))))
		must(t, err)
		must(t, contains(out.stderr, "Warning: lint: linted/team.yaml:4", "[no-resources]"))
		if contains(out.stderr, "logs.yaml") == nil {
			t.Errorf("the findings of another ConfigMap are among these: %s", out.stderr)
		}
	})

	t.Run("other ConfigMaps are not judged", func(t *testing.T) {
		must(t, apply(r.apps, label, "extra.yaml", misspeltTemplate))
		must(t, apply(r.Namespace, "example.com/other", "extra.yaml", misspeltTemplate))
		// Until one is given the label.
		_, err := r.try(t, programs.Kubectl, "-n", r.Namespace, "label", "configmap", "extra", label+"=true")
		must(t, refused(err, "extra.yaml:5"))
	})

	t.Run("it fails open, and never blocks a repair", func(t *testing.T) {
		r.killReplicas()
		must(t, apply(r.Namespace, label, "extra.yaml", misspeltTemplate))
		must(t, apply(r.Namespace, label, "extra.yaml", sidecarNamed("extra")))
		r.startReplicas(t, 1)
		r.awaitContainers(t, r.apps, "app", "extra", "mended")
	})

	t.Run("a replica starts beside a broken optional template", func(t *testing.T) {
		r.killReplicas()
		must(t, apply(r.Namespace, label, "extra.yaml", "apply: onRequest\n"+misspeltTemplate))
		r.startReplicas(t, 1)
		r.awaitContainers(t, r.apps, "app", "mended")
		asking := plainPod(r.apps)
		asking.Annotations = map[string]string{"sidecar.injector/templates": "extra"}
		_, err := r.tryCreate(t, asking)
		must(t, refused(err, "denied", "extra", "imag"))
	})
}
