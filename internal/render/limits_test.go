package render

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/render/value"
)

// A costlyCall is a text in which a pod's author chooses $a and $b, with choices that would take seconds or gigabytes.
type costlyCall struct{ text, a, b string }

func costlyCalls() map[string]costlyCall {
	many := strings.Repeat
	var distinct strings.Builder
	for i := range 20_000 {
		fmt.Fprint(&distinct, i, ",")
	}
	long := many("a", 120_000)
	return map[string]costlyCall{
		"a long pattern":        {`{{ regexMatch $a $b }}`, many("a?", 50_000) + "b", long},
		"a repeating pattern":   {`{{ regexMatch $a $b }}`, many("[ab]{1000}", 10) + "c", long},
		"Unicode classes":       {`{{ regexMatch $a $b }}`, many(`\pL`, 5000), "a"},
		"a search that rereads": {`{{ len (regexFindAll "a*b|a" $b -1) }}`, "", long},
		"replacing matches":     {`{{ len (regexReplaceAll "a" $a $b) }}`, long, long},
		"replace":               {`{{ len (replace "a" $a $b) }}`, long, long},
		"repeat":                {`{{ len (repeat (len $a) $b) }}`, long, long},
		"join":                  {`{{ len (join $a (splitList "" $b)) }}`, long, long},
		"indent":                {`{{ len (indent (len $a) $b) }}`, long, many("\n", 120_000)},
		"wrapWith":              {`{{ len (wrapWith 1 $a $b) }}`, long, long},
		"printf":                {`{{ len (printf $a $b) }}`, many("%[1]s", 20_000), long},
		"trimAll":               {`{{ len (trimAll $a $b) }}`, many("é", 60_000) + "a", long},
		"uniq":                  {`{{ len (uniq (splitList "," $a)) }}`, distinct.String(), ""},
		"toYaml":                {`{{ len (toYaml (splitList "," $a)) }}`, distinct.String(), ""},
		"toYaml within a text":  {`{{ toYaml (splitList "," $a) }}`, distinct.String(), ""},
		"fromYaml":              {`{{ len (fromYaml $a) }}`, "[" + distinct.String() + "]", ""},
		"semverCompare":         {`{{ semverCompare $a "1.0.0" }}`, many("1 - 2 ", 20_000), ""},
		"until":                 {`{{ len (until (atoi $a)) }}`, "2000000000", ""},
		"a loop in a loop":      {`{{ range splitList "," $a }}{{ range splitList "," $a }}{{ end }}{{ end }}`, distinct.String(), ""},
		"a search in a loop":    {`{{ range splitList "," $a }}{{ if regexMatch "b$" $b }}{{ end }}{{ end }}`, distinct.String(), long},
		"aliases":               {`{{ len (fromYaml $a) }}`, "a: &a [" + many("x,", 999) + "]\nb: &b [" + many("*a,", 999) + "]\nc: [" + many("*b,", 999) + "]", ""},
	}
}

func (c costlyCall) load(t testing.TB) (*Engine, Input) {
	t.Helper()
	body := "{{- $a := .Params.a }}{{ $b := .Params.b -}}\nmetadata:\n  annotations:\n    a: x" + c.text
	in := podWith("")
	in.Params, in.FreeParams = map[string]any{"a": c.a, "b": c.b}, []string{"a", "b"}
	return mustCompile(t, body), in
}

func faultOf(err error) value.Fault {
	if fault, isOurs := errors.AsType[*value.Error](err); isOurs {
		return fault.Fault
	}
	return -1
}

func TestCostlyCallsAreRefusedByALimit(t *testing.T) {
	for name, c := range costlyCalls() {
		template, in := c.load(t)
		if _, err := bodyOf(t.Context(), template, in); faultOf(err) != value.FaultLimit || !strings.Contains(err.Error(), "limit of") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func BenchmarkCostlyCalls(b *testing.B) {
	for name, c := range costlyCalls() {
		b.Run(name, func(b *testing.B) {
			template, in := c.load(b)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := bodyOf(b.Context(), template, in); err == nil {
					b.Fatal("it was not refused")
				}
			}
		})
	}
}

func TestALongTextWithAnOrdinaryPatternIsSearched(t *testing.T) {
	template, in := costlyCall{`{{ regexReplaceAll "[^a-z]+" $a "-" | len }}`, strings.Repeat("ab, ", 30_000), ""}.load(t)
	got, err := bodyOf(t.Context(), template, in)
	if printed := got.Get("metadata", "annotations", "a").Str(); printed != "x90000" {
		t.Errorf("got %q, %v", printed, err)
	}
}

func TestAParameterForEachContainerCountsEachTime(t *testing.T) {
	template := mustCompile(t, "appContainers:\n{{- range .Pod.spec.containers }}\n- {names: [{{ .name }}], env: [{name: P, value: {{ $.Params.p }} }]}\n{{- end }}")
	pod, err := jsontree.Parse([]byte(`{"spec":{"containers":[`+strings.Repeat(`{"name":"c"},`, 799)+`{"name":"c"}]}}`), nil)
	if err != nil {
		t.Fatal(err)
	}
	_, err = bodyOf(t.Context(), template, Input{Data: Data{Object: pod}, Params: map[string]any{"p": strings.Repeat("x", 120_000)}})
	if faultOf(err) != value.FaultLimit || !strings.Contains(err.Error(), "1 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyAGrowingRenderAsksForRoom(t *testing.T) {
	template := mustCompile(t, `metadata: {annotations: {a: {{ .Pod.metadata.annotations.note }} }}`)
	render := func(note string, granted bool) (asked int, err error) {
		in := podWith(note)
		in.Reserve = func(bytes int) bool {
			asked += bytes
			return granted
		}
		_, err = bodyOf(t.Context(), template, in)
		return asked, err
	}
	if asked, err := render("short", false); asked != 0 || err != nil {
		t.Errorf("a usual render asks for %d: %v", asked, err)
	}
	long := strings.Repeat("x", 100_000)
	if asked, err := render(long, true); asked < len(long) || err != nil {
		t.Errorf("a large render asks for %d: %v", asked, err)
	}
	if _, err := render(long, false); faultOf(err) != value.FaultNoRoom {
		t.Errorf("with no room: %v", err)
	}
}

func TestTheDeadlineStopsARenderThatIsUnderWay(t *testing.T) {
	template, in := costlyCall{`{{ range 200 }}{{ $x := upper $a }}{{ end }}`, strings.Repeat("a", 100_000), ""}.load(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	in.Reserve = func(int) bool {
		cancel()
		return true
	}
	if _, err := bodyOf(ctx, template, in); faultOf(err) != value.FaultDeadline {
		t.Errorf("got %v", err)
	}
}

// BenchmarkTracking is for the most pieces of a pod's text that a request can have.
func BenchmarkTracking(b *testing.B) {
	engine := mustCompile(b, sidecar(`args: {{ splitList "," $x | join ";" | printf "$(OWN);%s" | splitList ";" | toJson }}`))
	in := podWith(strings.Repeat("$,", 30_000))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := bodyOf(b.Context(), engine, in); err != nil {
			b.Fatal(err)
		}
	}
}
