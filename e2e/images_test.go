package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/injector/injector/internal/testbed/programs"
)

const (
	// allowedImagesExample allows registry.example.com, example.com/shop and docker.io/library/nginx.
	allowedImagesExample = "--values=../config/examples/allowed-images.yaml"
	someDigest           = "@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
	// legacyPod was admitted before there was an allow-list.
	legacyPod = `{metadata: {name: legacy, finalizers: [example.com/keep]}, spec: {
		initContainers: [{name: setup, image: "example.org/setup:1"}],
		containers: [{name: old, image: "example.org/old:1"}, {name: fine, image: nginx}]}}`
)

// imageCase is one request, and the containers and volumes for which it is refused.
type imageCase struct {
	name      string
	send      func(t *testing.T, r *release) (warnings []string, err error)
	offenders []string
}

func imageCases() []imageCase {
	var cases []imageCase
	for _, image := range []string{
		"registry.example.com/app", "registry.example.com/team/app:1",
		"example.com/shop", "example.com/shop:1", "example.com/shop/web:1", "example.com/shop/a/b/web",
		"example.com/shop" + someDigest, "example.com/shop/web:1" + someDigest,
		"nginx", "nginx:1.29", "nginx" + someDigest, "library/nginx", "docker.io/nginx", "docker.io/library/nginx", "index.docker.io/library/nginx:1",
	} {
		cases = append(cases, imageCase{image, createsImage(image), nil})
	}
	for _, image := range []string{
		"example.com/shopping/web:1", "example.com/shop-2", "example.com/shop.v2/web", "example.com/web", "example.com/other/shop",
		"example.com:5000/shop/web", "sub.example.com/shop/web", "example.org/example.com/shop/web",
		"registry.example.com.example.org/app", "registry.example.com:5000/app",
		"registry.example.com", // with no slash, an image on Docker Hub
		"busybox", "nginx-unprivileged", "someone/nginx", "example.org/library/nginx", "localhost/nginx",
		"example.com/shop/../web", "example.com/shop/Web", "example.com/shop//web", "example.com/shop/web:", // no references
	} {
		cases = append(cases, imageCase{image, createsImage(image), []string{"main"}})
	}
	const bad = `{name: main, image: "example.org/app:1"}`
	return append(cases, []imageCase{
		{"init container", creates("", `initContainers: [{name: setup, image: busybox}], containers: [{name: fine, image: nginx}]`), []string{"setup"}},
		{"image volume", creates("", `containers: [{name: fine, image: nginx}], volumes: [{name: model, image: {reference: example.org/model}}]`), []string{"model"}},
		{"allowed image volume", creates("", `containers: [{name: fine, image: nginx}], volumes: [{name: model, image: {reference: example.com/shop/model}}]`), nil},
		{"injected sidecar", creates(`annotations: {sidecar.injector/templates: foreign}`, `containers: [{name: fine, image: nginx}]`), []string{"foreign"}},
		{
			"every offender is named",
			creates("", `initContainers: [{name: setup, image: busybox}], containers: [`+bad+`, {name: fine, image: nginx}, {name: second, image: redis}]`),
			[]string{"setup", "main", "second"},
		},
		{"opt-out annotation", creates(`annotations: {sidecar.injector/inject: "false"}`, "containers: ["+bad+"]"), []string{"main"}},
		{"opt-out label", creates(`labels: {LABEL: disabled}`, "containers: ["+bad+"]"), []string{"main"}},
		{"mirror annotation", creates(`annotations: {kubernetes.io/config.mirror: x}`, "nodeName: node, containers: ["+bad+"]"), []string{"main"}},
		{"host network", creates("", "hostNetwork: true, containers: ["+bad+"]"), []string{"main"}},

		{"an old pod loses its finalizer", patches("", `{"metadata":{"finalizers":null}}`), nil},
		{"an old pod gets one allowed image", patches("", `{"spec":{"containers":[{"name":"fine","image":"nginx:1.29"}]}}`), nil},
		{"an update to another tag", patches("", `{"spec":{"containers":[{"name":"old","image":"example.org/old:2"}]}}`), []string{"old"}},
		{"an update of an init container", patches("", `{"spec":{"initContainers":[{"name":"setup","image":"busybox"}]}}`), []string{"setup"}},
		{"an update to another container's old image", patches("", `{"spec":{"containers":[{"name":"fine","image":"example.org/old:1"}]}}`), []string{"fine"}},
		{"ephemeral container", patches("ephemeralcontainers", `{"spec":{"ephemeralContainers":[{"name":"debugger","image":"busybox"}]}}`), []string{"debugger"}},
		{"allowed ephemeral container", patches("ephemeralcontainers", `{"spec":{"ephemeralContainers":[{"name":"debugger","image":"nginx"}]}}`), nil},
	}...)
}

func createsImage(image string) func(*testing.T, *release) ([]string, error) {
	return creates("", fmt.Sprintf("containers: [{name: main, image: %q}]", image))
}

// creates sends a new pod, as a dry run. LABEL stands for the release's label.
func creates(metadata, spec string) func(*testing.T, *release) ([]string, error) {
	return func(t *testing.T, r *release) ([]string, error) {
		pod := decode[corev1.Pod](t, "{metadata: {"+strings.ReplaceAll(metadata, "LABEL", r.label)+"}, spec: {"+spec+"}}")
		// No token, which a mirror pod may not have.
		pod.Namespace, pod.Name, pod.Spec.AutomountServiceAccountToken = r.apps, "new", new(false)
		return r.tryCreate(t, pod, client.DryRunAll)
	}
}

// patches sends a change to legacyPod, as a dry run.
func patches(subresource, patch string) func(*testing.T, *release) ([]string, error) {
	return func(t *testing.T, r *release) ([]string, error) {
		return r.tryPatch(t, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: r.apps, Name: "legacy"}}, subresource, patch)
	}
}

// verdict returns an error unless a request that has these offenders got the answer due in this mode.
func (c imageCase) verdict(mode string, warnings []string, err error) error {
	message := strings.Join(warnings, "\n")
	switch {
	case mode == "deny" && len(c.offenders) > 0:
		if err == nil {
			return fmt.Errorf("accepted, with the warnings %q", warnings)
		}
		message = err.Error()
	case err != nil:
		return err
	}
	for _, name := range []string{"main", "fine", "setup", "second", "old", "model", "foreign", "debugger"} {
		named := strings.Contains(message, `"`+name+`"`)
		if named != (anyContains(c.offenders, name) == nil) {
			return fmt.Errorf("want just %q named in %q", c.offenders, message)
		}
	}
	if len(c.offenders) == 0 {
		return nil
	}
	return contains(message, "registry.example.com", "example.com/shop", "docker.io/library/nginx")
}

func TestImageAllowList(t *testing.T) {
	t.Parallel()
	for _, engine := range []string{"webhook", "admissionPolicy"} {
		for _, mode := range []string{"deny", "warn"} {
			t.Run(engine+"/"+mode, func(t *testing.T) {
				t.Parallel()
				r := sharedCluster(t).installRelease(t, allowedImagesExample, "--set=imagePolicy.engine="+engine+",imagePolicy.mode="+mode,
					templateFlag(t, "foreign", "apply: onRequest\n"+sidecarNamed("foreign")))
				r.apps = r.newNamespace(t, nil)
				r.admit(t, r.apps, decode[corev1.Pod](t, legacyPod))
				r.kubectl(t, "label", "namespace", r.apps, r.label+"=enabled")

				// An opted-out pod needs no injector, so only the allow-list stands in its way.
				optedOut := imageCase{send: creates(`labels: {LABEL: disabled}`, "containers: [{name: main, image: busybox}]"), offenders: []string{"main"}}
				eventually(t, "the allow-list to apply", func() error {
					warnings, err := optedOut.send(t, r)
					return optedOut.verdict(mode, warnings, err)
				})

				for _, c := range imageCases() {
					warnings, err := c.send(t, r)
					if err := c.verdict(mode, warnings, err); err != nil {
						t.Errorf("%s: %v", c.name, err)
					}
				}

				out, err := r.try(t, programs.Kubectl, "-n", r.apps, "debug", "legacy", "--profile=general", "--container=debugger", "--image=busybox")
				if err := (imageCase{offenders: []string{"debugger"}}).verdict(mode, []string{out.stderr}, err); err != nil {
					t.Errorf("kubectl debug: %v", err)
				}

				r.killReplicas()
				warnings, err := optedOut.send(t, r)
				switch {
				case engine == "admissionPolicy":
					must(t, optedOut.verdict(mode, warnings, err))
					_, err = creates(`labels: {LABEL: disabled}`, "containers: [{name: main, image: nginx}]")(t, r)
					must(t, err)
				case mode == "deny":
					must(t, refused(err, "failed calling webhook"))
				default:
					must(t, err)
				}
				r.kubectl(t, "-n", r.apps, "patch", "pod", "legacy", `--patch={"metadata":{"finalizers":null}}`)
			})
		}
	}
}
