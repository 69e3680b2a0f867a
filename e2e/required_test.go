package e2e

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/injector/injector/internal/testbed/programs"
)

const requiredAuditExample = "--values=../config/examples/required-audit.yaml"

// audited is the outline of plainPod under requiredAuditExample.
const audited = `
container app example.com/shop/app:1 [AUDIT_LEVEL=basic] [token]
container audit example.com/platform/audit:1 [] [token]
volumes [token]`

func TestAuthorsCannotAvoidARequiredTemplate(t *testing.T) {
	t.Parallel()
	r := sharedCluster(t).installRelease(t, requiredAuditExample)
	annotate := func(key, value string) func(*corev1.Pod) {
		return func(pod *corev1.Pod) { pod.Annotations = map[string]string{key: value} }
	}
	status := r.admit(t, r.apps, plainPod(r.apps)).Annotations["sidecar.injector/status"]

	for name, edit := range map[string]func(*corev1.Pod){
		"opt-out label":      func(pod *corev1.Pod) { pod.Labels = map[string]string{r.label: "disabled"} },
		"opt-out annotation": annotate("sidecar.injector/inject", "false"),
		"skip":               annotate("sidecar.injector/skip", "audit"),
		"a parameter":        annotate("sidecar.injector/audit.level", "none"),
		"a copied status":    annotate("sidecar.injector/status", status),
		"host network":       func(pod *corev1.Pod) { pod.Spec.HostNetwork = true },
		"another OS":         func(pod *corev1.Pod) { pod.Spec.OS = &corev1.PodOS{Name: corev1.Windows} },
	} {
		t.Run("injected despite "+name, func(t *testing.T) {
			pod := plainPod(r.apps)
			edit(pod)
			_, err := r.tryCreate(t, pod, client.DryRunAll)
			must(t, err)
			same(t, "pod", outline(pod), audited)
		})
	}

	t.Run("injected despite a mirror annotation", func(t *testing.T) {
		pod := plainPod(r.apps)
		pod.Annotations, pod.Spec.NodeName = map[string]string{corev1.MirrorPodAnnotationKey: "x"}, "node"
		same(t, "containers", containerNames(r.admit(t, r.apps, pod, client.DryRunAll)), []string{"app", "audit"})
	})

	for name, edit := range map[string]func(*corev1.Pod){
		"its own container of that name": func(pod *corev1.Pod) {
			pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: "audit", Image: "example.com/shop/pause:1"})
		},
		"its own value of the variable": func(pod *corev1.Pod) {
			pod.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "AUDIT_LEVEL", Value: "none"}}
		},
	} {
		t.Run("denied for "+name, func(t *testing.T) {
			for _, status := range []string{"", status} {
				pod := plainPod(r.apps)
				edit(pod)
				annotate("sidecar.injector/status", status)(pod)
				_, err := r.tryCreate(t, pod, client.DryRunAll)
				must(t, refused(err, "denied", "audit"))
			}
		})
	}

	t.Run("another tag for the sidecar is only for whoever may write the templates", func(t *testing.T) {
		pod := r.admit(t, r.apps, plainPod(r.apps))
		r.kubectl(t, "-n", r.apps, "create", "rolebinding", "author", "--clusterrole=edit", "--user=author")
		setImage := []string{"-n", r.apps, "set", "image", "pod/" + pod.Name, "audit=example.com/platform/audit:0"}
		eventually(t, "the author to be denied", func() error {
			_, err := r.try(t, programs.Kubectl, append(setImage, "--as=author")...)
			return refused(err, "denied", "unless you may write the templates")
		})
		r.kubectl(t, setImage...)
		r.kubectl(t, "-n", r.apps, "set", "image", "pod/"+pod.Name, "audit=example.com/platform/audit:1", "--as=author")
	})

	t.Run("refused while the injector is down", func(t *testing.T) {
		r.killReplicas()
		pod := plainPod(r.apps)
		pod.Labels = map[string]string{r.label: "disabled"}
		_, err := r.tryCreate(t, pod, client.DryRunAll)
		must(t, refused(err, "failed calling webhook"))
	})
}

func TestUpdatesKeepARequiredLabelAndFailOpen(t *testing.T) {
	t.Parallel()
	r := sharedCluster(t).installRelease(t, templateFlag(t, "tier", "required: true\ntemplate: 'metadata: {labels: {tier: audited}}'"))
	pod := r.admit(t, r.apps, plainPod(r.apps))
	const unlabel = `{"metadata":{"labels":{"tier":null}}}`
	_, err := r.tryPatch(t, pod, "", unlabel)
	must(t, refused(err, "denied", "metadata.labels[tier] is required"))
	_, err = r.tryPatch(t, pod, "", `{"metadata":{"labels":{"other":"a"}}}`)
	must(t, err)

	r.killReplicas()
	_, err = r.tryPatch(t, pod, "", unlabel)
	must(t, err)
}

func TestOnlyUpdatesThatBringAnImageReachTheServer(t *testing.T) {
	t.Parallel()
	r := sharedCluster(t).installRelease(t)
	pod := r.admit(t, r.apps, plainPod(r.apps))
	calls := func(route string) (count int) {
		for _, line := range r.replicas[0].scrape(t) {
			if rest, found := strings.CutPrefix(line, `injector_request_duration_seconds_count{route="`+route+`"} `); found {
				count, _ = strconv.Atoi(rest)
			}
		}
		return count
	}
	for _, c := range []struct {
		subresource, patch string
		want               int
	}{
		{"", `{"metadata":{"labels":{"a":"b"},"annotations":{"a":"b"}}}`, 0},
		{"", `{"spec":{"activeDeadlineSeconds":100}}`, 0},
		{"", `{"spec":{"containers":[{"name":"app","image":"example.com/shop/app:2"}]}}`, 1},
		{"ephemeralcontainers", `{"spec":{"ephemeralContainers":[{"name":"debug","image":"example.com/debug:1"}]}}`, 1},
	} {
		want := calls("mutate") + calls("validate") + c.want
		_, err := r.tryPatch(t, pod, c.subresource, c.patch)
		must(t, err)
		same(t, "calls after "+c.patch, calls("mutate")+calls("validate"), want)
	}
}

func TestARequiredTemplateOutsideTheReleaseNeedsItsValue(t *testing.T) {
	t.Parallel()
	r := sharedCluster(t).installRelease(t)
	outside := func(header string) error {
		return r.api.Create(t.Context(), &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: "outside", Labels: map[string]string{r.prefix + "/templates": "true"}},
			Data:       files{"audit.yaml": header + "\n" + sidecarNamed("audit")},
		}, client.DryRunAll)
	}
	must(t, outside("required: false"))
	must(t, refused(outside("required: true"), "outside/audit.yaml", "webhook.externalRequiredTemplates"))
	must(t, r.upgrade(t, "--set=webhook.externalRequiredTemplates=true"))
	must(t, outside("required: true"))
}

func TestHonestPodsPassARequiredTemplate(t *testing.T) {
	t.Parallel()
	r := sharedCluster(t).installRelease(t, requiredAuditExample, "--set=allowedImages={example.com,mirror.example.com}",
		templateFlag(t, "logs", shipperTemplate))
	want := []string{"shipper", "app", "audit"}

	t.Run("from a Deployment, with a LimitRange and a registry mirror", func(t *testing.T) {
		namespace := r.newNamespace(t, map[string]string{r.label: "enabled"})
		r.addLimitRange(t, namespace)
		r.addNeighbour(t, namespace, afterInjector, admissionregistrationv1.IfNeededReinvocationPolicy, useMirror)
		r.kubectl(t, "-n", namespace, "create", "deployment", "app", "--image=example.com/app:1")
		pod := r.awaitPods(t, namespace, nil, 1)[0]
		same(t, "containers", containerNames(&pod), want)
		same(t, "the sidecar's image", pod.Spec.Containers[1].Image, "mirror.example.com/platform/audit:1")
	})

	t.Run("with a container that another webhook adds", func(t *testing.T) {
		namespace := r.newNamespace(t, map[string]string{r.label: "enabled"})
		r.addNeighbour(t, namespace, afterInjector, admissionregistrationv1.NeverReinvocationPolicy, func(pod *corev1.Pod) {
			pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: "proxy", Image: "example.com/proxy:1"})
		})
		must(t, contains(outline(r.admit(t, namespace, plainPod(namespace))), "proxy:1 [", "AUDIT_LEVEL=basic"))
	})

	t.Run("with the namespace's parameter", func(t *testing.T) {
		namespace := uniqueName("test")
		r.createNamespace(t, metav1.ObjectMeta{
			Name:        namespace,
			Labels:      map[string]string{r.label: "enabled"},
			Annotations: map[string]string{"sidecar.injector/audit.level": "strict"},
		})
		must(t, contains(outline(r.admit(t, namespace, plainPod(namespace))), "AUDIT_LEVEL=strict"))
	})

	t.Run("copied, debugged and updated", func(t *testing.T) {
		pod := r.admit(t, r.apps, plainPod(r.apps))
		r.kubectl(t, "-n", r.apps, "debug", pod.Name, "--profile=general", "--image=example.com/debug:1", "--copy-to=copy")
		r.kubectl(t, "-n", r.apps, "debug", pod.Name, "--profile=general", "--image=example.com/debug:1")
		r.kubectl(t, "-n", r.apps, "set", "image", "pod/"+pod.Name, "app=example.com/shop/app:2")
	})

	t.Run("updated after the template has changed", func(t *testing.T) {
		pod := r.admit(t, r.apps, plainPod(r.apps))
		must(t, r.upgrade(t, "--set-file=templates.audit="+tempFile(t, "audit.yaml", "required: true\n"+sidecarNamed("auditor"))))
		r.awaitContainers(t, r.apps, "shipper", "app", "auditor")
		r.kubectl(t, "-n", r.apps, "set", "image", "pod/"+pod.Name, "app=example.com/shop/app:2")
	})
}

// Each webhook has the last word: it runs after the injector, both times.
func TestLaterWebhookCannotUndoARequiredTemplate(t *testing.T) {
	t.Parallel()
	r := sharedCluster(t).installRelease(t, requiredAuditExample)
	for name, edit := range map[string]func(*corev1.Pod){
		"removes the sidecar": func(pod *corev1.Pod) {
			pod.Spec.Containers = slices.DeleteFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == "audit" })
		},
		"removes the sidecar and the status": func(pod *corev1.Pod) { pod.Spec.Containers, pod.Annotations = pod.Spec.Containers[:1], nil },
		"changes the sidecar's command":      func(pod *corev1.Pod) { pod.Spec.Containers[1].Command = []string{"true"} },
		"removes the variable":               func(pod *corev1.Pod) { pod.Spec.Containers[0].Env = nil },
	} {
		t.Run(name, func(t *testing.T) {
			namespace := r.newNamespace(t, map[string]string{r.label: "enabled"})
			r.addNeighbour(t, namespace, afterInjector, admissionregistrationv1.IfNeededReinvocationPolicy, edit)
			_, err := r.tryCreate(t, plainPod(namespace))
			must(t, refused(err, "denied", "audit"))
		})
	}
}
