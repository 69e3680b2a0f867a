package staging

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
)

func TestARecordOfFormat1KeepsItsMeaning(t *testing.T) {
	record := mustRead(t, stored(t, "record-v1"))
	change := record.Active()
	candidate, err := record.Files.Text(record.Templates["logs"].Candidate.Text)
	if err != nil {
		t.Fatal(err)
	}
	run, flight := change.Run, change.Run.InFlight[0]
	got := fmt.Sprintln(change.Name(), change.Phase, change.Percent(), run.Threshold(), run.First[0].MatchLabels, run.Plan.Soak.Duration,
		flight.Workload, flight.Purpose, flight.Deadline, change.Failed.ids(), change.Unhealthy.ids(), change.GivenUp.ids(), record.Templates["proxy"].RolledBack)
	want := "logs progressing 25 351843720888320 map[env:staging] 10m0s shop/deployment/web candidate 2026-03-02 09:30:05 +0000 UTC " +
		"[shop/statefulset/db] [shop/daemonset/agent] [shop/deployment/cache] true\n"
	if got != want || !strings.Contains(string(candidate), "shipper:4") {
		t.Errorf("got %s with the candidate\n%s", got, candidate)
	}
}

// servedByV1 sums up what a replica of release 0.1 takes from a record.
func servedByV1(t *testing.T, configMap *corev1.ConfigMap) string {
	var old recordV1
	err := json.Unmarshal([]byte(configMap.Data[recordKey]), &old)
	if err != nil {
		t.Fatal(err)
	}
	entry := old.Templates["side"]
	return fmt.Sprint(old.Version, entry.Phase, entry.Plan, entry.Stable, entry.Candidate, entry.Unconfirmed, entry.Change.Threshold())
}

// Each fixture is from a fleet of five Deployments like a world's, whose texts add a container that is named for the revision.
func TestFormat1IsTakenOverInEveryPhase(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		// pods are the revisions of the first workloads.
		pods       []string
		phase, end Phase
		fleet      string
	}{
		"stable":       {"v1", nil, Stable, Stable, "v1 v1 v1 v1 v1"},
		"live":         {"v2", nil, Stable, Stable, "v1 v1 v1 v1 v1"},
		"waiting":      {"v2", nil, Waiting, Stable, "v2 v2 v2 v2 v2"},
		"restarting":   {"v2", nil, Progressing, Stable, "v2 v2 v2 v2 v2"},
		"soaking":      {"v2", []string{"v2", "v2", "v2"}, Progressing, Stable, "v2 v2 v2 v2 v2"},
		"promoted":     {"v2", nil, Progressing, Stable, "v2 v2 v2 v2 v2"},
		"paused":       {"v2", []string{"v2"}, Paused, Paused, "v2 v1 v1 v1 v1"},
		"rolling-back": {crash, []string{crash}, RolledBack, RolledBack, "v1 v1 v1 v1 v1"},
		"rolled-back":  {crash, nil, RolledBack, RolledBack, "v1 v1 v1 v1 v1"},
		"taken-back":   {"v1", []string{"v2"}, RolledBack, Stable, "v1 v1 v1 v1 v1"},
		"unconfirmed":  {"v2", nil, Paused, Paused, "v1 v1 v1 v1 v1"},
	} {
		t.Run(name, func(t *testing.T) {
			configMap := stored(t, "format1/"+name)
			record := mustRead(t, configMap)
			if phase := record.Progress("side").Phase; phase != c.phase {
				t.Errorf("it is %s, want %s", phase, c.phase)
			}
			diff := gocmp.Diff(servedByV1(t, configMap), servedByV1(t, mustStore(t, record)))
			if diff != "" {
				t.Errorf("an old replica would serve something else:\n%s", diff)
			}

			w := newWorld(t, deployments(5)...)
			w.record, w.plan, w.texts[0] = asInWorld(t, record), record.Templates["side"].Plan, c.text
			for i, a := range w.apps {
				a.position -= notFirst
				if i < len(c.pods) {
					a.pods[0].revisions[0], a.pods[1].revisions[0], a.pods[0].created, a.pods[1].created = c.pods[i], c.pods[i], w.now, w.now
				}
			}
			w.wake()
			w.run(20 * time.Minute)
			fleet := strings.NewReplacer(":0", "", ":1", "").Replace(w.fleet())
			if got := w.progress(); got.Phase != c.end || fleet != c.fleet {
				t.Errorf("it ends %s (%s) with %s, want %s with %s", got.Phase, got.Reason, w.fleet(), c.end, c.fleet)
			}
		})
	}
}

// asInWorld checks that a record's texts still load as the same revisions, and gives those the IDs that a world knows them by.
func asInWorld(t *testing.T, record *Record) *Record {
	entry := record.Templates["side"]
	for _, revision := range []*Revision{entry.Stable, cmp.Or(entry.Candidate, entry.Stable)} {
		loaded, err := load("side", revision, record.Files)
		if err != nil {
			t.Fatal(err)
		}
		text, _ := record.Files.Text(revision.Text) // It has just loaded.
		_, rest, _ := strings.Cut(string(text), "name: ")
		name, _, _ := strings.Cut(rest, ",")
		if revision.ID != name && revision.ID != loaded.Revision() {
			t.Errorf("the revision %s was %s, and is now %s", name, revision.ID, loaded.Revision())
		}
		revision.ID = name
	}
	return record
}

func TestTheHandoverEndsWhenTheOldReplicasHaveGone(t *testing.T) {
	record := mustRead(t, stored(t, "format1/rolled-back"))
	for _, isUpgraded := range []bool{false, true} {
		configMap := mustStore(t, Decide(record, Fleet{IsUpgraded: isUpgraded}, Settings{}, time.Now()).Record)
		hasBoth := strings.Contains(configMap.Data[recordKey], `"version": 1`) && strings.Contains(configMap.Data[handoverKey], `"version": 2`)
		hasNew := strings.Contains(configMap.Data[recordKey], `"version": 2`) && configMap.Data[handoverKey] == ""
		if hasBoth == isUpgraded || hasNew != isUpgraded {
			t.Errorf("upgraded %t: %v", isUpgraded, configMap.Data)
		}
		record = mustRead(t, configMap)
	}
}
