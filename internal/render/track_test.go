package render

import (
	"strings"
	"testing"
)

func TestTheTemplatesOwnEndsSurviveAFunctionThatChangesTheText(t *testing.T) {
	const cleaned = `{{ regexReplaceAll " " (printf "team=%s,pod=$(OWN)" $x) "" }}`
	engine := mustCompile(t, withNote+"appContainers:\n- env:\n  - name: ATTRS\n    mode: pairs\n    value: "+cleaned)
	for note, want := range map[string]string{
		"a b":         "team=ab,pod=$(OWN)",
		"a $(T)":      "team=a$$(T),pod=$(OWN)",
		"a $":         "team=a$$,pod=$(OWN)",
		" ":           "team=,pod=$(OWN)",
		"a ,tier=top": "",
	} {
		body, err := bodyOf(t.Context(), engine, podWith(note))
		switch {
		case want == "" && (err == nil || !strings.Contains(err.Error(), "would add an item")):
			t.Errorf("%q gives %s, %v, want a refusal", note, body.JSON(), err)
		case want != "" && (err != nil || !strings.Contains(string(body.JSON()), `"`+want+`"`)):
			t.Errorf("%q gives %s, %v, want %s", note, body.JSON(), err, want)
		}
	}
}
