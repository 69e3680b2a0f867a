package suggest_test

import (
	"testing"

	"github.com/injector/injector/internal/core/suggest"
)

func TestClosest(t *testing.T) {
	known := []string{"image", "command", "priority", "volumeMounts", "logs", "a"}
	for word, want := range map[string]string{
		"imag": "image", "comand": "command", "prioirty": "priority", "VolumeMounts": "volumeMounts",
		"volume_mount": "volumeMounts", "lgos": "logs", "b": "", "": "", "resources": "",
	} {
		if got := suggest.Closest(word, known); got != want {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
	if got := suggest.Hint("imag", known) + suggest.Hint("zzz", known); got != `; did you mean "image"?` {
		t.Errorf("got %s", got)
	}
}
