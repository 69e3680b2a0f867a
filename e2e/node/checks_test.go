//go:build node

package node_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// patience is how long a test waits for anything. It is generous, since only a failing test uses it up.
const patience = 4 * time.Minute

// must ends the test on an error.
func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// same fails the test, and goes on, unless got equals want.
func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// contains returns an error unless the text contains all the parts.
func contains(text string, parts ...string) error {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return fmt.Errorf("no %q in %q", part, text)
		}
	}
	return nil
}

// eventually calls check until it returns nil, and ends the test with its last error if it never does.
func eventually(t *testing.T, what string, check func() error) {
	t.Helper()
	eventuallyEvery(t, 300*time.Millisecond, what, check)
}

// slowPoll is the pause between checks that each start a program.
const slowPoll = 2 * time.Second

func eventuallyEvery(t *testing.T, pause time.Duration, what string, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s: %v", what, err)
		}
		time.Sleep(pause)
	}
}
