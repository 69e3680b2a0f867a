package message_test

import (
	"testing"

	"github.com/injector/injector/internal/message"
)

func TestClosest(t *testing.T) {
	known := []string{"image", "command", "priority", "volumeMounts", "logs", "a"}
	for word, want := range map[string]string{
		"imag": "image", "comand": "command", "prioirty": "priority", "VolumeMounts": "volumeMounts",
		"volume_mount": "volumeMounts", "lgos": "logs", "b": "", "": "", "resources": "",
	} {
		if got := message.Closest(word, known); got != want {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
	if got := message.DidYouMean("imag", known) + message.DidYouMean("zzz", known); got != `; did you mean "image"?` {
		t.Errorf("got %s", got)
	}
}
