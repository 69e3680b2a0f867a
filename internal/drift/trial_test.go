package drift

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/testbed/written"
	"github.com/injector/injector/pkg/templates"
)

// runningPod asks for 300m and may take 1 CPU, which is what its init container needs beside the sidecar.
const runningPod = `spec:
  initContainers:
  - {restartPolicy: Always, resources: {requests: {cpu: 100m}, limits: {cpu: 200m}}}
  - {resources: {requests: {cpu: 50m}, limits: {cpu: 800m}}}
  containers: [{resources: {requests: {cpu: 200m}, limits: {cpu: 300m}}}]`

func TestAFullQuotaCountsUnlessTheOldPodsMakeRoom(t *testing.T) {
	pods := []*jsontree.Node{written.Object(t, runningPod), written.Object(t, runningPod)}
	for _, c := range []struct {
		kind, amounts string
		want          bool
	}{
		{"StatefulSet", "pods=1 pods=2 pods=2", true},
		{"Deployment", "pods=1 pods=2 pods=2", false},
		{"StatefulSet", "pods=1 pods=2 pods=1", false},
		{"StatefulSet", "requests.cpu=300m requests.cpu=600m requests.cpu=600m", true},
		{"StatefulSet", "cpu=350m cpu=600m cpu=700m", true},
		{"StatefulSet", "cpu=351m cpu=600m cpu=700m", false},
		{"StatefulSet", "limits.cpu=1,pods=1 limits.cpu=2,pods=2 limits.cpu=2,pods=2", true},
		{"StatefulSet", "limits.cpu=1100m,pods=1 limits.cpu=2,pods=2 limits.cpu=2,pods=2", false},
	} {
		w := NewWorkload(c.kind, written.Object(t, "spec: {replicas: 2, strategy: {rollingUpdate: {maxSurge: 1}}}"), templates.Namespace{})
		part := strings.Fields(c.amounts)
		trial := Trial{Message: fmt.Sprintf(`pods "a" is forbidden: exceeded quota: q, requested: %s, used: %s, limited: %s`, part[0], part[1], part[2])}
		if trial.FitsAfter(w, pods) != c.want {
			t.Errorf("%s %s: want %t", c.kind, c.amounts, c.want)
		}
	}
}

func FuzzQuotaMessage(f *testing.F) {
	f.Add("exceeded quota: q, requested: cpu=1,pods=1, used: cpu=2,pods=2, limited: cpu=2,pods=2")
	f.Add("failed quota: q: must specify limits.cpu")
	f.Fuzz(func(t *testing.T, message string) {
		w := NewWorkload("StatefulSet", written.Object(t, "spec: {replicas: 1}"), templates.Namespace{})
		fits := Trial{Message: message}.FitsAfter(w, []*jsontree.Node{written.Object(t, runningPod)})
		if fits && !strings.Contains(message, "exceeded quota") {
			t.Errorf("%q counts as a full quota", message)
		}
	})
}

func TestAStampIsNeverThePreviousOne(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	first := RestartStamp(now, "")
	if second := RestartStamp(now, first); second == first {
		t.Errorf("twice %s", first)
	}
}
