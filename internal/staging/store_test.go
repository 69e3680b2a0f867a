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

// stored returns a record as clusters have it. The files must never change.
func stored(tb testing.TB, name string) *corev1.ConfigMap {
	tb.Helper()
	text, err := os.ReadFile("testdata/" + name + ".yaml")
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

func mustRead(tb testing.TB, configMap *corev1.ConfigMap) *Record {
	tb.Helper()
	record, err := Read(configMap)
	if err != nil {
		tb.Fatal(err)
	}
	return record
}

func mustStore(tb testing.TB, record *Record) *corev1.ConfigMap {
	tb.Helper()
	configMap := new(corev1.ConfigMap)
	err := record.Store(configMap)
	if err != nil {
		tb.Fatal(err)
	}
	return configMap
}

func TestARecordOfFormat2KeepsItsMeaning(t *testing.T) {
	configMap := stored(t, "record-v2")
	record := mustRead(t, configMap)
	run := record.Active().Run
	got := fmt.Sprintln(record.Active().Name(), run.Threshold(), run.Exceptions(), run.Witnessed, record.Progress("proxy").Phase)
	if want := "logs, old 351843720888320 [4242] [logs] rolled-back\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	// A field that is renamed or dropped would be missing here.
	again := mustStore(t, record)
	diff := cmp.Diff(configMap.Data, again.Data) + cmp.Diff(configMap.BinaryData, again.BinaryData)
	if diff != "" {
		t.Error(diff)
	}
}

// A stored threshold means the same workloads only for as long as these hold.
func TestPositionsNeverChange(t *testing.T) {
	order := (&Run{First: []metav1.LabelSelector{{MatchLabels: map[string]string{"env": "staging"}}}}).Order()
	web := templates.Workload{Kind: "Deployment", Name: "web"}
	first := templates.Namespace{Name: "shop", Labels: map[string]string{"env": "staging"}}
	got := []Position{order.Position(first, web), order.Position(templates.Namespace{Name: "shop"}, web), Order{}.Position(first, web), Everything}
	diff := cmp.Diff([]Position{0x84b75d055c99, 1<<48 + 0x84b75d055c99, 1<<48 + 0x84b75d055c99, 1 << 49}, got)
	if diff != "" {
		t.Error(diff)
	}
}

func TestADamagedRecordSaysWhy(t *testing.T) {
	replace := func(old, with string) func(*corev1.ConfigMap) {
		return func(c *corev1.ConfigMap) { c.Data[recordKey] = strings.Replace(c.Data[recordKey], old, with, 1) }
	}
	for want, harm := range map[string]func(*corev1.ConfigMap){
		"unexpected end of JSON":     func(c *corev1.ConfigMap) { delete(c.Data, recordKey) },
		"invalid character":          replace("{", "}"),
		"it has version 3":           replace(`"version": 2`, `"version": 3`),
		"no list of templates":       replace(`"templates"`, `"other"`),
		"has no known phase":         replace(`"progressing"`, `"done"`),
		"progressing without a":      replace(`"run"`, `"other"`),
		"its candidate is in no":     replace(`"changes"`, `"other"`),
		"is in two changes":          replace("\"old\"\n", "\"proxy\"\n"),
		"its candidate has no plan":  replace("\"logs\": {\n   \"plan\"", "\"logs\": {\"other\""),
		"a revision of it has no":    replace(`"text"`, `"other"`),
		".gz is missing or altered":  func(c *corev1.ConfigMap) { c.BinaryData = nil },
		"record is damaged: its fil": swapTexts,
	} {
		configMap := stored(t, "record-v2")
		harm(configMap)
		_, err := Read(configMap)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	_, err := Read(&corev1.ConfigMap{})
	if !errors.Is(err, ErrNoRecord) {
		t.Errorf("the chart's empty ConfigMap gives %v", err)
	}
}

func TestAPlanThatNoTemplateCouldHaveIsDamage(t *testing.T) {
	for name, harm := range map[string]func(*Record){
		"a template's maxFailures": func(r *Record) { r.Templates["logs"].Plan.MaxFailures = -1 },
		"a template's steps":       func(r *Record) { r.Templates["logs"].Plan.Steps[0] = -200 },
		"a run's maxFailures":      func(r *Record) { r.Active().Run.Plan.MaxFailures = -1 },
		"a run's steps":            func(r *Record) { r.Active().Run.Plan.Steps[0] = -200 },
	} {
		record := mustRead(t, stored(t, "record-v2"))
		harm(record)
		_, err := Read(mustStore(t, record))
		if err == nil || !strings.Contains(err.Error(), "plan has a negative") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func swapTexts(c *corev1.ConfigMap) {
	for key := range c.BinaryData {
		c.BinaryData[key] = pack([]byte("another text"))
	}
}

func TestALongRecordIsCompressed(t *testing.T) {
	record := mustRead(t, stored(t, "record-v2"))
	for i := range 15_000 {
		record.Active().Unhealthy.add(fmt.Sprint("shop/deployment/web-", i), "it lacks pods, or is in the middle of an update")
	}
	configMap := mustStore(t, record)
	if !mustRead(t, configMap).Equal(record) {
		t.Error("it has changed")
	}
	// The chart cannot unpack the record.
	diff := cmp.Diff(map[string]string{candidatesKey: "logs, old, proxy, traces"}, configMap.Data)
	if diff != "" {
		t.Error(diff)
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
	got := record.Progress("side")
	if got.Phase != Waiting || got.Busy || got.Reason != reasonNoRoom || record.Templates["side"].Latest().ID != "1" {
		t.Errorf("got %+v", got)
	}
}

// Whatever Read accepts, the controller and the commands work on, and store as a record that Read accepts.
func FuzzRecord(f *testing.F) {
	seed := stored(f, "record-v2")
	f.Add(seed.Data[recordKey])
	f.Add(stored(f, "record-v1").Data[recordKey])
	f.Fuzz(func(t *testing.T, text string) {
		record, err := Read(&corev1.ConfigMap{Data: map[string]string{recordKey: text}, BinaryData: maps.Clone(seed.BinaryData)})
		if err != nil {
			return
		}
		texts := Texts{Templates: map[string]Text{}}
		for name, entry := range record.Templates {
			if entry.Latest() != nil {
				texts.Templates[name] = Text{Revision: entry.Latest(), Plan: entry.Plan}
			}
		}
		Report(record, texts)
		next := Decide(Follow(record, texts), Fleet{Affecting: map[string]bool{"logs": true, "logs, old": true}}, Settings{Parallel: 1}, time.Now()).Record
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
