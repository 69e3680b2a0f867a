package merge

import "strings"

// A checker is what a strategy has to check required edits with. It cannot
// write, and it has no status annotation, since that is never evidence.
type checker struct {
	doc    *document
	ledger *Ledger
	budget *budget
	// lacking names the first few items of each template that the pod does not have at all.
	lacking map[*Template][]string
}

// checkPlan gives each field's edits to its strategy.
func (ck *checker) checkPlan(s *scope, p plan) {
	for _, edits := range p {
		strategies[edits.field.Strategy].check(ck, s.in(edits.field), edits.items)
	}
}

// require reports the edits that do not hold. holds is also given the edits to the item that come after this one.
func (ck *checker) require(in *collection, items []itemEdits, holds func(e *Edit, later itemEdits) bool) {
	for _, edits := range items {
		var owner *Template
		for at, e := range ck.ledger.pending(edits) {
			for _, have := range in.all(e.Key) {
				ck.budget.spendComparison(e, have)
			}
			switch {
			case holds(e, edits[at+1:]):
				owner = e.By
			case in.find(e.Key) != nil:
				ck.failAsDifferent(e, in.scope, owner)
			case e.Field == containerField("securityContext") && inheritedValue(ck.doc, e.Key) != nil:
				ck.failAsInherited(e, in.scope)
			default:
				ck.noteLacking(e, in.scope)
			}
		}
	}
}

// noteLacking gathers names for one message. Once that is full the template fails, which ends its checks:
// a small pod of 5,000 containers would otherwise be searched for half a million variables that it lacks.
func (ck *checker) noteLacking(e *Edit, s *scope) {
	const maxNamed = 5
	switch names := ck.lacking[e.By]; {
	case len(names) < maxNamed:
		ck.lacking[e.By] = append(names, s.nameOf(e.Field, e.Key))
	case len(names) == maxNamed:
		ck.lacking[e.By] = append(names, "...")
		ck.failForLacking([]*Template{e.By})
	}
}

// failForLacking gives each template one failure for all that noteLacking has gathered for it.
func (ck *checker) failForLacking(templates []*Template) {
	for _, t := range templates {
		if len(ck.lacking[t]) == 0 {
			continue
		}
		hint := ""
		if t.Recorded != nil {
			hint = "; another webhook may have removed that, or the API server if its feature is switched off"
		}
		ck.ledger.fail(t, problemf(ReasonRequired, "it is required, but the pod lacks %s%s", strings.Join(ck.lacking[t], ", "), hint))
	}
}

// failAsDifferent is for an item with another value, which is owner's or, if that is nil, the pod's.
func (ck *checker) failAsDifferent(e *Edit, s *scope, owner *Template) {
	name := s.nameOf(e.Field, e.Key)
	if owner != nil && owner != e.By {
		ck.ledger.fail(e.By, problemf(ReasonRequired, "%s is required, but template %s sets it otherwise", name, Quote(owner.Name)))
		return
	}
	ck.ledger.fail(e.By, problemf(ReasonRequired, "%s is required, but the pod has a different one; remove it from the pod", name))
}

// failAsInherited is for a key that a container's securityContext leaves to the pod's, which has another value.
func (ck *checker) failAsInherited(e *Edit, s *scope) {
	ck.ledger.fail(e.By, problemf(ReasonRequired, "%s is required, but the container inherits a different one from spec.securityContext.%s; remove that from the pod",
		s.nameOf(e.Field, e.Key), e.Key))
}
