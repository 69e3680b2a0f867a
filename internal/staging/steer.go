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

// Steer returns the record after a person's command about the change that a template is in. It needs
// no controller and no clock, so an abort closes the threshold even while the controller is down.
// To repeat a command changes nothing.
func Steer(record *Record, template string, verb Verb) (*Record, error) {
	next := record.clone()
	if next.Templates[template] == nil {
		return nil, fmt.Errorf("the record has no template %q%s", template, message.DidYouMean(template, record.Names()))
	}
	err := next.steer(next.ChangeOf(template), verb)
	if err != nil {
		return nil, fmt.Errorf("cannot %s %s: %w", verb, template, err)
	}
	return next, nil
}

func (r *Record) steer(change *Change, verb Verb) error {
	switch {
	case change == nil:
		return errors.New("it is stable, and has no candidate; edit the template to make one")
	case r.IsUnconfirmed(change) && !change.Promoted:
		return r.steerUnconfirmed(change, verb)
	case len(r.edited(change)) == 0:
		return fmt.Errorf("it is %s, and has no candidate; edit the template to make one", change.Phase)
	case change.Phase == RolledBack:
		return r.steerRolledBack(change, verb)
	}
	switch verb {
	case Pause:
		change.Phase, change.Reason = Paused, "paused by injector rollout pause"
	case Resume:
		r.resume(change)
	case Promote:
		change.Promoted = true
		r.resume(change)
	case Abort:
		r.stop(change, "aborted by injector rollout abort")
	case Retry:
		if change.Phase == Paused {
			return errors.New("it is paused, and not rolled back; resume it")
		}
	}
	return nil
}

func (r *Record) steerUnconfirmed(change *Change, verb Verb) error {
	if verb != Promote {
		return errors.New("no stable revision of it is known; promote the text as it stands, or edit it back to what the pods have")
	}
	entry := r.Templates[change.Templates[0]]
	entry.Candidate = entry.Latest()
	change.Phase, change.Reason, change.Promoted = Waiting, "", true
	return nil
}

func (r *Record) steerRolledBack(change *Change, verb Verb) error {
	switch verb {
	case Retry, Promote:
		r.restart(change)
		change.Promoted = verb == Promote
	case Abort:
	case Pause, Resume:
		return errors.New("it is rolled back; retry it, or edit the template")
	}
	return nil
}

func (r *Record) resume(change *Change) {
	if change.Phase != Paused {
		return
	}
	change.Phase, change.Reason = Waiting, ""
	if change == r.Active() {
		change.Phase, change.Run.Excused = Progressing, 0
	}
}

// stop rolls back, if there is a revision to go back to.
func (r *Record) stop(change *Change, reason string) {
	if !r.IsUnconfirmed(change) {
		r.rollBack(change, reason)
		return
	}
	change.Phase, change.Reason = Paused, reason+"; no stable revision is known to go back to, so edit the template and promote it"
	change.Promoted, change.Run = false, nil
}
