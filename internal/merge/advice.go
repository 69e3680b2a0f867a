// An edit can be made and still do harm, or be dropped where its author would not expect that. Harm fails the
// template, unless that names the rule under lint.accept. An edit that gives way to the pod's own value is a warning.

package merge

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
)

// Advise judges what the edits do to the pod as a whole.
func Advise(m *Merge) {
	if !m.job.IsPod {
		return
	}
	failForReplacedLabels(m.Ledger, m.job)
	failForTakenPorts(m.Ledger, m.doc)
	warnOfDropped(m.Ledger)
	warnOfQoS(m.Ledger, m.doc)
}

// failForReplacedLabels cannot see the controller's selector. If that has the label, the controller disowns each pod and makes another, without end.
func failForReplacedLabels(l *Ledger, job *Job) {
	for entry := range l.entriesOf(podField("metadata.labels")) {
		if entry.Action == Replaced && (job.FromWorkload || hasController(job.Object)) {
			l.failUnlessAccepted(entry.By, problemf(ReasonConflict,
				"%s would be replaced; if the selector of the pod's controller has it, that will make new pods without end, so take it out of override",
				entry.Item()).under("replaced-label"))
		}
	}
}

func hasController(pod *jsontree.Node) bool {
	return slices.ContainsFunc(pod.Get("metadata", "ownerReferences").Items(), func(owner *jsontree.Node) bool { return owner.Get("controller").Bool() })
}

func warnOfDropped(l *Ledger) {
	isDropped := func(entry *Entry) bool {
		return entry.Action == Kept && !entry.isOurs && !outranks(entry.Owner, entry.By)
	}
	for entry := range l.entriesOf(podField("spec.affinity")) {
		if isDropped(entry) {
			l.warn(entry.By, problemf(ReasonConflict, "%s is left out, as %s has one; for both to hold, list spec.affinity under combine",
				entry.Item(), whose(entry.Owner)).under("dropped-affinity"))
		}
	}
	for entry := range l.entriesOf(podField("spec")) {
		if entry.Key == "priorityClassName" && isDropped(entry) {
			l.warn(entry.By, problemf(ReasonConflict, "spec.priorityClassName is left out, as %s has another class, which may be the cluster's default; to beat that, list it under override",
				whose(entry.Owner)).under("priority-class"))
		}
	}
}

func whose(owner *Template) string {
	if owner == nil {
		return "the pod"
	}
	return "template " + Quote(owner.Name)
}
