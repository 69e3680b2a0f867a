package lint

import (
	"context"
	"slices"
	"testing"

	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

func TestWhatNeedsAnImageWarnsWhereNoneIsRead(t *testing.T) {
	const extends = "template: 'appContainers: [{env: [{name: OPTS, value: -a, mode: append}]}]'"
	for _, c := range []struct {
		text, rule string
		// offline means that injector lint warns too, though it does not know the installation.
		offline bool
	}{
		{extends, "hidden-variable", false},
		{extends + "\nlint: {accept: [hidden-variable]}", "", false},
		{`template: 'appContainers: [{env: [{name: PATH, value: /a, mode: append, separator: ":"}]}]'`, "hidden-variable", true},
		{"template: 'appContainers: [{wrapCommand: [/env]}]'", "unknown-entrypoint", true},
		{"template: 'appContainers: [{env: [{name: TZ, value: UTC}]}]'", "", false},
	} {
		set, err := templates.Load([]templates.File{{Name: "t.yaml", Text: []byte(c.text)}})
		if err != nil {
			t.Fatal(err)
		}
		check := func(where string, findings []Finding, warns bool) {
			others := slices.ContainsFunc(findings, func(f Finding) bool { return f.Rule != c.rule })
			if others || (len(findings) > 0) != warns {
				t.Errorf("%s, %s: %v", c.text, where, findings)
			}
		}
		check("with no registry", ForServer(t.Context(), set, false), c.rule != "")
		check("with a registry", ForServer(t.Context(), set, true), false)
		check("offline", Set(t.Context(), set), c.offline)
	}
}

// Set is what injector lint does with no manifest.
func Set(ctx context.Context, set *templates.Set) []Finding {
	return Check(ctx, inject.Cluster{Injector: inject.Injector{Templates: set}}, nil)
}
