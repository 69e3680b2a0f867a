package controlplane_test

import (
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/injector/injector/internal/testbed/controlplane"
	"github.com/injector/injector/internal/testbed/programs"
	"github.com/injector/injector/internal/testbed/tier"
)

func TestControlPlane(t *testing.T) {
	c := controlplane.ForTest(t, controlplane.Options{Controllers: true})

	t.Run("a service account is held to RBAC", func(t *testing.T) {
		path, err := c.ServiceAccountKubeconfig(t.Context(), "default", "default")
		if err != nil {
			t.Fatal(err)
		}
		config, err := clientcmd.BuildConfigFromFlags("", path)
		if err != nil {
			t.Fatal(err)
		}
		_, err = kubernetes.NewForConfigOrDie(config).CoreV1().Secrets("default").List(t.Context(), metav1.ListOptions{})
		if !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), "system:serviceaccount:default:default") {
			t.Errorf("listing Secrets gave %v, want the service account to be forbidden", err)
		}
	})

	t.Run("cluster IPs are on loopback", func(t *testing.T) {
		cmd, err := c.Command(t.Context(), programs.Kubectl, "create", "service", "clusterip", "web", "--tcp=80", "-o=jsonpath={.spec.clusterIP}")
		if err != nil {
			t.Fatal(err)
		}
		if out, err := cmd.CombinedOutput(); err != nil || !strings.HasPrefix(string(out), "127.") {
			t.Errorf("kubectl gave %q, %v", out, err)
		}
	})

	t.Run("data survives a restart of the API server", func(t *testing.T) {
		configMaps := c.Client.CoreV1().ConfigMaps("default")
		if _, err := configMaps.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "kept"}}, metav1.CreateOptions{}); err != nil {
			t.Fatal(err)
		}
		c.StopAPIServer()
		if _, err := configMaps.Get(t.Context(), "kept", metav1.GetOptions{}); err == nil {
			t.Fatal("the API server answers after it was stopped")
		}
		if err := c.StartAPIServer(t.Context()); err != nil {
			t.Fatal(err)
		}
		if _, err := configMaps.Get(t.Context(), "kept", metav1.GetOptions{}); err != nil {
			t.Error(err)
		}
	})
}

func TestFailedStartSaysWhyAndLeavesNothing(t *testing.T) {
	tier.Full(t)
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	_, err := controlplane.Start(t.Context(), controlplane.Options{APIServerFlags: []string{"--no-such-flag"}})
	if err == nil || !strings.Contains(err.Error(), "unknown flag: --no-such-flag") {
		t.Errorf("got %v, want the API server's complaint", err)
	}
	if left, err := os.ReadDir(temp); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}
