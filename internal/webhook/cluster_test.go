package webhook

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus/testutil"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/record"

	"github.com/injector/injector/internal/testbed/controlplane"
	"github.com/injector/injector/internal/watch"
)

const (
	ownedByWeb = `"ownerReferences":[{"apiVersion":"v1","kind":"Service","name":"bystander","uid":"1"},` +
		`{"apiVersion":"apps/v1","kind":"ReplicaSet","name":"web","uid":"2","controller":true}]`
	oddWord  = `"annotations":{"sidecar.injector/inject":"hunter2"}`
	badLevel = `"annotations":{"sidecar.injector/logs.level":"hunter2"}`
)

func TestOnACluster(t *testing.T) {
	plane := controlplane.ForTest(t, controlplane.Options{})
	_, err := plane.Client.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: "shop", Annotations: map[string]string{"sidecar.injector/logs.level": "debug"},
	}}, metav1.CreateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	t.Run("events", func(t *testing.T) { testEvents(t, plane) })
	t.Run("namespaces", func(t *testing.T) { testNamespaces(t, plane) })
}

func testEvents(t *testing.T, plane *controlplane.ControlPlane) {
	broadcaster := record.NewBroadcaster(record.WithContext(t.Context()))
	broadcaster.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: plane.Client.CoreV1().Events("")})
	r := newRig(t, "onError: skip"+sidecar, func(o *Options) { o.Events = broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{}) })

	dryRun := podWith(oddWord + "," + strings.ReplaceAll(ownedByWeb, "web", "dry"))
	dryRun.DryRun = new(true)
	r.admit("/mutate", dryRun)
	r.admit("/mutate", podWith(`"name":"told-directly",`+oddWord))
	for range 3 {
		r.admit("/mutate", podWith(oddWord+","+ownedByWeb))
	}
	r.admit("/mutate", podWith(`"name":"last",`+badLevel))

	// Events are sent in order, so the last one shows that there are no more.
	var got []string
	r.await("last", func() string {
		list, err := plane.Client.CoreV1().Events("shop").List(t.Context(), metav1.ListOptions{})
		r.must(err)
		got = nil
		for _, e := range list.Items {
			on := e.InvolvedObject
			got = append(got, fmt.Sprintf("%s %s %s uid=%s: %s %s x%d", on.APIVersion, on.Kind, on.Name, on.UID, e.Type, e.Reason, e.Count))
			if e.Message == "" || strings.Contains(e.Message, "hunter2") {
				t.Errorf("the message is %q", e.Message)
			}
		}
		return strings.Join(got, "\n")
	})
	slices.Sort(got)
	want := []string{"apps/v1 ReplicaSet web uid=2: Warning InjectionWarning x1", "v1 Pod last uid=: Warning InjectionWarning x1"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}

	for i := range 10 * eventBurst {
		r.admit("/mutate", podWith(oddWord+","+strings.ReplaceAll(ownedByWeb, "web", fmt.Sprint("web-", i))))
	}
	if testutil.ToFloat64(r.metrics.dropped) == 0 {
		t.Error("no Event of a flood was held back")
	}
}

func testNamespaces(t *testing.T, plane *controlplane.ControlPlane) {
	rigWith := func(lookup Lookup) *rig {
		return newRig(t, sidecar, func(o *Options) { o.Lookup = lookup })
	}
	client := metadata.NewForConfigOrDie(plane.Config)
	watched := watch.NewLookup(client)
	go func() { _ = watched.Namespaces.Start(t.Context()) }()
	cached, missed := rigWith(watched), rigWith(watch.NewLookup(client))
	cached.await("<nil>", func() string { return fmt.Sprint(watched.Namespaces.Ready()) })

	missed.wantIn(string(missed.patched(podWith(""))), `"args":["debug"]`)
	gone := podWith("")
	gone.Namespace = "gone"
	missed.wantIn(string(missed.patched(gone)), `"args":["info"]`)

	plane.StopAPIServer()
	cached.wantIn(string(cached.patched(podWith(""))), `"args":["debug"]`)
	if got := missed.post("/mutate", missed.encode(podWith(""))); got.Code != http.StatusServiceUnavailable {
		t.Errorf("a namespace that cannot be read gives HTTP %d: %s", got.Code, got.Body)
	}
}
