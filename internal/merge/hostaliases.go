// A host alias is the same alias if it has the same IP, but a template may have several with one IP, and
// all of them are added. The first line of /etc/hosts with a name wins, so a required alias must have no rival before it.

package merge

import (
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
)

type hostAliases struct{ keyed }

func (hostAliases) apply(m *Merge, in *collection, items []item) {
	var previous Entry
	m.eachEdit(in, items, func(s *slot, e *Edit) {
		action := s.decide(e)
		switch {
		case slices.ContainsFunc(in.all(e.Key), func(have *jsontree.Node) bool { return s.equal(e, have) }):
			action = Present
		case previous.Action == Added && previous.By == e.By && previous.Key == e.Key:
			action, s.have = Added, nil
		}
		s.carryOut(e, action, last)
		if action == Added {
			previous = Entry{Edit: e, Action: action}
		}
	})
}

func (hostAliases) holds(m *Merge, in *collection, items []item) {
	// A name may have several required addresses, such as one of IPv4 and one of IPv6.
	type line struct{ ip, name string }
	required := map[line]bool{}
	for _, e := range slices.Concat(items...) {
		for _, name := range e.Want.Get("hostnames").Texts() {
			required[line{e.Key, strings.ToLower(name)}] = true
		}
	}
	m.eachRequired(in, items, func(e *Edit, _ item) bool {
		for _, alias := range in.node().Items() {
			if m.equal(e, alias) {
				return true
			}
			for _, name := range alias.Get("hostnames").Texts() {
				name = strings.ToLower(name)
				if required[line{e.Key, name}] && !required[line{alias.StrAt("ip"), name}] {
					m.fail(e.By, Problemf(ReasonRequired, "%s is required, but an earlier alias of the pod has the host name %s; remove it from the pod",
						m.root.nameOf(e.Field, e.Key), Quote(name)))
					return false
				}
			}
		}
		return false
	})
}
