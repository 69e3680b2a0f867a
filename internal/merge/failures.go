// What goes wrong in a merge is a warning, or the failure of one template.

package merge

import "slices"

// warn gives a warning once, unless the template accepts its rule.
func (l *Ledger) warn(t *Template, warning *Problem) {
	l.budget.spend(t, maxWarnings)
	warning.Template = t.Name
	if !slices.Contains(l.Warnings, *warning) && !t.Accepts(warning.Rule) {
		l.Warnings.Add(warning)
	}
}

// fail ends a template's part in the merge. The others go on, so that one merge finds all that fail.
func (l *Ledger) fail(t *Template, problem *Problem) {
	if l.hasFailed(t) {
		return
	}
	l.reportOf(t).failed = true
	failure := *problem
	failure.Template = t.Name
	l.Failures = append(l.Failures, failure)
}

// failUnlessAccepted is fail for harm that a template may take on, by naming the problem's rule under lint.accept.
func (l *Ledger) failUnlessAccepted(t *Template, problem *Problem) {
	if !t.Accepts(problem.Rule) {
		l.fail(t, problem)
	}
}

func (l *Ledger) hasFailed(t *Template) bool { return l.reportOf(t).failed }

// leaveOut is for an edit that cannot be made. That is a warning, or the end of a required template.
func (l *Ledger) leaveOut(e *Edit, why *Problem) {
	if e.By.Required {
		l.fail(e.By, problemf(ReasonRequired, "it is required, but %s", why.Message))
	} else {
		l.warn(e.By, why)
	}
}

// failBlocked is fail for a template that another one is in the way of, or the object if blockedBy is nil.
func (l *Ledger) failBlocked(t, blockedBy *Template, problem *Problem) {
	if !l.hasFailed(t) && blockedBy != t {
		l.reportOf(t).blockedBy = blockedBy
	}
	l.fail(t, problem)
}

// dropUnblocked takes back the failures that the next merge will not have. If b failed because a has
// a volume of the same name, and a has failed too, then a merge without a has room for b.
func (l *Ledger) dropUnblocked() {
	for _, r := range l.Reports {
		if r.blockedBy != nil && l.hasFailed(r.blockedBy) && l.reportOf(r.blockedBy).blockedBy == nil {
			l.Failures = slices.DeleteFunc(l.Failures, func(p Problem) bool { return p.Template == r.Name })
		}
	}
}

// failForPanic makes failures of an abort, or of a bug. A bug is blamed on the template that was being worked on.
func (l *Ledger) failForPanic(cause any) {
	end, isAborted := cause.(aborted)
	switch {
	case isAborted:
	case l.budget.working != nil:
		end = aborted{Internal(cause), []*Template{l.budget.working}}
	default:
		end = aborted{Internal(cause), l.budget.job.Templates}
	}
	if len(end.blamed) == 0 {
		l.Failures = append(l.Failures, *end.problem)
	}
	for _, t := range end.blamed {
		l.fail(t, end.problem)
	}
}
