package watch_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/injector/injector/internal/testbed/controlplane"
	"github.com/injector/injector/internal/watch"
)

func TestMirrorFollowsThroughOutages(t *testing.T) {
	plane := controlplane.ForTest(t, controlplane.Options{})
	client := plane.Client.CoreV1().ConfigMaps("default")
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	create := func(name, label string) {
		t.Helper()
		_, err := client.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"kept": label}}}, metav1.CreateOptions{})
		must(err)
	}
	changed := make(chan struct{}, 1)
	m := watch.New(client, &corev1.ConfigMap{}, watch.Options{LabelSelector: "kept=true", Changed: changed})
	await := func(want string) {
		t.Helper()
		for got := ""; got != want; {
			select {
			case <-changed:
			case <-time.After(time.Minute):
				t.Fatalf("the mirror holds %q, want %q", got, want)
			}
			got = ""
			for _, object := range m.List() {
				got += object.Name
			}
		}
	}
	create("b", "true")
	create("x", "false")

	plane.StopAPIServer()
	go func() { _ = m.Start(t.Context()) }()
	for deadline := time.Now().Add(time.Minute); !strings.Contains(fmt.Sprint(m.Ready()), "connection refused"); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("with no API server, readiness is %v", m.Ready())
		}
	}
	must(plane.StartAPIServer(t.Context()))
	await("b")
	create("a", "true")
	await("ab")

	plane.StopAPIServer()
	must(m.Ready())
	if object, found := m.Get("default/a"); !found || object.ManagedFields != nil {
		t.Errorf("during an outage got %v", object)
	}
	must(plane.StartAPIServer(t.Context()))
	must(client.Delete(t.Context(), "b", metav1.DeleteOptions{}))
	await("a")
}
