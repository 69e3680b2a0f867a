package podspec_test

import (
	"testing"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

func TestEqualAndCovers(t *testing.T) {
	container := podspec.PodType().At("spec", "containers", "")
	for _, c := range []struct {
		have, want    string
		equal, covers bool
	}{
		{`{"name":"a","image":"b"}`, `{"image":"b","name":"\u0061"}`, true, true},
		{`{"tty":false,"args":[],"resources":{},"workingDir":"","env":null}`, `{}`, true, true},
		{`{"resources":{"limits":{"cpu":"500m","memory":"1Gi"}}}`, `{"resources":{"limits":{"cpu":0.5,"memory":"1073741824"}}}`, true, true},
		{`{"ports":[{"containerPort":80,"protocol":"TCP"}]}`, `{"ports":[{"containerPort":80}]}`, true, true},
		{`{"securityContext":{"runAsUser":0}}`, `{"securityContext":{}}`, false, true},
		{`{"securityContext":{}}`, `{"securityContext":{"runAsUser":0}}`, false, false},
		{`{"securityContext":{"runAsUser":9007199254740993}}`, `{"securityContext":{"runAsUser":9007199254740992}}`, false, false},
		{`{"args":["a",""]}`, `{"args":["a"]}`, false, true},
		{`{"newer":1}`, `{}`, false, true},
	} {
		have, _ := jsontree.ParseAll(c.have)
		want, _ := jsontree.ParseAll(c.want)
		if equal, covers := container.Equal(have, want), container.Covers(have, want); equal != c.equal || covers != c.covers {
			t.Errorf("%s and %s: equal %t, covers %t", c.have, c.want, equal, covers)
		}
	}
}

func TestSameImage(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"example.com/a/b:1", "mirror.example.org:5000/a/b:1"}: true,
		{"nginx", "mirror.example.org/library/nginx:latest"}:   true,
		{"example.com/a/b:1", "example.com/a/b:2"}:             false,
		{"example.com/a/b:1", "example.com/c/a/b:1"}:           false,
		{"NOT VALID", "NOR THIS"}:                              false,
	} {
		if got := podspec.SameImage(pair[0], pair[1]); got != want {
			t.Errorf("%q: got %t", pair, got)
		}
	}
}
