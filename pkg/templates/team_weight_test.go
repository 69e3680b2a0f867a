package templates_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/injector/injector/pkg/templates"
)

func liveHeap() int {
	runtime.GC()
	runtime.GC() // The second empties the pools.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// Each case is a way to make much memory of little text.
func TestATeamsTemplatesHoldNoMoreThanTheirWeight(t *testing.T) {
	repeat := strings.Repeat
	body := func(text string) string { return "template: |\n  " + text + "\n" }
	for name, c := range map[string]struct{ template, helpers string }{
		"actions":               {template: body("#" + repeat("{{1}}a", 300))},
		"arguments":             {template: body("#{{list" + repeat(" 1", 1000) + "|len}}")},
		"names":                 {template: body("#{{if false}}{{.Pod.status" + repeat(".a", 1000) + "}}{{end}}")},
		"helpers":               {template: body(`#{{include "h" .}}`), helpers: `{{define "h"}}` + repeat("{{1}}a", 1000) + "{{end}}"},
		"defines":               {template: teamLabel, helpers: numbered(`{{define "%d"}}{{end}}`, 500)},
		"a loop":                {template: body("spec: {containers: [{name: a, image: a, args: [{{range 1000}}a,{{end}}]}]}")},
		"aliases":               {template: "values: {a: &a [" + repeat("a: 1,", 20) + "], b: [" + repeat("*a,", 50) + "]}\n" + teamLabel},
		"a parameter's pattern": {template: "params: {a: {pattern: '\\pL{200}', default: " + repeat("a", 200) + "}}\n" + teamLabel},
		"functions' patterns":   {template: body("#" + repeat(`{{regexMatch "^\\pL{100}$" ""}}`, 2))},
	} {
		texts := map[string]string{"_helpers.tpl": c.helpers}
		for i := range templates.MaxTeamTemplates {
			texts[fmt.Sprintf("t%d.yaml", i)] = c.template
		}
		files := teamFiles(texts)
		use := func() *templates.Set {
			set, _ := templates.LoadTeam(files)
			for _, template := range set.All() {
				if _, err := template.Render(t.Context(), templates.Input{}); err != nil {
					t.Fatalf("%s: %v", name, err)
				}
			}
			return set
		}
		use() // What is made once for the process is not the team's.
		before := liveHeap()
		set := use()
		if held := liveHeap() - before; held > set.Weight() {
			t.Errorf("%s: the set holds %d bytes, and its weight is %d", name, held, set.Weight())
		}
	}
}

// A pod waits while its team's files load, and loading cannot be stopped. Each case has n things that could each be held against n others.
func TestLoadingTakesWorkInProportionToTheText(t *testing.T) {
	repeat := strings.Repeat
	body := func(text string) string { return "template: |\n  #" + text + "\n" }
	for name, textOf := range map[string]func(n int) string{
		"keys that are read": func(n int) string { return body("{{or" + numbered(" .k%d", n) + "}}") },
		"a long index":       func(n int) string { return body("{{index .Values" + repeat(` "k"`, n) + "}}") },
		"comparisons":        func(n int) string { return body("{{eq" + repeat(` .k ""`, n) + "}}") },
		"unknown helpers":    func(n int) string { return body(numbered(`{{define "a%04d"}}{{end}}{{template "b%04[1]d"}}`, n)) },
		"stray values": func(n int) string {
			return "values: {" + numbered("a%04d: 1, ", n) + "}\n" + teamLabel + "---\nvalues: {" + numbered("b%04d: 1, ", n) + "}\n"
		},
	} {
		allocated := func(n int) uint64 {
			files := teamFiles(map[string]string{"a.yaml": textOf(n)})
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, _ = templates.LoadTeam(files) // A text with faults must be as cheap.
			runtime.ReadMemStats(&after)
			return after.TotalAlloc - before.TotalAlloc
		}
		allocated(1) // What is made once for the process does not count.
		if small, large := allocated(300), allocated(1200); large > 6*small {
			t.Errorf("%s: four times the text allocates %d bytes against %d", name, large, small)
		}
	}
}
