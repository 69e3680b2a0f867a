// Requests and limits merge by resource. An edit that would put a request above its limit is left out, with a
// warning. A limit that overrides the container's also lowers a request that equalled the old limit,
// since the API server made that request of it.

package merge

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

type resources struct{ keyed }

// amounts is the request and the limit of one resource in one container.
type amounts struct{ request, limit slot }

func (resources) apply(m *Merge, in *collection, items []item) {
	requests, limits := in.holder.in(podspec.ContainerFields().Named("resources.requests")), in.holder.in(podspec.ContainerFields().Named("resources.limits"))
	for _, side := range [...]*collection{requests, limits} {
		if problem := side.check(); problem != nil {
			m.halt(problem)
			return
		}
	}
	for _, edits := range items {
		a := amounts{request: m.openSlot(requests, edits), limit: m.openSlot(limits, edits)}
		// A later template's limit may make room for an earlier one's request. A second call would find that room, so this one does.
		left := a.applyAll(edits)
		if len(left) > 0 && len(left) < len(edits) {
			left = a.applyAll(left)
		}
		for _, e := range left {
			m.leaveOut(e, Problemf(ReasonResources, "%s is left out, as the request would be above the limit; set both, in the pod or under override",
				in.holder.nameOf(e.Field, e.Key)).under("resource-conflict"))
			m.note(Entry{Edit: e, Action: Kept, holder: in.holder})
		}
	}
}

// applyAll returns the edits that do not fit. A template's request and limit go together, as either may need the other.
func (a *amounts) applyAll(edits item) (left item) {
	for len(edits) > 0 {
		count := 1
		if len(edits) > 1 && edits[1].By == edits[0].By && edits[1].Field != edits[0].Field {
			count = 2
		}
		if a.request.proceed(edits[0]) {
			left = append(left, a.applyPair(edits[:count])...)
		}
		edits = edits[count:]
	}
	return left
}

func (a *amounts) slotOf(e *Edit) *slot {
	if e.Field == a.limit.in.field {
		return &a.limit
	}
	return &a.request
}

func (a *amounts) applyPair(pair item) (left item) {
	request, limit := a.request.have, a.limit.have
	var changing item
	for _, e := range pair {
		s := a.slotOf(e)
		action := s.decide(e)
		switch {
		case action == Present || action == Kept:
			s.carryOut(e, action, last)
			continue
		case s == &a.limit:
			limit = e.Want
		default:
			request = e.Want
		}
		changing = append(changing, e)
	}
	if len(changing) == 1 && compare(request, limit) > 0 && a.followsLimit(changing[0]) {
		lower := changing[0]
		changing = append(changing, &Edit{By: lower.By, Field: a.request.in.field, Key: lower.Key, Want: lower.Want, replaces: true})
		request = limit
	}
	if compare(request, limit) > 0 {
		return changing
	}
	for _, e := range changing {
		s := a.slotOf(e)
		s.carryOut(e, s.decide(e), last)
	}
	return nil
}

// followsLimit reports whether the container's own request is to go down with an edit to its limit.
func (a *amounts) followsLimit(e *Edit) bool {
	isOwn := a.request.owner == nil && a.request.have != nil
	return a.slotOf(e) == &a.limit && isOwn && a.limit.have != nil && compare(a.request.have, a.limit.have) == 0
}

// compare orders two quantities. One that is absent or does not parse is in no one's way.
func compare(a, b *jsontree.Node) int {
	first, firstErr := podspec.ParseQuantity(a.Text())
	second, secondErr := podspec.ParseQuantity(b.Text())
	if firstErr != nil || secondErr != nil {
		return 0
	}
	return first.Cmp(second)
}

func (resources) holds(m *Merge, in *collection, items []item) {
	for _, e := range slices.Concat(items...) {
		keyed{}.holds(m, in.holder.in(e.Field), []item{{e}})
	}
}
