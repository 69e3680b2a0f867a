package annotation

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

const annotationKey = "sidecar.injector/status"

func readText(tb testing.TB, text string) (*Status, bool) {
	tb.Helper()
	object, err := jsontree.ParseAll(`{"metadata":{"annotations":{}}}`)
	if err != nil {
		tb.Fatal(err)
	}
	object.Get("metadata", "annotations").Set(annotationKey, jsontree.String(text))
	return Read(object, annotationKey)
}

func sameEntries(t *testing.T, want, got *Status) {
	t.Helper()
	sameRow := cmp.Comparer(func(a, b *podspec.Field) bool { return a == b })
	diff := cmp.Diff(want.All(), got.All(), sameRow, cmpopts.IgnoreUnexported(Entry{}, Group{}), cmpopts.EquateEmpty())
	if diff != "" {
		t.Errorf("entries (-want +got):\n%s", diff)
	}
}

// everyKindOfItem returns a status with all that the format can say.
func everyKindOfItem() *Status {
	pod, container := podspec.PodFields().Named, podspec.ContainerFields().Named
	logs := &Entry{Name: "logs", Hash: "9f2c41d07a3be655", Edits: "0c6f1e2a77b3", Reads: "77b3"}
	logs.Add("", []*Item{
		{Field: pod("spec.initContainers"), Key: "shipper"},
		{Field: pod("spec"), Key: "hostname", Replaced: "624b"},
		{Field: pod("spec.hostAliases"), Key: "192.0.2.1", Digest: "81c0"},
		{Field: pod("spec.hostAliases"), Key: "192.0.2.1", Digest: "0a0b"},
	}, []EmptyValue{{Path: "spec.initContainers", JSON: "[]"}, {Path: "spec.dnsPolicy", JSON: `"ClusterFirst"`}})
	shared := []*Item{
		{Field: container("env"), Key: "é\"\n", Digest: "81c0"},
		{Field: container("env"), Key: "OPTS", Text: Span{At: 6, Length: 7, Sum: 0xfd1f03c2, Over: OverValue}},
		{Field: podspec.ContainerFields().Root, Key: "workingDir"},
	}
	logs.Add("web", shared, nil)
	logs.Add("worker", shared, nil)
	logs.Add("#1", shared, []EmptyValue{{Path: "env", JSON: "[]"}})
	mirror := &Entry{Name: "mirror"}
	mirror.Add("web", []*Item{
		{Field: container("imageRewrite"), Key: "image", Text: Span{Length: 12, Sum: 1, Was: "docker.io/"}},
		{Field: container("wrapCommand"), Key: "command", Text: Span{At: 1, Length: 2}},
	}, nil)
	return &Status{Entries: []*Entry{logs, mirror}}
}

func TestReadGivesBackWhatWasEncoded(t *testing.T) {
	want := everyKindOfItem()
	got, _ := readText(t, want.Encode())
	sameEntries(t, want, got)
	logs := got.Entry("logs")
	if logs.In("web") != logs.In("worker") || logs.In("web") == logs.In("#1") {
		t.Errorf("containers share a group only if they have the same edits: %s", want.Encode())
	}
}

func TestReadPassesOver(t *testing.T) {
	const plain = `{"v":1,"templates":[{"name":"a","added":{"spec":["hostname"],"apps":[{"in":["web"],"env":["A"]}]}}]}`
	for name, text := range map[string]string{
		"unknown keys at every level": `{"v":1,"new":{},"templates":[{"name":"a","new":1,"added":{"spec":["hostname"],"spec.new":["x"],` +
			`"apps":[{"in":["web"],"env":[{"key":"B","new":true},"A"],"new":["x"],"env.new":["y"]}]}}]}`,
		"more than a template can add": `{"v":1,"templates":[{"name":"a","added":{"spec":["containers","hostname"],"metadata":["name"],` +
			`"was":{"spec.hostNetwork":true},"apps":[{"in":["web"],"env":["A"],"fields":["name","env"]}]}}]}`,
		"repeats": `{"v":1,"templates":[{"name":"a","added":{"spec":["hostname"],"apps":[{"in":["web","web",""],"env":["A"]}]}},{"name":"a"}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			got, unreadable := readText(t, text)
			if unreadable {
				t.Fatal("it is unreadable")
			}
			if got.Encode() != plain {
				t.Errorf("got  %s\nwant %s", got.Encode(), plain)
			}
		})
	}
}

func TestReadReportsWhatIsNoStatus(t *testing.T) {
	for _, text := range []string{"", "injected", "null", "[]", `{"v":1}`, `{"v":2,"templates":[]}`, `{"v":1,"templates":{}}`, `{"v":1,"templates":[]`} {
		got, unreadable := readText(t, text)
		if got != nil || !unreadable {
			t.Errorf("%q gives %v, and unreadable is %v", text, got, unreadable)
		}
	}
}

// FuzzRead checks that whatever is read can be written and read again, as a second call does with an older entry.
func FuzzRead(f *testing.F) {
	f.Add(everyKindOfItem().Encode())
	f.Add(`{"v":1,"templates":[{"added":{"was":{"":null},"apps":[{"env":[{"key":"A","at":-1,"length":99},7],"env.digests":[1,"a"]}]}},3]}`)
	f.Fuzz(func(t *testing.T, text string) {
		first, unreadable := readText(t, text)
		if unreadable != (first == nil) {
			t.Fatalf("the status is %v, and unreadable is %v", first, unreadable)
		}
		if unreadable {
			return
		}
		second, unreadable := readText(t, first.Encode())
		if unreadable {
			t.Fatalf("%s is unreadable", first.Encode())
		}
		sameEntries(t, first, second)
	})
}
