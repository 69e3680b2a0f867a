package main

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestProgressShowsOnlyAfterAWhileAndLeavesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var terminal strings.Builder
		p := &progress{terminal: &terminal, start: time.Now()}
		// lineAfter returns what the terminal shows after some more time.
		lineAfter := func(wait time.Duration) string {
			time.Sleep(wait)
			synctest.Wait()
			p.mu.Lock()
			defer p.mu.Unlock()
			lines := strings.Split(terminal.String(), eraseLine)
			return lines[len(lines)-1]
		}
		p.showf("%d pods...", 1)
		got := []string{lineAfter(time.Second)}
		p.showf("%d pods...", 2)
		got = append(got, lineAfter(time.Second), lineAfter(time.Minute))
		p.clear()
		got = append(got, lineAfter(time.Second))
		if text, want := strings.Join(got, "|"), "|2 pods... 2s|2 pods... 1m2s|"; text != want {
			t.Errorf("got %q, want %q", text, want)
		}
	})
}
