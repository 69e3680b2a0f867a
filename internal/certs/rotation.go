package certs

import (
	"crypto/x509"
	"slices"
	"time"
)

// A state is what the Secret holds. Replicas sign with current, and publish
// current, next and previous.
type state struct {
	current, next *authority
	previous      []*x509.Certificate
	// since is when the present wait began: with next, when it was seen to be
	// published; without, when previous stopped signing.
	since time.Time
	// forced is an operator's request for a rotation that has not begun yet.
	forced bool
}

// A step is one change of state. A rotation is publish, observe, sign and
// prune, with a wait of one overlap before each of the last two.
type step string

const (
	stepWait    step = "wait"
	stepCreate  step = "create"  // there is no CA to sign with: make one
	stepPublish step = "publish" // make the next CA, which joins the bundle
	stepObserve step = "observe" // the webhook configurations have it: start the wait
	stepRewind  step = "rewind"  // they lost it: the wait starts again
	stepSign    step = "sign"    // the next CA becomes the current one
	stepPrune   step = "prune"   // the previous CAs leave the bundle
)

// plan returns the step that is due, or stepWait and when one will be.
// published says whether every webhook has the bundle of s.
func (s state) plan(now time.Time, overlap time.Duration, published bool) (step, time.Time) {
	waited := s.since.Add(overlap)
	switch {
	case !s.current.usable(now) && s.next.usable(now):
		return stepSign, now
	case !s.current.usable(now):
		return stepCreate, now
	case !s.next.usable(now) && (s.forced || !now.Before(s.current.renewal())):
		return stepPublish, now
	case s.next.usable(now):
		return s.planSigning(now, waited, published)
	case len(s.previous) == 0:
		return stepWait, s.current.renewal()
	case now.Before(waited):
		return stepWait, earlier(waited, s.current.renewal())
	}
	return stepPrune, now
}

func (s state) planSigning(now, waited time.Time, published bool) (step, time.Time) {
	switch observed := !s.since.IsZero(); {
	case !published && observed:
		return stepRewind, now
	case !published:
		return stepWait, s.current.cert.NotAfter
	case !observed:
		return stepObserve, now
	case now.Before(waited):
		return stepWait, earlier(waited, s.current.cert.NotAfter)
	}
	return stepSign, now
}

// take returns the state after a step. fresh is the CA for a step that adds one.
func (s state) take(step step, now time.Time, fresh *authority) state {
	switch step {
	case stepCreate:
		return state{current: fresh, previous: s.previous, since: now}
	case stepPublish:
		return state{current: s.current, next: fresh, previous: s.previous}
	case stepSign:
		return state{current: s.next, previous: []*x509.Certificate{s.current.cert}, since: now, forced: s.forced}
	case stepObserve:
		s.since = now
	case stepRewind:
		s.since = time.Time{}
	case stepPrune:
		s.previous, s.since = nil, time.Time{}
	case stepWait:
	}
	return s
}

// restored returns what to put in place of a lost Secret, given the state that
// this replica remembers. Whatever is published stays trusted for an overlap,
// since other replicas may sign with it. The keys are replaced, since that may
// be why the Secret was deleted.
func (s state) restored(published []*x509.Certificate, now time.Time) state {
	for _, cert := range published {
		if !slices.ContainsFunc(s.trusted(), cert.Equal) {
			s.previous = append(slices.Clip(s.previous), cert)
		}
	}
	s.forced, s.since = true, now
	if s.next != nil {
		s.since = time.Time{}
	}
	return s
}

func (s state) trusted() []*x509.Certificate {
	var certs []*x509.Certificate
	for _, ca := range []*authority{s.current, s.next} {
		if ca != nil {
			certs = append(certs, ca.cert)
		}
	}
	return append(certs, s.previous...)
}

func (s state) bundle() []byte { return encodeCerts(s.trusted()...) }

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
