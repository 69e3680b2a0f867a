// Enforcement asks whether the edits of the required templates hold. It changes nothing, and takes no evidence from the status annotation.

package merge

import "slices"

// FindOwners tells which containers have a template's name, for a merge that is not to Apply.
func FindOwners(m *Merge) {
	for _, edits := range m.doc.plan.items(initList()) {
		if c := m.doc.byID[edits[0].Key]; c != nil {
			c.owner, c.wanted = edits[0].By, edits[0].Want
		}
	}
}

// Enforce fails each required template with an edit that does not hold. Another kind than a pod keeps its own values, with a warning.
func Enforce(m *Merge) {
	switch {
	case len(m.order) == 0 || !m.order[0].Required:
	case m.job.IsPod:
		en := newEnforcer(m)
		en.checkOwnContainers()
		en.checkPlan(m.doc.root, en.own)
		checkImageVolumes(en.checker, en.required)
		en.checkContainers(m.doc.containers)
	default:
		warnOfOtherValues(m.Ledger)
	}
}

// EnforceRegistries fails each required template with a container that comes from another registry than an
// injection would give it, unless that is a mirror. This is for the final pod: a webhook may move an image between two calls.
func EnforceRegistries(m *Merge) {
	ch := m.chooser()
	for _, c := range m.doc.containers {
		if requiredContainer(c) != nil && !m.job.Outside.isSameSource(c.node.StrAt("image"), ch.sidecar(c).expected.StrAt("image")) {
			m.fail(c.owner, problemf(ReasonRequired, "%s is required, but its image comes from another registry than the template's; if that is a mirror, list it in allowedImages",
				m.doc.root.nameOf(c.list, c.id)))
		}
	}
}

// EnforceOnApps is Enforce for some containers alone, each as the application's whatever it was before.
func EnforceOnApps(names []string) Stage {
	return func(m *Merge) {
		var apps []*scope
		for _, name := range names {
			if c := m.doc.byID[name]; c != nil {
				apps = append(apps, c)
			}
		}
		newEnforcer(m).checkContainers(apps)
	}
}

// An enforcer checks a pod against its required templates. The rules that look at one field are the strategies'; those that look further are its own.
type enforcer struct {
	*checker
	chooser  *chooser
	required []*Template
	// own has the required edits to the pod itself.
	own plan
	// private has the volumes that a required template keeps for its own containers.
	private map[string]*Template
}

func newEnforcer(m *Merge) *enforcer {
	required := slices.DeleteFunc(slices.Clone(m.order), func(t *Template) bool { return !t.Required })
	return &enforcer{
		checker:  &checker{doc: m.doc, ledger: m.Ledger, budget: m.budget, lacking: map[*Template][]string{}},
		chooser:  m.chooser(),
		required: required,
		own:      ownPlan(required),
		private:  privateVolumes(required),
	}
}

// checkOwnContainers looks for the containers that the required templates add.
func (en *enforcer) checkOwnContainers() {
	for _, edits := range en.own.items(initList()) {
		for _, e := range en.ledger.pending(edits) {
			switch c := en.doc.byID[e.Key]; {
			case c == nil:
				en.noteLacking(e, en.doc.root)
			case c.list != e.Field || !e.Field.Equal("", c.wanted, e.Want):
				en.failAsDifferent(e, en.doc.root, c.owner)
			case !c.isNew:
				en.compareContainer(e, c)
			}
		}
	}
}

func (en *enforcer) compareContainer(e *Edit, c *scope) {
	expected := en.chooser.sidecar(c).expected
	en.budget.spend(e.By, stepsOfDifference(e.By, c.node, expected))
	if cause := difference(en.doc, e.By, c.node, expected); cause != "" {
		en.ledger.fail(e.By, problemf(ReasonRequired, "%s is required, but the pod's container of that name differs in %s", en.doc.root.nameOf(e.Field, e.Key), cause))
	}
}

// checkContainers checks the edits under appContainers, and then reports all that the pod lacks.
func (en *enforcer) checkContainers(containers []*scope) {
	for _, c := range containers {
		en.checkContainer(c, en.chooser.planFor(c, en.required))
		en.checkPodSecurity(c)
	}
	en.failForLacking(en.required)
}

// checkContainer holds a container against its plan of required edits.
func (en *enforcer) checkContainer(c *scope, p plan) {
	en.checkPlan(c, p)
	en.checkCapabilities(c, p)
	en.checkMountsBelow(c, p)
	en.checkPrivateVolumes(c, p)
}

// checkPodSecurity reports a container that undoes a required key of the pod's securityContext,
// as runAsNonRoot: false does. Only the template that adds the container may do that.
func (en *enforcer) checkPodSecurity(c *scope) {
	f := containerField("securityContext")
	for _, edits := range en.own.items(podField("spec.securityContext")) {
		e := edits[0]
		have := c.node.Get("securityContext", e.Key)
		en.budget.spendComparison(e, have)
		if have == nil || e.equals(have) {
			continue
		}
		if !en.chooser.isInjected(c, e.By) || !f.Equal(e.Key, have, en.chooser.sidecar(c).expected.Get("securityContext", e.Key)) {
			en.ledger.fail(e.By, problemf(ReasonRequired, "%s is required, but %s contradicts it; remove that from the pod", en.doc.root.nameOf(e.Field, e.Key), c.nameOf(f, e.Key)))
		}
	}
}

func warnOfOtherValues(l *Ledger) {
	for _, report := range l.Reports {
		for _, entry := range report.Entries {
			if report.Required && entry.Action == Kept {
				l.warn(report.Template, problemf(ReasonRequired, "%s has another value, which stays", entry.Item()))
			}
		}
	}
}
