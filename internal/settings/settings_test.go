package settings

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
)

func holding(text string) *corev1.ConfigMap {
	return &corev1.ConfigMap{Data: map[string]string{Key: text}}
}

func TestDocumentedSettingsAreReadAndWritten(t *testing.T) {
	page, err := os.ReadFile("../../docs/server.md")
	if err != nil {
		t.Fatal(err)
	}
	want := Settings{
		Format: 1, Version: "0.1.0", Prefix: "sidecar.injector", Label: "sidecar-injection",
		ExcludeNamespaces: []string{"kube-system", "kube-node-lease", "injector"},
		AllowedImages:     []string{"registry.example.com"}, AllowedImagesMode: "deny",
		Service: "injector", CASecret: "injector-ca",
	}
	documented := regexp.MustCompile("(?s)```json\n(.*?)```").FindStringSubmatch(string(page))[1]
	written, err := want.Text()
	if err != nil {
		t.Fatal(err)
	}
	later := strings.Replace(documented, "{", `{"addedLater": true,`, 1)
	for _, text := range []string{documented, written, later} {
		got, err := Read(holding(text))
		if diff := cmp.Diff(&want, got); err != nil || diff != "" {
			t.Errorf("%s gives %v (-want +got):\n%s", text, err, diff)
		}
	}
}

// The fixture is what version 0.1.0 published.
func TestFormatOneIsReadWhole(t *testing.T) {
	stored, err := os.ReadFile("testdata/format-1.json")
	if err != nil {
		t.Fatal(err)
	}
	read, err := Read(holding(string(stored)))
	if err != nil {
		t.Fatal(err)
	}
	written, err := read.Text()
	if diff := cmp.Diff(string(stored), written); err != nil || diff != "" {
		t.Errorf("written again, it gives %v (-stored +written):\n%s", err, diff)
	}
}

func TestWhatCannotBeReadIsNotTakenForDefaults(t *testing.T) {
	if got, err := Read(new(corev1.ConfigMap)); got != nil || err != nil {
		t.Errorf("an empty ConfigMap gives %v, %v", got, err)
	}
	for text, want := range map[string]string{"{": "damaged", "{}": "format 0", `{"format": 2}`: "format 2"} {
		if _, err := Read(holding(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want an error with %q", text, err, want)
		}
	}
}
