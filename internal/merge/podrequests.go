// A pod with only spec.resources.limits gets pod-level requests from the API server: what its containers request together.
// Before Kubernetes 1.37 that happens before we are called. So a pod whose application requests 100m comes with
// spec.resources.requests.cpu: 100m, and a sidecar with 50m would make it invalid, for a field that its author never wrote.
// Such a request is raised to the new total, 150m, if the pod's limit has room for that.

package merge

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/podspec"
)

// podRequests is the strategy of a field that no template writes. RaisePodRequests edits it, and this undoes that.
type podRequests struct{ keyed }

// RaisePodRequests makes room for what the templates have added in the pod-level requests that the API server has derived.
func RaisePodRequests(m *Merge) {
	pod := m.doc.root.node
	if !m.job.IsPod || pod.Get("spec", "resources", "limits").Len() == 0 {
		return
	}
	ed, in := m.editor(), m.doc.root.in(podField("spec.resources.requests"))
	after := podspec.TotalRequests(pod.Get("spec"))
	var totalsBefore []podspec.Amounts
	for _, name := range [...]string{"cpu", "memory"} {
		have, total := in.find(name), after[name]
		raised := jsontree.String(total.String())
		if have == nil || compare(raised, have) <= 0 || compare(raised, pod.Get("spec", "resources", "limits", name)) > 0 || isTemplates(m.doc, name) {
			continue
		}
		if totalsBefore == nil {
			totalsBefore = earlierTotals(ed)
		}
		by, was := raisedBy(m.Ledger, name, have)
		if by == nil && slices.ContainsFunc(totalsBefore, func(before podspec.Amounts) bool { return before.Is(name, have) }) {
			by, was = lastToAddResources(m.Ledger), have.Text()
		}
		if by == nil {
			continue
		}
		span := annotation.Span{Length: len(raised.Str()), Sum: annotation.Checksum(raised.Str()), Was: was}
		e := &Edit{By: by, Field: in.field, Key: name, Want: raised}
		ed.write(in, Entry{Edit: e, Action: Replaced, listed: &annotation.Item{Field: in.field, Key: name, Text: span}}, have, raised, last)
		// A report has the object's entries before those of its containers.
		entries := m.reportOf(by).Entries
		m.reportOf(by).Entries = slices.Insert(entries[:len(entries)-1], 0, entries[len(entries)-1])
	}
}

// isTemplates reports whether a template sets a pod-level request, which is then not derived.
func isTemplates(doc *document, name string) bool {
	return slices.ContainsFunc(doc.plan.edits(podField("spec"), "resources"), func(e *Edit) bool { return e.Want.Get("requests", name) != nil })
}

// earlierTotals returns what the containers requested when this call began, and what those that no earlier call added did.
// The two differ if a LimitRange has given our sidecar its requests after the first call.
func earlierTotals(ed *editor) []podspec.Amounts {
	spec := ed.doc.root.node.Original().Get("spec")
	own := spec
	for _, list := range containerLists() {
		key := list.Path[1]
		own = own.With(key, own.Get(key).Filter(func(c *jsontree.Node) bool { return !ed.earlier.Created("", list, c.StrAt("name")) }))
	}
	return []podspec.Amounts{podspec.TotalRequests(spec), podspec.TotalRequests(own)}
}

// raisedBy returns the template under which an earlier call raised a request to what it is, and the request before that.
func raisedBy(l *Ledger, name string, have *jsontree.Node) (by *Template, was string) {
	for _, report := range l.Reports {
		for _, listed := range report.Recorded.In("").About(podField("spec.resources.requests"), name) {
			if isRaisedTo(listed, have) {
				return report.Template, listed.Text.Was
			}
		}
	}
	return nil, ""
}

func isRaisedTo(listed *annotation.Item, have *jsontree.Node) bool {
	_, err := podspec.ParseQuantity(listed.Text.Was)
	return err == nil && listed.Text.Length == len(have.Text()) && listed.Text.Sum == annotation.Checksum(have.Text())
}

// lastToAddResources returns the last template that the pod has a container or an amount from, or nil.
func lastToAddResources(l *Ledger) *Template {
	for _, report := range slices.Backward(l.Reports) {
		if slices.ContainsFunc(report.Entries, func(entry Entry) bool {
			return entry.isOurs && (entry.Field.Strategy == podspec.Containers || entry.Field.Strategy == podspec.Resources)
		}) {
			return report.Template
		}
	}
	return nil
}

func (podRequests) undo(u *undoer, in *collection, items []listedItem) {
	u.undoInAnyOrder(items, func(listed listedItem) bool {
		have := in.find(listed.Key)
		if have == nil || !isRaisedTo(listed.Item, have) || u.templates != nil {
			return false
		}
		in.put(listed.Key, have, jsontree.String(listed.Text.Was), last)
		return true
	})
}
