package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// The API server calls again if anything changes after the injector's patch.
// Its own count shows whether it did.
func TestAPodCostsOneCall(t *testing.T) {
	t.Parallel()
	in := sharedCluster(t).install(t, files{
		"logs.yaml":  shipperTemplate,
		"proxy.yaml": `template: 'spec: {containers: [{name: proxy, image: "example.com/proxy:1"}]}'`,
	})
	admit := func(pod *corev1.Pod, namespace string) (calls int) {
		before, err := in.WebhookCalls(t.Context(), in.home+".example.com")
		must(t, err)
		in.admit(t, namespace, pod)
		after, err := in.WebhookCalls(t.Context(), in.home+".example.com")
		must(t, err)
		return after - before
	}

	pod := decode[corev1.Pod](t, ownPod)
	same(t, "calls", admit(pod, in.apps), 1)
	must(t, contains(outline(pod), "shipper:3 [LEVEL=info] [logs:/logs token]", "proxy:1 [] [token]"))

	pod = plainPod(in.apps)
	pod.Spec.AutomountServiceAccountToken = new(false)
	same(t, "calls without a token", admit(pod, in.apps), 1)
	must(t, contains(outline(pod), "proxy:1 [] []"))

	// Here the API server has its own reason to call again, which shows that the count would tell.
	limited := in.newAppNamespace(t, nil)
	in.addLimitRange(t, limited)
	same(t, "calls under a LimitRange", admit(plainPod(limited), limited), 2)
}
