package staging

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/injector/injector/pkg/templates"
)

// storedV1 returns a record as clusters have it. The file must never change.
func storedV1(tb testing.TB) *corev1.ConfigMap {
	tb.Helper()
	text, err := os.ReadFile("testdata/record-v1.yaml")
	if err != nil {
		tb.Fatal(err)
	}
	configMap := new(corev1.ConfigMap)
	err = yaml.UnmarshalStrict(text, configMap)
	if err != nil {
		tb.Fatal(err)
	}
	return configMap
}

func TestARecordOfVersion1KeepsItsMeaning(t *testing.T) {
	stored := storedV1(t)
	record, err := Read(stored)
	if err != nil {
		t.Fatal(err)
	}
	name, active := record.Active()
	candidate, err := record.Files.Text(active.Candidate.Text)
	if err != nil {
		t.Fatal(err)
	}
	flight := active.Change.InFlight[0]
	got := fmt.Sprintln(name, active.Phase, active.Percent(), active.Change.Threshold(), active.Plan.Soak.Duration, flight.Workload, flight.Purpose, flight.Deadline)
	want := "logs progressing 25 351843720888320 10m0s shop/deployment/web candidate 2026-03-02 09:30:05 +0000 UTC\n"
	if got != want || !strings.Contains(string(candidate), "shipper:4") {
		t.Errorf("got %s with the candidate\n%s", got, candidate)
	}

	// A field that is renamed or dropped would be missing here.
	again := new(corev1.ConfigMap)
	err = record.Store(again)
	if err != nil {
		t.Fatal(err)
	}
	diff := cmp.Diff(stored.Data, again.Data) + cmp.Diff(stored.BinaryData, again.BinaryData)
	if diff != "" {
		t.Error(diff)
	}
}

// A stored threshold means the same workloads only for as long as these hold.
func TestPositionsOfVersion1(t *testing.T) {
	order := Plan{First: &metav1.LabelSelector{MatchLabels: map[string]string{"env": "staging"}}}.Order()
	web := templates.Workload{Kind: "Deployment", Name: "web"}
	first := templates.Namespace{Name: "shop", Labels: map[string]string{"env": "staging"}}
	got := []Position{order.Position(first, web), order.Position(templates.Namespace{Name: "shop"}, web), Plan{}.Order().Position(first, web), Everything}
	diff := cmp.Diff([]Position{0x84b75d055c99, 1<<48 + 0x84b75d055c99, 1<<48 + 0x84b75d055c99, 1 << 49}, got)
	if diff != "" {
		t.Error(diff)
	}
}

func TestADamagedRecordSaysWhy(t *testing.T) {
	replace := func(old, with string) func(*corev1.ConfigMap) {
		return func(c *corev1.ConfigMap) { c.Data[plainKey] = strings.Replace(c.Data[plainKey], old, with, 1) }
	}
	for want, harm := range map[string]func(*corev1.ConfigMap){
		"unexpected end of JSON":     func(c *corev1.ConfigMap) { c.Data = nil },
		"invalid character":          replace("{", "}"),
		"it has version 2":           replace(`"version": 1`, `"version": 2`),
		"no list of templates":       replace(`"templates"`, `"other"`),
		"has no known phase":         replace(`"progressing"`, `"done"`),
		"progressing without a":      replace(`"change"`, `"other"`),
		"its change has no":          replace(`"candidate": {`, `"other": {`),
		"its candidate has no plan":  replace(`"plan"`, `"other"`),
		"a revision of it has no":    replace(`"text"`, `"other"`),
		".gz is missing or altered":  func(c *corev1.ConfigMap) { c.BinaryData = nil },
		"record is damaged: its fil": swapTexts,
	} {
		stored := storedV1(t)
		harm(stored)
		_, err := Read(stored)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	_, err := Read(&corev1.ConfigMap{})
	if !errors.Is(err, ErrNoRecord) {
		t.Errorf("the chart's empty ConfigMap gives %v", err)
	}
}

func swapTexts(c *corev1.ConfigMap) {
	for key := range c.BinaryData {
		c.BinaryData[key] = pack([]byte("another text"))
	}
}

func TestALongRecordIsCompressed(t *testing.T) {
	record, err := Read(storedV1(t))
	if err != nil {
		t.Fatal(err)
	}
	for i := range 15_000 {
		record.Templates["logs"].Unhealthy.add(fmt.Sprint("shop/deployment/web-", i), "it lacks pods, or is in the middle of an update")
	}
	stored := new(corev1.ConfigMap)
	err = record.Store(stored)
	if err != nil {
		t.Fatal(err)
	}
	again, err := Read(stored)
	if err != nil || !again.Equal(record) || len(stored.Data) > 0 {
		t.Errorf("got %v, and %d plain keys", err, len(stored.Data))
	}
}

func TestAnEditWithoutRoomWaitsAndSaysWhy(t *testing.T) {
	plan := &Plan{Steps: []int{100}}
	noise := rand.NewChaCha8([32]byte{})
	large := func(id string) Texts {
		text := make([]byte, maxFiles*2/3)
		_, _ = noise.Read(text) // It cannot fail.
		files := Files{}
		return Texts{Files: files, Templates: map[string]Text{"side": {Revision: &Revision{ID: id, Text: files.Add(text)}, Plan: plan}}}
	}
	record := Decide(Follow(nil, large("1")), Fleet{}, Settings{}, time.Now()).Record
	record = Decide(Follow(record, large("2")), Fleet{}, Settings{}, time.Now()).Record
	entry := record.Templates["side"]
	if entry.Phase != Waiting || entry.Reason != reasonTooLarge || entry.Latest().ID != "1" {
		t.Errorf("got %+v", entry)
	}
}

// Whatever Read accepts, the controller and the commands work on, and store as a record that Read accepts.
func FuzzRecord(f *testing.F) {
	stored := storedV1(f)
	f.Add(stored.Data[plainKey])
	f.Fuzz(func(t *testing.T, text string) {
		record, err := Read(&corev1.ConfigMap{Data: map[string]string{plainKey: text}, BinaryData: maps.Clone(stored.BinaryData)})
		if err != nil {
			return
		}
		texts := Texts{Templates: map[string]Text{}}
		for name, entry := range record.Templates {
			texts.Templates[name] = Text{Revision: entry.Latest(), Plan: entry.Plan}
		}
		Report(record, texts)
		next := Decide(Follow(record, texts), Fleet{Affecting: map[string]bool{"logs": true}}, Settings{Parallel: 1}, time.Now()).Record
		again := new(corev1.ConfigMap)
		err = next.Store(again)
		if err == nil {
			_, err = Read(again)
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}
