// A host alias is the same alias if it has the same IP, but a template may have several with one IP, and all of them
// are added. The first line of /etc/hosts with a name wins. So if a required alias gives vault the address 192.0.2.1,
// a pod whose earlier alias gives it another is denied.

package merge

import (
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
)

type hostAliases struct{ keyed }

func (hostAliases) apply(ed *editor, in *collection, items []itemEdits) {
	var lastAdded *Edit
	eachEdit(ed, in, items, func(it *item, e *Edit) {
		for _, have := range in.all(e.Key) {
			ed.budget.spendComparison(e, have)
		}
		action := it.decide(e)
		switch {
		case slices.ContainsFunc(in.all(e.Key), e.equals):
			action = Present
		case lastAdded != nil && lastAdded.By == e.By && lastAdded.Key == e.Key:
			action, it.have = Added, nil
		}
		it.carryOut(ed, e, action, last)
		if action == Added {
			lastAdded = e
		}
	})
}

// A hostLine is one name of an alias, with its address.
type hostLine struct{ ip, name string }

func (hostAliases) check(ck *checker, in *collection, items []itemEdits) {
	// A name may have several required addresses, such as one of IPv4 and one of IPv6.
	required, all := map[hostLine]bool{}, slices.Concat(items...)
	for _, e := range all {
		for _, name := range e.Want.Get("hostnames").Texts() {
			required[hostLine{e.Key, strings.ToLower(name)}] = true
		}
	}
	for _, e := range ck.ledger.pending(all) {
		ck.budget.spendBytes(e.By, in.node().Size()+in.node().Len()*e.Want.Size())
		if name := takenHostName(e, in.node().Items(), required); name != "" {
			ck.ledger.fail(e.By, problemf(ReasonRequired, "%s is required, but an earlier alias of the pod has the host name %s; remove it from the pod",
				in.scope.nameOf(e.Field, e.Key), Quote(name)))
		}
	}
	ck.require(in, items, func(e *Edit, _ itemEdits) bool { return slices.ContainsFunc(in.all(e.Key), e.equals) })
}

// takenHostName returns a name of an edit's alias to which an earlier alias gives another address, or "".
func takenHostName(e *Edit, aliases []*jsontree.Node, required map[hostLine]bool) string {
	for _, alias := range aliases {
		if e.equals(alias) {
			break
		}
		for _, name := range alias.Get("hostnames").Texts() {
			name = strings.ToLower(name)
			if required[hostLine{e.Key, name}] && !required[hostLine{alias.StrAt("ip"), name}] {
				return name
			}
		}
	}
	return ""
}
