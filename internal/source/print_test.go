package source_test

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	helmyaml "sigs.k8s.io/yaml"

	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/pkg/templates"
)

func TestHelmReadsBackWhatIsPrinted(t *testing.T) {
	for _, text := range []string{
		"a\nb\n", "\ta\nb\n", "\n\ta\n", "\n\n a\nb\n", " \na\n", "a\n\n\n", "\n", "a\u2028b\n", "a\u0085b\n", "a\rb\n", "<<", "=", "on", "1:30", "2026-01-02",
	} {
		shared := map[string]any{"key": text, "list": []any{text}, "map": map[string]any{text: 1.0}}
		asJSON, err := json.Marshal(shared)
		must(t, err)
		printed, err := source.AsHelmValues([]templates.File{
			{Name: templates.HelpersFile, Text: []byte(text)}, {Name: templates.ValuesFile, Text: asJSON},
		})
		must(t, err)
		var got map[string]any
		if err := helmyaml.Unmarshal(printed, &got); err != nil {
			t.Errorf("%q: %v", text, err)
			continue
		}
		want := map[string]any{"helpers": text, "sharedValues": shared, "templates": map[string]any{}}
		if got["sharedValues"] == string(asJSON) {
			want["sharedValues"] = string(asJSON)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}
