package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestReleaseThatIsDownBlocksOnlyWhatItMust(t *testing.T) {
	t.Parallel()
	c := sharedCluster(t)
	name := uniqueName("injector")
	c.createNamespace(t, metav1.ObjectMeta{Name: name, Labels: map[string]string{name: "enabled", "pod-security.kubernetes.io/enforce": "restricted"}})
	named := c.newNamespace(t, nil)
	r := c.installChart(t, name, "--set=label="+name, "--set=namespaces.names={"+named+"}")
	c.kubectl(t, "label", "namespace", "kube-system", name+"=enabled")
	unlabelled, disabled := c.newNamespace(t, nil), c.newNamespace(t, map[string]string{name: "disabled"})

	enabled := map[string]string{name: "enabled"}
	optOut := func(word string) map[string]string { return map[string]string{"sidecar.injector/inject": word} }
	try := func(meta metav1.ObjectMeta) error {
		pod := plainPod(meta.Namespace)
		pod.Labels, pod.Annotations = meta.Labels, meta.Annotations
		return c.api.Create(t.Context(), pod, client.DryRunAll)
	}
	eventually(t, "the webhook to take effect", func() error { return refused(try(metav1.ObjectMeta{Namespace: r.apps}), "failed calling webhook") })

	for what, meta := range map[string]metav1.ObjectMeta{
		"a namespace that is listed by name": {Namespace: named},
		"a labelled pod":                     {Namespace: unlabelled, Labels: enabled},
		"a word that does not opt out":       {Namespace: r.apps, Annotations: optOut("never")},
		"another annotation":                 {Namespace: r.apps, Annotations: map[string]string{"example.com/inject": "false"}},
	} {
		if err := refused(try(meta), "failed calling webhook"); err != nil {
			t.Errorf("%s: %v", what, err)
		}
	}

	admitted := map[string]metav1.ObjectMeta{
		"kube-system":             {Namespace: "kube-system", Labels: enabled},
		"an unlabelled namespace": {Namespace: unlabelled},
		"a disabled namespace":    {Namespace: disabled, Labels: enabled},
		"opted out by label":      {Namespace: r.apps, Labels: map[string]string{name: "disabled"}},
		"labelled and opted out":  {Namespace: unlabelled, Labels: enabled, Annotations: optOut("false")},
	}
	for _, word := range []string{"false", "no", "n", "off", "0", "disabled", " False\n", "OFF"} {
		admitted["opted out with "+word] = metav1.ObjectMeta{Namespace: r.apps, Annotations: optOut(word)}
	}
	for what, meta := range admitted {
		if err := try(meta); err != nil {
			t.Errorf("%s: %v", what, err)
		}
	}

	// Its own pods are admitted, under Pod Security restricted, and its templates can be repaired.
	c.kubectl(t, "--namespace="+name, "delete", "pods", "--all")
	c.awaitPods(t, name, nil, 2)
	must(t, r.upgrade(t, "--set-string=templates.new.template=metadata: null"))
}

func TestReleaseThatIsDownLetsPodsLoseTheirFinalizers(t *testing.T) {
	t.Parallel()
	r := sharedCluster(t).installRelease(t, "--set=allowedImages={example.com}")
	pod := plainPod(r.apps)
	pod.Finalizers = []string{"example.com/hold"}
	must(t, r.api.Create(t.Context(), pod))
	r.killReplicas()

	pod.Finalizers = nil
	must(t, r.api.Update(t.Context(), pod))

	changed := pod.DeepCopy()
	changed.Spec.Containers[0].Image = "example.org/app:2"
	must(t, refused(r.api.Update(t.Context(), changed), "failed calling webhook"))

	pod.Spec.EphemeralContainers = []corev1.EphemeralContainer{{EphemeralContainerCommon: corev1.EphemeralContainerCommon{Name: "debug", Image: "example.org/debug:1"}}}
	must(t, refused(r.api.SubResource("ephemeralcontainers").Update(t.Context(), pod), "failed calling webhook"))
}
