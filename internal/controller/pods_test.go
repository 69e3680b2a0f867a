package controller

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/injector/injector/internal/staging"
)

// cached returns what the cache keeps of an object in the namespace shop.
func cached[T any](t *testing.T, text string) T {
	t.Helper()
	object := new(unstructured.Unstructured)
	err := yaml.Unmarshal([]byte(text), object)
	if err != nil {
		t.Fatal(err)
	}
	object.SetNamespace("shop")
	kept, err := (&watchHealth{log: slog.New(slog.DiscardHandler)}).strip(object)
	typed, isExpected := kept.(T)
	if err != nil || !isExpected {
		t.Fatalf("got %T, %v", kept, err)
	}
	return typed
}

func podOf(t *testing.T, ownerKind, name, rest string) *cachedPod {
	t.Helper()
	return cached[*cachedPod](t, fmt.Sprintf(`{apiVersion: v1, kind: Pod, %s
  metadata: {name: %s, uid: %[2]s, ownerReferences: [{apiVersion: apps/v1, kind: %s, name: db, controller: true}]}}`, rest, name, ownerKind))
}

func shopWithDatabase(t *testing.T) *inventory {
	in := newInventory()
	in.setNamespace(&metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}, true)
	in.setOwner(cached[*cachedOwner](t, "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {template: {spec: {containers: [{name: app}]}}}}"), true)
	return in
}

func TestACachedPodKeepsFieldsThatAreNewerThanOurTypes(t *testing.T) {
	object, err := podOf(t, "StatefulSet", "db-0", "spec: {fromTheFuture: {a: 9007199254740993}},").object()
	if err != nil || !strings.Contains(string(object.JSON()), `"fromTheFuture":{"a":9007199254740993}`) {
		t.Errorf("got %s, %v", object.JSON(), err)
	}
}

func TestAnObjectThatCannotBeReadStopsNoList(t *testing.T) {
	kept := cached[*metav1.PartialObjectMetadata](t, "{apiVersion: v1, kind: Pod, metadata: {name: odd}, status: {conditions: 7}}")
	if kept.Name != "odd" {
		t.Errorf("got %v", kept)
	}
}

func TestAPodThatHasFailedIsRememberedAfterItsDeletion(t *testing.T) {
	in := shopWithDatabase(t)
	for i := range maxEnded + 2 {
		pod := podOf(t, "StatefulSet", fmt.Sprint("failed-", i), "status: {phase: Failed},")
		in.setPod(pod, true)
		in.setPod(pod, false)
	}
	// One that is deleted while it runs may end as failed too, which says nothing.
	running, killed := podOf(t, "StatefulSet", "running", ""), podOf(t, "StatefulSet", "running", "status: {phase: Failed},")
	killed.DeletionTimestamp = new(metav1.Now())
	in.setPod(running, true)
	in.setPod(killed, true)
	pods := in.Workloads()[0].pods
	if len(pods) != maxEnded || pods[0].Name != "failed-2" || pods[maxEnded-1].Name != "failed-7" {
		t.Errorf("it has %d pods, from %s to %s", len(pods), pods[0].Name, pods[len(pods)-1].Name)
	}
}

func TestACrashingPodThatItsJobDeletesHasFailed(t *testing.T) {
	const crashing = "status: {containerStatuses: [{name: side, state: {waiting: {reason: CrashLoopBackOff}}}]},"
	for pod, wantKept := range map[string]bool{
		"spec: {restartPolicy: OnFailure}, " + crashing: true,
		"spec: {restartPolicy: Always}, " + crashing:    false,
		"spec: {restartPolicy: OnFailure},":             false,
	} {
		in := shopWithDatabase(t)
		in.setPod(podOf(t, "StatefulSet", "run", pod), true)
		in.setPod(podOf(t, "StatefulSet", "run", pod), false)
		pods := in.Workloads()[0].pods
		if isKept := len(pods) > 0; isKept != wantKept || (isKept && pods[0].health.state != staging.PodFailed) {
			t.Errorf("%s: got %+v", pod, pods)
		}
	}
}

func TestAPodCannotPassItsOwnerOffAsAnother(t *testing.T) {
	in := shopWithDatabase(t)
	for _, kind := range []string{"statefulset", "STATEFULSET", "Deployment", "Rollout", "CronJob", "Pod", `""`} {
		in.setPod(podOf(t, kind, "impostor", ""), true)
	}
	served, err := new(staging.Composer).Compose(staging.LoadWritten(nil, nil), &staging.Record{})
	if err != nil {
		t.Fatal(err)
	}
	s := scene{served: served, workloads: in.Workloads()}
	var o observer
	var log strings.Builder
	all := o.describeAll(t.Context(), s, newComparison(s, []string{"side"}, slog.New(slog.NewTextHandler(&log, nil))), &staging.Run{})
	all = slices.DeleteFunc(all, func(w *staging.Workload) bool { return w.ID != "shop/statefulset/db" })
	if len(all) != 1 || len(all[0].Pods) > 0 || o.workloads[all[0].ID].owner == nil || log.Len() > 0 {
		t.Errorf("got %+v\n%s", all, log.String())
	}
}
