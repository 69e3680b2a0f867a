package e2e

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/injector/injector/internal/testbed/programs"
)

const roleOfAccount = `template: |
  metadata:
    labels:
      example.com/role: {{ index .ServiceAccount.annotations "example.com/role" | default "none" }}
`

// awaitWatch waits until the first replica's metric says that a watch is failing, or that it is not.
func (r *release) awaitWatch(t *testing.T, resource string, failing bool) {
	t.Helper()
	eventually(t, fmt.Sprintf("the watch of %s to be failing: %t", resource, failing), func() error {
		samples := r.replicas[0].scrape(t)
		series := fmt.Sprintf("injector_watch_failing_seconds{resource=%q} ", resource)
		if slices.Contains(samples, series+"0") == failing {
			return errors.New("it is the other way")
		}
		return anyContains(samples, series)
	})
}

// awaitPermission waits until the API server answers "yes" or "no" for the release's account.
func (r *release) awaitPermission(t *testing.T, verb, resource, want string) {
	t.Helper()
	eventually(t, "a change of permissions", func() error {
		// Its exit status is 1 for no.
		out, _ := r.try(t, programs.Kubectl, "auth", "can-i", verb, resource, "-n", r.Namespace, "--as=system:serviceaccount:"+r.Namespace+":"+r.Name)
		return contains(out.stdout, want)
	})
}

func TestServiceAccountsAreReadWhileATemplateNeedsThem(t *testing.T) {
	t.Parallel()
	r := sharedCluster(t).installRelease(t, templateFlag(t, "logs", sidecarNamed("shipper")))
	awaitRole := func(account, want string) {
		t.Helper()
		eventually(t, "a pod of "+account, func() error {
			pod := plainPod(r.apps)
			pod.Spec.ServiceAccountName = account
			if _, err := r.tryCreate(t, pod, client.DryRunAll); err != nil {
				return contains(err.Error(), want)
			}
			return contains("role="+pod.Labels["example.com/role"]+".", want)
		})
	}
	// Outside the release, so the chart cannot know that accounts are needed.
	reading := func() *corev1.ConfigMap {
		return &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: "extra", Labels: map[string]string{r.prefix + "/templates": "true"}},
			Data:       files{"role.yaml": roleOfAccount},
		}
	}
	must(t, r.api.Create(t.Context(), reading()))
	awaitRole("default", "role=none.")

	t.Run("an account and its first pod are created together", func(t *testing.T) {
		for i := range 20 {
			name := fmt.Sprint("account-", i)
			must(t, r.api.Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{
				Namespace: r.apps, Name: name, Annotations: map[string]string{"example.com/role": name},
			}}))
			pod := plainPod(r.apps)
			pod.Spec.ServiceAccountName = name
			same(t, "role", r.admit(t, r.apps, pod, client.DryRunAll).Labels["example.com/role"], name)
		}
	})
	t.Run("an annotation is added to an account", func(t *testing.T) {
		r.kubectl(t, "-n", r.apps, "annotate", "serviceaccount", "default", "example.com/role=late")
		awaitRole("default", "role=late.")
	})
	// Without the permission, any watch or read of an account shows as a failure.
	t.Run("none is watched or read otherwise", func(t *testing.T) {
		must(t, r.api.Delete(t.Context(), reading()))
		awaitRole("default", "role=.")
		var role rbacv1.ClusterRole
		must(t, r.api.Get(t.Context(), client.ObjectKey{Name: r.Name}, &role))
		for i := range role.Rules {
			role.Rules[i].Resources = slices.DeleteFunc(role.Rules[i].Resources, func(resource string) bool { return resource == "serviceaccounts" })
		}
		must(t, r.api.Update(t.Context(), &role))
		r.awaitPermission(t, "watch", "serviceaccounts", "no")
		r.killReplicas()
		r.startReplicas(t, 1)
		r.awaitContainers(t, r.apps, "app", "shipper")
		must(t, anyContains(r.replicas[0].scrape(t), `injector_watch_failing_seconds{resource="serviceaccounts"} 0`))
		same(t, "a log line about accounts", contains(r.replicas[0].Log(), "serviceaccounts") == nil, false)

		must(t, r.api.Create(t.Context(), reading()))
		r.awaitWatch(t, "serviceaccounts", true)
		awaitRole("default", "failed calling webhook")
		must(t, r.api.Delete(t.Context(), reading()))
		r.awaitWatch(t, "serviceaccounts", false)
		awaitRole("default", "role=.")
	})
}

func TestReplicaThatLostItsPermissionsSaysSo(t *testing.T) {
	t.Parallel()
	r := ownCluster(t).installRelease(t, templateFlag(t, "logs", sidecarNamed("shipper")))
	r.kubectl(t, "-n", r.Namespace, "delete", "rolebinding", r.Name)
	// An open watch outlives its permission by some minutes.
	must(t, r.RestartAPIServer(t.Context()))

	r.awaitWatch(t, "configmaps", true)
	r.awaitWatch(t, "namespaces", false)
	must(t, r.replicas[0].ready(t.Context()))
	eventually(t, "a dry run to warn", func() error {
		warnings, err := r.tryCreate(t, plainPod(r.apps), client.DryRunAll)
		return errors.Join(err, anyContains(warnings, "injector: the watch of configmaps", "forbidden"))
	})

	must(t, r.upgrade(t, templateFlag(t, "logs", sidecarNamed("mended"))))
	r.awaitWatch(t, "configmaps", false)
	r.awaitContainers(t, r.apps, "app", "mended")
}
