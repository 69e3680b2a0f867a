package staging

import (
	"context"
	"maps"
	"slices"

	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

// Served is the templates that pods get. It does not change, and is safe for concurrent use.
type Served struct {
	// Stable is what every workload above the threshold gets.
	Stable *templates.Set
	// Complete is false if a template must be served, and has no version that loads.
	Complete bool

	// edits has the two revisions of each template that has a staged edit.
	edits map[string]pair
	// together has the templates of each such template's change.
	together map[string][]string

	// active names the templates whose candidate some pods get or have just got, and candidate is Stable with those.
	active    []string
	candidate *templates.Set
	// retired is the set that candidate has replaced.
	retired    *templates.Set
	order      Order
	threshold  Position
	exceptions []Position
	hashes     hashes
}

// A pair is a template's two revisions. A new template has no stable one, and a removal no candidate.
type pair struct{ stable, candidate *templates.Template }

func (s *Served) open(record *Record) {
	for _, change := range record.Changes {
		for _, name := range change.Templates {
			s.together[name] = change.Templates
		}
	}
	change := record.Active()
	if change == nil {
		return
	}
	s.active = change.Templates
	if slices.ContainsFunc(s.active, s.hasEdit) {
		_, s.candidate = s.Revisions(s.active)
		s.order, s.threshold, s.exceptions = change.Run.Order(), change.Run.Threshold(), change.Run.Exceptions()
	}
}

func (s *Served) hasEdit(name string) bool {
	_, found := s.edits[name]
	return found
}

// succeed keeps the candidate that an edit has replaced, for the second call about a pod that got it.
func (s *Served) succeed(last *Served) {
	if last == nil || !overlaps(s.active, last.active) {
		return
	}
	replaced := last.candidate
	isReplaced := func(name string) bool { return last.edits[name].candidate != s.edits[name].candidate }
	if replaced == nil || !slices.ContainsFunc(s.active, isReplaced) {
		replaced = last.retired
	}
	if replaced != nil {
		s.retired = s.with(s.active, replaced.Get)
	}
}

// with returns Stable, but for some templates that are given by a function, which may return nil.
func (s *Served) with(names []string, template func(name string) *templates.Template) *templates.Set {
	all := slices.DeleteFunc(s.Stable.All(), func(t *templates.Template) bool { return slices.Contains(names, t.Name) })
	for _, name := range names {
		if t := template(name); t != nil {
			all = append(all, t)
		}
	}
	return templates.NewSet(all...)
}

// Revisions returns the stable templates without the edits of some of them, and with those edits.
func (s *Served) Revisions(names []string) (stable, candidate *templates.Set) {
	edited := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !s.hasEdit(name) })
	stable = s.with(edited, func(name string) *templates.Template { return s.edits[name].stable })
	candidate = s.with(edited, func(name string) *templates.Template { return s.edits[name].candidate })
	return stable, candidate
}

// With returns the stable templates, with the edits of the change that one template is in.
func (s *Served) With(name string) *templates.Set {
	_, candidate := s.Revisions(s.together[name])
	return candidate
}

// Candidates returns the names of the templates that have a staged edit, in order.
func (s *Served) Candidates() []string { return slices.Sorted(maps.Keys(s.edits)) }

// ReadsServiceAccount reports whether any revision that a pod may get reads its account.
func (s *Served) ReadsServiceAccount() bool {
	return s.Stable.ReadsServiceAccount() || s.candidate.ReadsServiceAccount()
}

// place says whether a workload stands before the threshold, and if so whether it is an exception.
func (s *Served) place(namespace templates.Namespace, workload templates.Workload) (isThrough, isException bool) {
	if s.threshold == 0 {
		return false, false
	}
	position := s.order.Position(namespace, workload)
	_, isException = slices.BinarySearch(s.exceptions, position.hash())
	return position < s.threshold, isException
}

func (s *Served) getsCandidate(namespace templates.Namespace, workload templates.Workload) bool {
	isThrough, isException := s.place(namespace, workload)
	return isThrough && !isException
}

// RevisionsOf says of each template that has a staged edit whether a workload gets "stable" or "candidate".
func (s *Served) RevisionsOf(namespace templates.Namespace, workload templates.Workload) map[string]string {
	revisions := map[string]string{}
	getsCandidate := s.getsCandidate(namespace, workload)
	for name := range s.edits {
		revisions[name] = "stable"
		if getsCandidate && slices.Contains(s.active, name) {
			revisions[name] = "candidate"
		}
	}
	return revisions
}

// SetFor returns the templates that a workload's new pods get.
func (s *Served) SetFor(namespace templates.Namespace, workload templates.Workload) *templates.Set {
	if s.getsCandidate(namespace, workload) {
		return s.candidate
	}
	return s.Stable
}

// For returns the templates for a request, and any others that a final pod may have instead.
// An object that is no pod has no health to watch, so it gets a revision once that is stable.
func (s *Served) For(ctx context.Context, injector inject.Injector, req inject.Request) (given, alsoValid *templates.Set) {
	if len(s.active) == 0 || !req.IsPod() {
		return s.Stable, nil
	}
	// Another replica may have given the pod the other revision, before it heard of the latest move.
	switch isThrough, isException := s.place(req.Namespace, req.FindWorkload()); {
	case !isThrough:
		given = s.Stable
	case isException:
		given, alsoValid = s.Stable, s.candidate
	default:
		given, alsoValid = s.candidate, s.Stable
	}
	// The status is the pod's own word, so it has no say in what validation takes.
	if req.AtAdmission {
		given = s.firstCall(ctx, injector, req, given)
	}
	return given, alsoValid
}
