package e2e

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// The API server calls webhook configurations in the order of their names.
const (
	beforeInjector = "aaa"
	afterInjector  = "zzz"
)

// addNeighbour registers another team's webhook, which edits the new pods of a
// namespace, and returns once the API server calls it.
func (c *cluster) addNeighbour(t *testing.T, namespace, order string, again admissionregistrationv1.ReinvocationPolicyType, edit func(*corev1.Pod)) {
	t.Helper()
	const probeName = "is-the-neighbour-there"
	server := httptest.NewUnstartedServer(&admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, request admission.Request) admission.Response {
		if request.Name == probeName {
			return admission.Denied("the neighbour is there")
		}
		var pod corev1.Pod
		decodeErr := json.Unmarshal(request.Object.Raw, &pod)
		edit(&pod)
		edited, encodeErr := json.Marshal(pod)
		if err := errors.Join(decodeErr, encodeErr); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		return admission.PatchResponseFromRaw(request.Object.Raw, edited)
	})})
	certificate, err := tls.LoadX509KeyPair(filepath.Join(c.CertDir(), "tls.crt"), filepath.Join(c.CertDir(), "tls.key"))
	must(t, err)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	server.StartTLS()
	t.Cleanup(server.Close)

	only := &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}}
	c.registerMutator(t, uniqueName(order), c.WebhookAt(server.Listener.Addr().String(), "/"), only, again)
	eventually(t, "the API server to call the neighbour", func() error {
		probe := plainPod(namespace)
		probe.Name = probeName
		_, err := c.tryCreate(t, probe, client.DryRunAll)
		return refused(err, "the neighbour is there")
	})
}

// useMirror moves every image from example.com to mirror.example.com.
func useMirror(pod *corev1.Pod) {
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i, container := range containers {
			if strings.HasPrefix(container.Image, "example.com/") {
				containers[i].Image = "mirror." + container.Image
			}
		}
	}
}

func TestWebhookThatAddsAContainerAndRewritesImages(t *testing.T) {
	t.Parallel()
	in := sharedCluster(t).install(t, files{"logs.yaml": shipperTemplate})
	mesh := func(pod *corev1.Pod) {
		if len(pod.Spec.Containers) == 1 {
			pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: "proxy", Image: "example.com/proxy:1"})
		}
		useMirror(pod)
	}
	const want = `
init shipper mirror.example.com/shipper:3 [LEVEL=info] [logs:/logs token]
init migrate mirror.example.com/migrate:1 [] [token]
container app mirror.example.com/app:1 [Z=first OPTS=-Xmx1g -Dlogs] [data:/data token logs:/var/log/app]
container proxy mirror.example.com/proxy:1 [OPTS=-Dlogs] [%s]
volumes [data token logs]`
	for name, test := range map[string]struct {
		order       string
		again       admissionregistrationv1.ReinvocationPolicyType
		proxyMounts string
	}{
		"before us, and again": {beforeInjector, admissionregistrationv1.IfNeededReinvocationPolicy, "logs:/var/log/app token"},
		"after us, once":       {afterInjector, admissionregistrationv1.NeverReinvocationPolicy, "token logs:/var/log/app"},
		"after us, and again":  {afterInjector, admissionregistrationv1.IfNeededReinvocationPolicy, "token logs:/var/log/app"},
	} {
		t.Run(name, func(t *testing.T) {
			namespace := in.newAppNamespace(t, nil)
			in.addNeighbour(t, namespace, test.order, test.again, mesh)
			same(t, "pod", outline(in.admit(t, namespace, decode[corev1.Pod](t, ownPod))), fmt.Sprintf(want, test.proxyMounts))
		})
	}
}

// The defaults reach the sidecar between the injector's two calls.
func TestLimitRangeDefaultsReachTheSidecar(t *testing.T) {
	t.Parallel()
	in := sharedCluster(t).install(t, files{"logs.yaml": shipperTemplate})
	in.addLimitRange(t, in.apps)
	pod := in.admit(t, in.apps, decode[corev1.Pod](t, ownPod))
	same(t, "pod", outline(pod), ownSpecInjected)
	same(t, "the sidecar's limit", pod.Spec.InitContainers[0].Resources.Limits.Cpu().String(), "500m")
}

// addLimitRange gives a namespace's containers default limits, and returns once they apply.
func (c *cluster) addLimitRange(t *testing.T, namespace string) {
	t.Helper()
	c.create(t, namespace, `{apiVersion: v1, kind: LimitRange, metadata: {name: defaults},
		spec: {limits: [{type: Container, default: {cpu: 500m, memory: 64Mi}}]}}`)
	eventually(t, "the LimitRange", func() error {
		pod := plainPod(namespace)
		_, err := c.tryCreate(t, pod, client.DryRunAll)
		return errors.Join(err, contains(pod.Spec.Containers[0].Resources.Limits.Cpu().String(), "500m"))
	})
}

func TestPodSecurityJudgesTheInjectedPod(t *testing.T) {
	t.Parallel()
	in := sharedCluster(t).install(t, files{
		"logs.yaml":     exampleTemplate(t, "log-shipper.yaml", "logs"),
		"careless.yaml": `{apply: onRequest, template: 'spec: {containers: [{name: careless, image: "example.com/careless:1"}]}'}`,
	})
	namespace := in.newAppNamespace(t, map[string]string{"pod-security.kubernetes.io/enforce": "restricted"})
	const restricted = `{metadata: {generateName: app-}, spec: {containers: [{name: app, image: "example.com/app:1", resources: {requests: {cpu: 1}},
		securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}}]}}`

	pod := in.admit(t, namespace, decode[corev1.Pod](t, restricted))
	same(t, "containers", containerNames(pod), []string{"log-shipper", "app"})

	pod = decode[corev1.Pod](t, restricted)
	pod.Namespace, pod.Annotations = namespace, map[string]string{"sidecar.injector/templates": "careless"}
	_, err := in.tryCreate(t, pod)
	must(t, refused(err, "violates PodSecurity", `"careless"`))
}

// exampleTemplate returns a template of a values file in config/examples, as the text of a file.
func exampleTemplate(t *testing.T, file, name string) string {
	t.Helper()
	values := decode[struct{ Templates map[string]json.RawMessage }](t, readFile(t, "config/examples/"+file))
	return string(values.Templates[name])
}
