package value

import (
	"encoding/json"
	"testing"
	"text/template"
)

func TestAValueKeepsItsSpellingAndMeansWhatItDoesInHelm(t *testing.T) {
	for _, c := range []struct {
		written, kind, json string
		isTrue              bool
	}{
		{"No", "a boolean", `"No"`, false},
		{"OFF", "a boolean", `"OFF"`, false},
		{"n", "a boolean", `"n"`, false},
		{"no", "a boolean", "false", false},
		{"Yes", "a boolean", `"Yes"`, true},
		{"nO", "text", `"nO"`, true},
		{"0.0", "a number", "0.0", false},
		{"00", "a number", "0", false},
		{"1.10", "a number", "1.10", true},
		{"0644", "a number", "420", true},
	} {
		got := plain(c.written)
		printed, _ := Text(got)
		isTrue, _ := template.IsTrue(got)
		encoded, _ := json.Marshal(got)
		if printed != c.written || isTrue != c.isTrue || Describe(got) != c.kind || string(encoded) != c.json {
			t.Errorf("%s is %s, prints as %s, is %t and has the JSON %s", c.written, Describe(got), printed, isTrue, encoded)
		}
	}
}
