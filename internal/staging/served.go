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

	candidates map[string]*templates.Template
	// staged is the template whose candidate some pods get or have just got, and candidate is Stable with it.
	staged    string
	candidate *templates.Set
	// retired is Stable with the candidate that this one replaced.
	retired   *templates.Set
	order     Order
	threshold Position
	hashes    hashes
}

func (s *Served) open(record *Record) {
	name, entry := record.Active()
	if entry == nil {
		return
	}
	s.staged = name
	if s.candidates[name] != nil {
		s.candidate = s.With(name)
		s.order, s.threshold = entry.Change.Plan.Order(), entry.Change.Threshold()
	}
}

// succeed keeps the candidate that an edit has replaced, for the second call about a pod that got it.
func (s *Served) succeed(last *Served) {
	if last == nil || s.staged == "" || last.staged != s.staged {
		return
	}
	replaced := last.candidate.Get(s.staged)
	if replaced == nil || replaced == s.candidates[s.staged] {
		replaced = last.retired.Get(s.staged)
	}
	if replaced != nil {
		s.retired = templates.NewSet(append(s.Stable.All(), replaced)...)
	}
}

// With returns the stable templates, but for one that is its candidate if it has any.
func (s *Served) With(name string) *templates.Set {
	if s.candidates[name] == nil {
		return s.Stable
	}
	return templates.NewSet(append(s.Stable.All(), s.candidates[name])...)
}

// Candidates returns the names of the templates that have a candidate, in order.
func (s *Served) Candidates() []string { return slices.Sorted(maps.Keys(s.candidates)) }

// ReadsServiceAccount reports whether any revision that a pod may get reads its account.
func (s *Served) ReadsServiceAccount() bool {
	return s.Stable.ReadsServiceAccount() || s.candidate.ReadsServiceAccount()
}

func (s *Served) getsCandidate(namespace templates.Namespace, workload templates.Workload) bool {
	return s.threshold > 0 && s.order.Position(namespace, workload) < s.threshold
}

// RevisionsOf says of each template that has a candidate whether a workload gets "stable" or "candidate".
func (s *Served) RevisionsOf(namespace templates.Namespace, workload templates.Workload) map[string]string {
	revisions := map[string]string{}
	for name := range s.candidates {
		revisions[name] = "stable"
	}
	if s.getsCandidate(namespace, workload) {
		revisions[s.staged] = "candidate"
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
	if s.staged == "" || !req.IsPod() {
		return s.Stable, nil
	}
	given = s.SetFor(req.Namespace, req.Input(nil).Workload)
	if given != s.Stable {
		alsoValid = s.Stable
	}
	// The status is the pod's own word, so it has no say in what validation takes.
	if req.AtAdmission {
		given = s.firstCall(ctx, injector, req, given)
	}
	return given, alsoValid
}
