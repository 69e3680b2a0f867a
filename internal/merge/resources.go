// Requests and limits merge by resource. A template's request of 1Gi for a container whose limit is 512Mi is left out,
// with a warning. If it overrides that limit with 256Mi, a request of 512Mi goes down with it,
// since the API server made that request of the old limit.

package merge

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

type resources struct{ keyed }

// amounts is the request and the limit of one resource in one container.
type amounts struct{ request, limit item }

func (resources) apply(ed *editor, in *collection, items []itemEdits) {
	requests, limits := in.scope.in(containerField("resources.requests")), in.scope.in(containerField("resources.limits"))
	requests.abortIfMalformed()
	limits.abortIfMalformed()
	for _, edits := range items {
		a := amounts{request: findItem(ed, requests, edits), limit: findItem(ed, limits, edits)}
		// A later template's limit may make room for an earlier one's request. A second call would find that room, so this one does.
		left := a.applyAll(ed, edits)
		if len(left) > 0 && len(left) < len(edits) {
			left = a.applyAll(ed, left)
		}
		for _, e := range left {
			ed.ledger.leaveOut(e, problemf(ReasonResources, "%s is left out, as the request would be above the limit; set both, in the pod or under override",
				in.scope.nameOf(e.Field, e.Key)).under("resource-conflict"))
			ed.ledger.enter(Entry{Edit: e, Action: Kept, scope: in.scope})
		}
	}
}

// applyAll returns the edits that do not fit. A template's request and limit go together, as either may need the other.
func (a *amounts) applyAll(ed *editor, edits itemEdits) (left itemEdits) {
	for len(edits) > 0 {
		count := 1
		if len(edits) > 1 && edits[1].By == edits[0].By && edits[1].Field != edits[0].Field {
			count = 2
		}
		left = append(left, a.applyPair(ed, edits[:count])...)
		edits = edits[count:]
	}
	return left
}

func (a *amounts) itemOf(e *Edit) *item {
	if e.Field == a.limit.in.field {
		return &a.limit
	}
	return &a.request
}

func (a *amounts) applyPair(ed *editor, pair itemEdits) (left itemEdits) {
	request, limit := a.request.have, a.limit.have
	var changing itemEdits
	for _, e := range ed.ledger.pending(pair) {
		it := a.itemOf(e)
		ed.budget.spendComparison(e, it.have)
		action := it.decide(e)
		if action == Added && it == &a.request && limitIsRequest(it.in.scope, e) {
			action = Kept
		}
		switch {
		case action == Present || action == Kept:
			it.carryOut(ed, e, action, last)
			continue
		case it == &a.limit:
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
		it := a.itemOf(e)
		it.carryOut(ed, e, it.decide(e), last)
	}
	return nil
}

// limitIsRequest reports whether a template's container has a limit and no request. The API server will make a request
// of that limit, as it has for the pod's own containers, and an edit gives way to it as it does to theirs.
func limitIsRequest(c *scope, e *Edit) bool {
	return c.owner != nil && !e.replaces && !e.By.Required && c.wanted.Get("resources", "limits", e.Key) != nil
}

// followsLimit reports whether the container's own request is to go down with an edit to its limit.
func (a *amounts) followsLimit(e *Edit) bool {
	isOwn := a.request.owner == nil && a.request.have != nil
	return a.itemOf(e) == &a.limit && isOwn && a.limit.have != nil && compare(a.request.have, a.limit.have) == 0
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

func (resources) check(ck *checker, in *collection, items []itemEdits) {
	for _, e := range slices.Concat(items...) {
		keyed{}.check(ck, in.scope.in(e.Field), []itemEdits{{e}})
	}
}
