package templates

import (
	"slices"
	"strings"
	"testing"
)

func TestZeroValues(t *testing.T) {
	var template Template
	if _, err := template.Render(t.Context(), Input{}); err == nil || !strings.Contains(err.Error(), "get one from Load") {
		t.Errorf("rendering gives %v", err)
	}
	pod := &Subject{Kind: "Pod", Operation: "CREATE", OS: "linux"}
	if template.Mismatch(pod) != "kinds" || template.ReadsObject() || template.Revision() != "" {
		t.Error("a template with no text matches, reads or has a revision")
	}
	if len(template.Trial().Uses())+len(template.Trial().Samples(t.Context()))+len(template.Trial().Findings(t.Context())) > 0 {
		t.Error("a template with no text has uses, samples or findings")
	}
	for _, set := range []*Set{nil, {}} {
		if set.Get("a") != nil || len(set.All()) > 0 || set.Covers("", "Pod", "CREATE") || set.ReadsServiceAccount() {
			t.Errorf("%v is not empty", set)
		}
	}
	rendered, err := mustLoad(t, "", "metadata: {labels: {a: {{ .ServiceAccount.name }}{{ len .Pod.metadata.labels }} }}").Render(t.Context(), Input{})
	if got := rendered.Body.Get("metadata", "labels", "a").Str(); got != "default0" {
		t.Errorf("an empty input gives %q, %v", got, err)
	}
}

func TestOnlyAnAccountsLabelsAndAnnotationsNeedALookUp(t *testing.T) {
	for text, want := range map[string]bool{
		".ServiceAccount.name":                    false,
		".Namespace.annotations.a":                false,
		".ServiceAccount.labels.a":                true,
		`index .ServiceAccount.annotations "a/b"`: true,
		".ServiceAccount":                         true,
		".":                                       true,
	} {
		if got := NewSet(mustLoad(t, "", "{{ if "+text+" }}{{ end }}")).ReadsServiceAccount(); got != want {
			t.Errorf("%s: got %t", text, got)
		}
	}
}

func TestReadsCoversWhatTheTemplateReadsAndNoMore(t *testing.T) {
	template := mustLoad(t, "", `metadata: {annotations: {a: '{{ .Namespace.labels.team | default "" }}{{ .ServiceAccount.annotations.role | default "" }}'}}`)
	reads := func(team, role, other string) string {
		in := podWith(other)
		in.Namespace.Labels = map[string]string{"team": team, "other": other}
		in.ServiceAccount = ServiceAccount{Name: "web", Annotations: map[string]string{"role": role, "other": other}}
		rendered, err := template.Render(t.Context(), in)
		if got := rendered.Body.Get("metadata", "annotations", "a").Str(); got != team+role {
			t.Fatalf("got %q, %v", got, err)
		}
		return rendered.Reads
	}
	// Running pods hold this digest, so its value must not change.
	const want = "a110a964cb76"
	if got := reads("a", "b", "x"); got != want || reads("a", "b", "y") != want {
		t.Errorf("got %s, or a value that is not read changes it", got)
	}
	if slices.Contains([]string{reads("c", "b", "x"), reads("a", "c", "x"), reads("ab", "", "x")}, want) {
		t.Error("a value that is read leaves the digest")
	}
	if rendered, _ := mustLoad(t, "", "spec: {hostname: {{ .Namespace.name }} }").Render(t.Context(), podWith("")); rendered.Reads != "" {
		t.Errorf("with nothing read it is %s", rendered.Reads)
	}
}

func TestARevisionCoversOnlyWhatCanChangeAPod(t *testing.T) {
	revision := func(old, replacement string) string {
		files := withBody("params: {p: {default: one}}\nrollout: {soak: 1m}\n", "metadata: {labels: {a: v{{ .Values.version }} }}")
		for i := range files {
			files[i].Text = []byte(strings.Replace(string(files[i].Text), old, replacement, 1))
		}
		set, err := Load(files)
		if err != nil {
			t.Fatal(err)
		}
		return set.Get("t").Revision()
	}
	for _, c := range []struct {
		old, replacement string
		changes          bool
	}{
		{"million: 1000000", "million: 1", false},
		{"soak: 1m", "soak: 2m", false},
		{"version: 1.10", "version: 1.1", true},
		{"default: one", "default: two", true},
		{"b: fixed", "b: other", true},
		{"a: v", "b: v", true},
	} {
		if got := revision(c.old, c.replacement) != revision("", ""); got != c.changes {
			t.Errorf("%s changes it: %t", c.replacement, got)
		}
	}
}
