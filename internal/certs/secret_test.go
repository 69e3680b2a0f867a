package certs

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

// fixture returns the data of a Secret that format 1 wrote in mid-rotation.
func fixture(tb testing.TB) map[string][]byte {
	tb.Helper()
	archive, err := txtar.ParseFile("testdata/format-1.txtar")
	if err != nil {
		tb.Fatal(err)
	}
	data := map[string][]byte{}
	for _, file := range archive.Files {
		data[file.Name] = file.Data
	}
	for _, key := range []string{"format", "since"} {
		data[key] = []byte(strings.TrimSpace(string(data[key])))
	}
	return data
}

func TestFormatOneIsReadAndWrittenUnchanged(t *testing.T) {
	want := fixture(t)
	s, err := decodeState(want)
	if err != nil {
		t.Fatal(err)
	}
	if !s.since.Equal(epoch()) || len(s.trusted()) != 3 {
		t.Errorf("since %s with %d certificates", s.since, len(s.trusted()))
	}
	got, err := encodeState(s)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestASecretOfTheFirstReleaseStillSigns(t *testing.T) {
	text, err := os.ReadFile("testdata/format-1-secret.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var secret corev1.Secret
	if err := yaml.UnmarshalStrict(text, &secret); err != nil {
		t.Fatal(err)
	}
	s, err := decodeState(secret.Data)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := s.current.issue("injector.injector.svc"); err != nil {
		t.Error(err)
	}
	written, err := encodeState(s)
	if diff := cmp.Diff(secret.Data, written); err != nil || diff != "" {
		t.Errorf("written again, it gives %v (-stored +written):\n%s", err, diff)
	}
}

func TestOnlyOurOwnSecretMayBeOverwritten(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(map[string][]byte)
		lost bool
		want string
	}{
		"empty":           {func(d map[string][]byte) { clear(d) }, true, "missing or damaged"},
		"no format":       {func(d map[string][]byte) { delete(d, "format") }, true, "missing or damaged"},
		"no key":          {func(d map[string][]byte) { delete(d, "current.key") }, true, "current.crt"},
		"mismatched key":  {func(d map[string][]byte) { d["next.key"] = d["current.key"] }, true, "next.crt"},
		"bad time":        {func(d map[string][]byte) { d["since"] = []byte("soon") }, true, "since"},
		"newer format":    {func(d map[string][]byte) { d["format"] = []byte("2") }, false, `format "2"`},
		"somebody else's": {func(d map[string][]byte) { clear(d); d["password"] = nil }, false, "other data"},
	} {
		t.Run(name, func(t *testing.T) {
			data := fixture(t)
			c.edit(data)
			_, err := decodeState(data)
			if err == nil || errors.Is(err, errLost) != c.lost || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q with lost=%t", err, c.want, c.lost)
			}
		})
	}
}
