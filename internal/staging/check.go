package staging

import (
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// check says why a record that was read cannot be trusted. Whatever passes it, the decisions can work on.
func (r *Record) check() error {
	if r.Templates == nil {
		return errors.New("it has no list of templates")
	}
	seen := map[string]bool{}
	for _, change := range r.Changes {
		if change == nil || len(change.Templates) == 0 {
			return errors.New("a change has no templates")
		}
		for _, name := range change.Templates {
			if r.Templates[name] == nil || seen[name] {
				return fmt.Errorf("template %s is in two changes, or has no entry", name)
			}
			seen[name] = true
		}
	}
	for _, name := range r.Names() {
		err := r.checkEntry(name)
		if err != nil {
			return fmt.Errorf("template %s: %w", name, err)
		}
	}
	used, _ := r.usedFiles()
	for key := range used {
		text, err := used.Text(key)
		if err != nil || keyOf(text) != key {
			return fmt.Errorf("its file %s is missing or altered", key)
		}
	}
	return nil
}

func (r *Record) checkEntry(name string) error {
	entry, change := r.Templates[name], r.ChangeOf(name)
	switch {
	case entry == nil:
		return errors.New("it has no entry")
	case entry.hasEdit() && entry.Plan == nil:
		return errors.New("its candidate has no plan")
	case entry.Plan != nil && entry.Plan.hasNegative():
		return errors.New("its plan has a negative step or maxFailures")
	case (entry.Stable != nil && entry.Stable.Text == "") || (entry.Candidate != nil && entry.Candidate.Text == ""):
		return errors.New("a revision of it has no text")
	case entry.hasEdit() && (change == nil || change.Phase == Stable):
		return errors.New("its candidate is in no change")
	case change == nil:
		return nil
	}
	return r.checkChange(change)
}

func (r *Record) checkChange(change *Change) error {
	hasEdits := len(r.edited(change)) > 0
	first := r.Templates[change.Templates[0]]
	switch {
	case !slices.Contains(Phases(), change.Phase):
		return errors.New("it has no known phase")
	case change.Run == nil && change.Phase == Progressing:
		return errors.New("it is progressing without a run")
	case change.Run == nil && change.Phase != Stable && !hasEdits && (!first.Unconfirmed || change.Promoted || first.Plan == nil || first.Stable == nil):
		return fmt.Errorf("it is %s without a revision", change.Phase)
	case change.Run == nil:
		return nil
	case change.Phase == Stable || (!hasEdits && (change.Run.Undo == "" || len(change.Run.Steps) > 0)):
		return errors.New("its run has no candidate")
	case change.Run.Plan.hasNegative():
		return errors.New("its run's plan has a negative step or maxFailures")
	}
	for _, selector := range change.Run.First {
		_, err := metav1.LabelSelectorAsSelector(&selector)
		if err != nil {
			return err
		}
	}
	return nil
}
