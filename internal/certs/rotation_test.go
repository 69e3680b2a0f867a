package certs

import (
	"crypto/x509"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/injector/injector/internal/testbed/seeded"
)

const (
	testLifetime = 30 * time.Hour
	testOverlap  = time.Hour
)

func epoch() time.Time { return time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC) }

func mustAuthority(t rapid.TB, now time.Time) *authority {
	t.Helper()
	ca, err := newAuthority(now, testLifetime)
	if err != nil {
		t.Fatal(err)
	}
	return ca
}

func TestPlan(t *testing.T) {
	at := func(hours float64) time.Time { return epoch().Add(time.Duration(hours * float64(time.Hour))) }
	first, second := mustAuthority(t, at(0)), mustAuthority(t, at(20))
	retired := []*x509.Certificate{first.cert}
	for name, c := range map[string]struct {
		state       state
		now         float64
		unpublished bool
		want        step
		due         float64
	}{
		"no CA":                     {state: state{}, want: stepCreate},
		"young CA":                  {state: state{current: first}, now: 1, want: stepWait, due: 20},
		"a third of its life left":  {state: state{current: first}, now: 20, want: stepPublish, due: 20},
		"forced":                    {state: state{current: first, forced: true}, now: 1, want: stepPublish, due: 1},
		"next not published":        {state: state{current: first, next: second}, now: 25, unpublished: true, want: stepWait, due: 30},
		"next published":            {state: state{current: first, next: second}, now: 21, want: stepObserve, due: 21},
		"waiting to sign":           {state: state{current: first, next: second, since: at(21)}, now: 21.5, want: stepWait, due: 22},
		"forcing skips no wait":     {state: state{current: first, next: second, since: at(21), forced: true}, now: 21.5, want: stepWait, due: 22},
		"bundle lost while waiting": {state: state{current: first, next: second, since: at(21)}, now: 23, unpublished: true, want: stepRewind, due: 23},
		"waited":                    {state: state{current: first, next: second, since: at(21)}, now: 22, want: stepSign, due: 22},
		"waiting to prune":          {state: state{current: second, previous: retired, since: at(22)}, now: 22.5, want: stepWait, due: 23},
		"waited again":              {state: state{current: second, previous: retired, since: at(22)}, now: 23, want: stepPrune, due: 23},
		"expired with a next CA":    {state: state{current: first, next: second}, now: 31, unpublished: true, want: stepSign, due: 31},
		"everything expired":        {state: state{current: first, next: second}, now: 99, want: stepCreate, due: 99},
	} {
		t.Run(name, func(t *testing.T) {
			got, due := c.state.plan(at(c.now), testOverlap, !c.unpublished)
			if got != c.want || !due.Equal(at(c.due)) {
				t.Errorf("got %s at %s, want %s at %s", got, due, c.want, at(c.due))
			}
		})
	}
}

// Replicas and API servers each act on a view that may be up to one overlap
// old. Whatever is forced or lost, every such view of the signer must be in
// every such view of the bundle.
func TestEveryRecentSignerIsInEveryRecentBundle(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		type view struct {
			state
			replaced time.Time
		}
		now := epoch()
		first := mustAuthority(t, now)
		s := state{current: first}
		var past []view
		change := func(to state) {
			data, err := encodeState(to)
			if err != nil {
				t.Fatal(err)
			}
			past = append(past, view{s, now})
			if s, err = decodeState(data); err != nil {
				t.Fatal(err)
			}
			s.forced = to.forced
		}
		for range 80 {
			switch rapid.IntRange(0, 30).Draw(t, "event") {
			case 29:
				s.forced = true
			case 30:
				change(s.restored(s.trusted(), now))
			}
			step, due := s.plan(now, testOverlap, true)
			if step == stepWait {
				if !due.After(now) {
					t.Fatalf("waits until %s at %s", due, now)
				}
				now = earlier(due, now.Add(time.Duration(rapid.IntRange(20, 600).Draw(t, "minutes"))*time.Minute))
			} else {
				change(s.take(step, now, mustAuthority(t, now)))
			}
			past = slices.DeleteFunc(past, func(v view) bool { return now.Sub(v.replaced) >= testOverlap })
			views := append(slices.Clip(past), view{state: s})
			for _, signer := range views {
				for _, bundle := range views {
					if !signer.current.usable(now) || !slices.ContainsFunc(bundle.trusted(), signer.current.cert.Equal) {
						t.Fatalf("after %s a recent signer is expired or not in a recent bundle", step)
					}
				}
			}
			if len(s.trusted()) > 3 {
				t.Fatalf("the bundle has grown to %d", len(s.trusted()))
			}
		}
		if now.Sub(epoch()) > testLifetime && slices.ContainsFunc(s.trusted(), first.cert.Equal) {
			t.Fatal("the first CA was never pruned")
		}
	})
}
