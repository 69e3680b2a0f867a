package staging

import (
	"errors"
	"fmt"

	"github.com/injector/injector/internal/message"
)

// Verb is what a person asks of a staged change.
type Verb string

// The verbs.
const (
	Pause   Verb = "pause"
	Resume  Verb = "resume"
	Promote Verb = "promote"
	Abort   Verb = "abort"
	Retry   Verb = "retry"
)

// Steer returns the record after a person's command. It needs no controller and
// no clock, so an abort closes the threshold even while the controller is down.
// To repeat a command changes nothing.
func Steer(record *Record, template string, verb Verb) (*Record, error) {
	next := record.clone()
	entry := next.Templates[template]
	if entry == nil {
		return nil, fmt.Errorf("the record has no template %q%s", template, message.DidYouMean(template, record.Names()))
	}
	err := entry.steer(verb)
	if err != nil {
		return nil, fmt.Errorf("cannot %s %s: %w", verb, template, err)
	}
	return next, nil
}

func (e *Entry) steer(verb Verb) error {
	if e.Unconfirmed && e.Plan != nil && e.Stable != nil && !e.Promoted {
		return e.steerUnconfirmed(verb)
	}
	if e.Candidate == nil {
		return fmt.Errorf("it is %s, and has no candidate; edit the template to make one", e.Phase)
	}
	if e.Phase == RolledBack {
		return e.steerRolledBack(verb)
	}
	switch verb {
	case Pause:
		e.Phase, e.Reason = Paused, "paused by injector rollout pause"
	case Resume:
		e.resume()
	case Promote:
		e.Promoted = true
		e.resume()
	case Abort:
		e.stop("aborted by injector rollout abort")
	case Retry:
		if e.Phase == Paused {
			return errors.New("it is paused, and not rolled back; resume it")
		}
	}
	return nil
}

func (e *Entry) steerUnconfirmed(verb Verb) error {
	if verb != Promote {
		return errors.New("no stable revision of it is known; promote the text as it stands, or edit it back to what the pods have")
	}
	e.Candidate, e.Promoted = e.Latest(), true
	e.Phase, e.Reason = Waiting, ""
	return nil
}

func (e *Entry) steerRolledBack(verb Verb) error {
	switch verb {
	case Retry:
		e.propose(e.Candidate)
	case Abort:
	default:
		return errors.New("it is rolled back; retry it, or edit the template")
	}
	return nil
}

func (e *Entry) resume() {
	if e.Phase != Paused {
		return
	}
	e.Phase, e.Reason = Progressing, ""
	if e.Change == nil {
		e.Phase = Waiting
	}
}

// stop rolls back, if there is a revision to go back to.
func (e *Entry) stop(reason string) {
	if !e.Unconfirmed {
		e.rollBack(reason)
		return
	}
	e.Phase, e.Reason = Paused, reason+"; no stable revision is known to go back to, so edit the template and promote it"
	e.Promoted, e.Change = false, nil
}
