package drift

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/injector/injector/internal/testbed/written"
	"github.com/injector/injector/pkg/templates"
)

func TestWhatARestartCosts(t *testing.T) {
	rolling := func(surge, unavailable string) string {
		return fmt.Sprintf("{rollingUpdate: {maxSurge: %s, maxUnavailable: %s}}", surge, unavailable)
	}
	for _, c := range []struct {
		kind, object           string
		deletesFirst, downtime bool
	}{
		{"Deployment", "spec: {replicas: 3, strategy: " + rolling("25%", "25%") + "}", false, false},
		{"Deployment", "spec: {replicas: 4, strategy: " + rolling("25%", "25%") + "}", true, false},
		{"Deployment", "spec: {replicas: 1, strategy: " + rolling("0", "10%") + "}", true, true},
		{"Deployment", "spec: {replicas: 5, strategy: " + rolling("1", "100%") + "}", true, true},
		{"Deployment", "spec: {replicas: 5, strategy: {type: Recreate}}", true, true},
		{"Deployment", "spec: {replicas: 0, strategy: {type: Recreate}}", false, false},
		{"Rollout", "spec: {strategy: {canary: {maxSurge: 1, maxUnavailable: 0}}}", true, true},
		{"Rollout", "spec: {replicas: 2, strategy: {canary: {}}}", true, false},
		{"Rollout", "spec: {replicas: 3, strategy: {blueGreen: {maxUnavailable: 100%}}}", true, true},
		{"StatefulSet", "spec: {replicas: 1}", true, true},
		{"StatefulSet", "spec: {replicas: 2}", true, false},
		{"DaemonSet", "{spec: {updateStrategy: " + rolling("0", "1") + "}, status: {desiredNumberScheduled: 1}}", true, true},
		{"DaemonSet", "{spec: {updateStrategy: " + rolling("0", "10%") + "}, status: {desiredNumberScheduled: 5}}", true, false},
		{"DaemonSet", "{spec: {updateStrategy: " + rolling("1", "0") + "}, status: {desiredNumberScheduled: 1}}", false, false},
	} {
		w := NewWorkload(c.kind, written.Object(t, c.object), templates.Namespace{})
		if w.DeletesFirst() != c.deletesFirst || w.Downtime() != c.downtime {
			t.Errorf("%s %s: deletes first %t, downtime %t", c.kind, c.object, w.DeletesFirst(), w.Downtime())
		}
	}
}

func TestHeld(t *testing.T) {
	for _, c := range []struct{ own, namespace, want string }{
		{"", "", ""},
		{"true", "", ""},
		{"false", "", "its annotation"},
		{"flase", "", "its annotation"},
		{"", "false", "its namespace's annotation"},
		{"true", "false", "its namespace's annotation"},
	} {
		annotations := func(value string) map[string]string {
			if value == "" {
				return nil
			}
			return map[string]string{"example.com/restart": value}
		}
		text, err := json.Marshal(&appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Annotations: annotations(c.own)}})
		if err != nil {
			t.Fatal(err)
		}
		held := NewWorkload("Deployment", written.Object(t, string(text)), templates.Namespace{Annotations: annotations(c.namespace)}).Held("example.com")
		if got, _, _ := strings.Cut(held, " example.com/restart"); got != c.want {
			t.Errorf("%+v: got %q", c, held)
		}
	}
}

func TestOwners(t *testing.T) {
	ownedBy := func(name, apiVersion, kind, owner string) string {
		return fmt.Sprintf("metadata: {name: %s, ownerReferences: [{apiVersion: %s, kind: %s, name: %s, controller: true}]}", name, apiVersion, kind, owner)
	}
	var owners Owners
	for _, c := range []struct {
		kind, object string
		isWorkload   bool
	}{
		{"ReplicaSet", ownedBy("web-1", "apps/v1", "Deployment", "web"), false},
		{"Job", ownedBy("nightly-1", "batch/v1", "CronJob", "nightly"), false},
		{"Deployment", ownedBy("db", "example.com/v1", "Database", "db"), true},
		{"Job", "{metadata: {name: done}, status: {conditions: [{type: Complete, status: 'True'}]}}", false},
	} {
		if owners.Add(c.kind, written.Object(t, c.object)) != c.isWorkload {
			t.Errorf("%s: want %t", c.object, c.isWorkload)
		}
	}
	for pod, want := range map[string]string{
		ownedBy("p", "apps/v1", "ReplicaSet", "web-1"):         "deployment/web",
		ownedBy("p", "batch/v1", "Job", "nightly-1"):           "cronjob/nightly",
		ownedBy("p", "apps.kruise.io/v1", "StatefulSet", "db"): "statefulset.apps.kruise.io/db",
		ownedBy("p", "argoproj.io/v1alpha1", "Rollout", "web"): "rollout/web",
		ownedBy("p", "example.com/v1", "Rollout", "web"):       "rollout.example.com/web",
		ownedBy("p", "v1", "Node", "a"):                        "pod/p",
	} {
		if got := owners.Of(written.Object(t, pod)).Short(); got != want {
			t.Errorf("%s: got %s, want %s", pod, got, want)
		}
	}
}

func TestADeploymentDoesNotOwnItsCanarysPods(t *testing.T) {
	w := NewWorkload("Deployment", written.Object(t, "metadata: {name: web}"), templates.Namespace{})
	for owner, want := range map[string]bool{"web-abc": true, "web-canary-abc": false} {
		pod := written.Object(t, "metadata: {labels: {pod-template-hash: abc}, ownerReferences: [{kind: ReplicaSet, name: "+owner+", controller: true}]}")
		if w.Owns(pod) != want {
			t.Errorf("%s: want %t", owner, want)
		}
	}
}

func TestAddedReferences(t *testing.T) {
	own := written.Object(t, "spec: {volumes: [{configMap: {name: own}}]}")
	injected := written.Object(t, `spec:
  volumes:
  - configMap: {name: own}
  - secret: {secretName: a}
  - secret: {secretName: spare, optional: true}
  - projected: {sources: [{configMap: {name: b}}, {secret: {name: a}}]}
  initContainers: [{env: [{valueFrom: {secretKeyRef: {name: c}}}], envFrom: [{configMapRef: {name: d}}]}]`)
	want := []Reference{{"Secret", "a"}, {"ConfigMap", "b"}, {"Secret", "c"}, {"ConfigMap", "d"}}
	if diff := cmp.Diff(want, AddedReferences(own, injected)); diff != "" {
		t.Error(diff)
	}
}

func FuzzParseName(f *testing.F) {
	for _, text := range []string{"deploy/web", "Deployment.apps/web", "pods/a", "/a", "pod/..", "pod/a/b"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		kind, name, err := ParseName(text)
		// The name goes into a URL's path.
		if err == nil && (kind.Resource == "" || text[0] == '/' || name == "" || name == ".." || strings.Contains(name, "/")) {
			t.Errorf("%q gives %+v and %q", text, kind, name)
		}
	})
}
