// Enforcement asks whether the edits of the required templates hold. It changes nothing, and takes no evidence from the status annotation.

package merge

import (
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

// FindOwners tells which containers have a template's name, for a merge that is not to Apply.
func FindOwners(m *Merge) {
	s := m.own.step(containerLists()[0])
	if s == nil {
		return
	}
	for _, edits := range s.items {
		if c := m.container(edits[0].Key); c != nil {
			c.owner, c.wanted = edits[0].By, edits[0].Want
		}
	}
}

// Enforce fails each required template with an edit that does not hold. Another kind than a pod keeps its own values, with a warning.
func Enforce(m *Merge) {
	required, own := m.requiredEdits()
	if len(required) == 0 {
		return
	}
	if !m.job.IsPod {
		m.warnOfOtherValues(required)
		return
	}
	m.hold(m.root, own)
	m.holdContainers(m.containers, required, own)
}

// EnforceOnApps is Enforce for some containers alone, each as the application's whatever it was before.
func EnforceOnApps(names []string) Stage {
	return func(m *Merge) {
		var apps []*holder
		for _, name := range names {
			if c := m.container(name); c != nil {
				apps = append(apps, c)
			}
		}
		required, own := m.requiredEdits()
		m.holdContainers(apps, required, own)
	}
}

// requiredEdits returns the required templates, and their edits to the object itself.
func (m *Merge) requiredEdits() (required []*Template, own plan) {
	for _, t := range m.order {
		if !t.Required {
			break
		}
		required = append(required, t)
		for _, e := range t.own {
			own.add(e)
		}
	}
	own.sort()
	return required, own
}

func (m *Merge) holdContainers(containers []*holder, required []*Template, own plan) {
	var plans planCache
	for _, c := range containers {
		if m.halted {
			return
		}
		m.hold(c, plans.of(c, m.chosen(c, required)))
		m.holdPodSecurity(c, own)
	}
	for _, t := range required {
		if lacking := t.account.lacking; len(lacking) > 0 {
			m.fail(t, Problemf(ReasonRequired, "it is required, but the pod lacks %s%s", strings.Join(lacking, ", "), whyLacking(t)))
		}
	}
}

// whyLacking is a hint for a pod that was injected and yet lacks something.
func whyLacking(t *Template) string {
	if t.Recorded == nil {
		return ""
	}
	return "; another webhook may have removed that, or the API server if its feature is switched off"
}

func (m *Merge) hold(h *holder, p plan) {
	for _, s := range p {
		strategies[s.field.Strategy].holds(m, h.in(s.field), s.items)
	}
}

// eachRequired reports the edits that do not hold. holds is also given the edits to the item that come after this one.
func (m *Merge) eachRequired(in *collection, items []item, holds func(e *Edit, later item) bool) {
	for _, edits := range items {
		var owner *Template
		for at, e := range edits {
			switch {
			case !m.proceed(e):
			case holds(e, edits[at+1:]):
				owner = e.By
			case in.find(e.Key) == nil:
				m.lacks(e, in.holder.nameOf(e.Field, e.Key))
			default:
				m.differs(e, in.holder.nameOf(e.Field, e.Key), owner)
			}
		}
	}
}

func (m *Merge) lacks(e *Edit, name string) {
	const maxListed = 5
	account := e.By.account
	switch {
	case len(account.lacking) < maxListed:
		account.lacking = append(account.lacking, name)
	case len(account.lacking) == maxListed:
		account.lacking = append(account.lacking, "...")
	}
}

func (m *Merge) differs(e *Edit, name string, owner *Template) {
	if owner != nil && owner != e.By {
		m.fail(e.By, Problemf(ReasonRequired, "%s is required, but template %s sets it otherwise", name, Quote(owner.Name)))
		return
	}
	m.fail(e.By, Problemf(ReasonRequired, "%s is required, but the pod has a different one; remove it from the pod", name))
}

func (m *Merge) warnOfOtherValues(required []*Template) {
	for _, t := range required {
		for _, entry := range t.account.Entries {
			if entry.Action == Kept {
				m.warn(t, Problemf(ReasonRequired, "%s has another value, which stays", entry.Item()))
			}
		}
	}
}

// runsAsInjected reports whether a container has its template's image, command and arguments, before or after other templates' edits.
func (m *Merge) runsAsInjected(c *holder) bool {
	if c.runsAsInjected == nil {
		c.runsAsInjected = new(runsAlike(c.node, c.wanted) || runsAlike(c.node, m.asInjected(c)))
	}
	return *c.runsAsInjected
}

// asInjected returns a template's container as an injection into this pod would leave it, with the other templates' edits.
// They are made to a copy, in a merge whose ledger is thrown away.
func (m *Merge) asInjected(c *holder) *jsontree.Node {
	if c.isNew {
		return c.node
	}
	if c.injected != nil {
		return c.injected
	}
	job := &Job{Object: m.job.Object, IsPod: true, Templates: m.job.Templates, SkipContainers: m.job.SkipContainers}
	aside := &Merge{job: job, document: m.document, meter: meter{ctx: m.ctx}, order: m.order, own: m.own}
	aside.openAccounts()
	defer m.resumeFrom(aside)
	copied := &holder{id: c.id, node: c.wanted.Copy(), list: c.list, owner: c.owner, wanted: c.wanted, isNew: true}
	aside.apply(copied, new(planCache).of(copied, aside.chosen(copied, m.order)))
	c.injected = copied.node
	return c.injected
}

// resumeFrom gives the templates their accounts back, with the work that was done aside.
func (m *Merge) resumeFrom(aside *Merge) {
	for at := range m.Accounts {
		account := &m.Accounts[at]
		t := account.Template
		t.account = account
		account.work += aside.Accounts[at].work + stepsPerEdit
	}
	m.checkDeadline()
}

// Containers lists the names of a template's containers.
func (t *Template) Containers() []string {
	t.read()
	var names []string
	for _, e := range t.own {
		if e.Field.Strategy == podspec.Containers {
			names = append(names, e.Key)
		}
	}
	return names
}
