package merge

import (
	"context"
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/podspec"
)

// Job is an object and the templates that apply to it.
type Job struct {
	// Object is edited in place.
	Object *jsontree.Node
	// Written is the object as its author wrote it, if it has been given defaults since.
	Written *jsontree.Node
	IsPod   bool
	// Templates are in the order of their priority.
	Templates []*Template

	StatusKey string
	Record    *annotation.Record
	// SkipContainers names the containers that the pod keeps from optional templates.
	SkipContainers map[string]bool
	// Explain keeps in the ledger what changed nothing, too.
	Explain bool
	// AtAdmission means that the API server is waiting, and will add the token mount if we do not.
	AtAdmission bool
	// Reserve is told of the bytes that the patch is about to take, and may refuse them. It may be nil.
	Reserve func(bytes int) bool

	reserved int // by this and by earlier merges of the job
}

// A Merge is one attempt at a job. If it has Failures, the object is not to be used until it is reverted.
type Merge struct {
	Ledger
	// Patch is set by WritePatch, if anything changed.
	Patch []byte

	job *Job
	*document
	meter
	// order has the required templates first, since no other may stand in their way.
	order []*Template
	own   plan // the edits to the object itself
}

// A Stage is one part of a merge.
type Stage func(*Merge)

// Run takes a job through the stages, until one of them has a failure. It does not panic.
func Run(ctx context.Context, job *Job, stages ...Stage) (m *Merge) {
	m = &Merge{job: job, meter: meter{ctx: ctx}}
	m.openAccounts()
	defer func() {
		if cause := recover(); cause != nil {
			m.failAtWork(Internal(cause))
		}
	}()
	m.prepare()
	for _, stage := range stages {
		stage(m)
		if len(m.Failures) > 0 {
			m.forgiveRivals()
			break
		}
	}
	return m
}

func (m *Merge) openAccounts() {
	m.Accounts = make([]Account, len(m.job.Templates))
	for at, t := range m.job.Templates {
		m.Accounts[at].Template = t
		t.account = &m.Accounts[at]
	}
}

func (m *Merge) prepare() {
	m.order = requiredFirst(m.job.Templates)
	for _, t := range m.order {
		m.atWork = t
		t.read()
		for _, e := range t.own {
			m.own.add(e)
		}
	}
	m.atWork = nil
	m.own.sort()
	m.document = newDocument(m.job.Object, m.job.Written, m.job.IsPod)
}

// Apply makes the edits: first those to the object, which add all containers and volumes, and then
// those to each container. So a template can reach a later one's sidecar, and mount its volume.
func Apply(m *Merge) {
	m.checkDeadline()
	m.refuseStatusEdits()
	m.apply(m.root, m.own)
	m.keepDefaultContainer()
	m.checkDeadline()
	var plans planCache
	for _, c := range m.containers {
		if m.halted {
			return
		}
		m.needOwnVolumes(c)
		m.apply(c, plans.of(c, m.chosen(c, m.order)))
	}
	m.checkDeadline()
}

func (m *Merge) apply(h *holder, p plan) {
	for _, s := range p {
		in := h.in(s.field)
		if problem := in.check(); problem != nil {
			m.halt(problem)
			return
		}
		if items := m.withoutIntruders(in, p, s); len(items) > 0 {
			strategies[s.field.Strategy].apply(m, in, items)
		}
	}
}

func (m *Merge) refuseStatusEdits() {
	for _, e := range m.own.edits(podspec.PodFields().Named("metadata.annotations"), m.job.StatusKey) {
		m.fail(e.By, Problemf(ReasonRender, "a template cannot set the annotation %s", e.Key))
	}
}

// A planCache has the plan of the last container, which is usually that of the next.
type planCache struct {
	entries   []*appEntry
	completes bool
	plan      plan
}

func (p *planCache) of(c *holder, entries []*appEntry) plan {
	completes := c.runsToCompletion()
	if completes == p.completes && slices.Equal(entries, p.entries) {
		return p.plan
	}
	*p = planCache{entries: entries, completes: completes}
	for _, entry := range entries {
		for _, e := range entry.edits {
			if !completes || !e.Field.ItemRow(e.Key).LongRunning {
				p.plan.add(e)
			}
		}
	}
	p.plan.sort()
	return p.plan
}

// WritePatch turns the edited object into a JSON patch.
func WritePatch(m *Merge) {
	if !m.Changed() {
		return
	}
	patch, err := m.job.Object.AppendPatch(make([]byte, 0, m.bytes+patchSlack))
	switch {
	case err != nil:
		m.halt(Internal(err))
	case len(patch) > maxPatch:
		m.failLargest()
	default:
		m.Patch = patch
	}
}
