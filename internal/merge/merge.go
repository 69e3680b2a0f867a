package merge

import (
	"context"
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
)

// Job is an object and the templates that apply to it.
type Job struct {
	// Object is edited in place.
	Object *jsontree.Node
	// Written is the object as its author wrote it, if it has been given defaults since.
	Written *jsontree.Node
	IsPod   bool
	// FromWorkload means that the pod is made of a manifest's pod template. It will have a controller, though it names none yet.
	FromWorkload bool
	// Templates are in the order of their priority.
	Templates []*Template

	// Status is what the annotation under StatusKey says of earlier calls. It is nil on the first call.
	Status    *annotation.Status
	StatusKey string
	Outside   Outside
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
// Its stages hand out its parts: no strategy sees the whole.
type Merge struct {
	*Ledger
	// Patch is set by WritePatch, if anything changed.
	Patch []byte

	job *Job
	doc *document
	// order has the required templates first, since no other may stand in their way.
	order []*Template
}

// A Stage is one part of a merge.
type Stage func(*Merge)

// Run takes a job through the stages, until one of them has a failure. It does not panic.
func Run(ctx context.Context, job *Job, stages ...Stage) (m *Merge) {
	for index, t := range job.Templates {
		t.index = index
	}
	m = &Merge{Ledger: newLedger(job.Templates, newBudget(ctx, job), job.Explain), job: job, order: requiredFirst(job.Templates)}
	defer func() {
		if cause := recover(); cause != nil {
			m.failForPanic(cause)
		}
		m.dropUnblocked()
	}()
	m.doc = newDocument(job.Object, job.Written, job.IsPod)
	finishes := job.willFinish()
	for _, t := range m.order {
		m.budget.spend(t, 1)
		t.read(finishes)
	}
	m.doc.plan = ownPlan(m.order)
	for _, stage := range stages {
		stage(m)
		if len(m.Failures) > 0 {
			break
		}
	}
	return m
}

// ownPlan returns the templates' edits to the object itself.
func ownPlan(templates []*Template) plan {
	var p plan
	for _, t := range templates {
		for _, e := range t.own {
			p.add(e)
		}
	}
	p.sort()
	return p
}

func (m *Merge) editor() *editor {
	return &editor{doc: m.doc, earlier: m.job.Status, ledger: m.Ledger, budget: m.budget, outside: &m.job.Outside}
}

func (m *Merge) chooser() *chooser {
	return &chooser{editor: m.editor(), templates: m.order, skipped: m.job.SkipContainers}
}

// Apply makes the edits: first those to the object, which add all containers and volumes, and then
// those to each container. So a template can reach a later one's sidecar, and mount its volume.
func Apply(m *Merge) {
	m.budget.checkDeadline()
	for _, e := range m.doc.plan.edits(podField("metadata.annotations"), m.job.StatusKey) {
		m.fail(e.By, problemf(ReasonRender, "a template cannot set the annotation %s", e.Key))
	}
	ch := m.chooser()
	ed := ch.editor
	ed.applyPlan(m.doc.root, m.doc.plan)
	keepDefaultContainer(ed)
	unmountToken(m.doc, m.Ledger)
	moveImageVolumes(ed, m.order)
	m.budget.checkDeadline()
	// Few templates edit the others' sidecars, and 200 that each add one must not cost 40,000 checks.
	forSidecars := slices.DeleteFunc(slices.Clone(m.order), func(t *Template) bool { return !t.editsSidecars() })
	for _, c := range m.doc.containers {
		templates := m.order
		if c.isNew {
			templates = forSidecars
		}
		failForMissingVolumes(m.Ledger, m.doc, c)
		ed.applyPlan(c, ch.planFor(c, templates))
	}
	m.budget.checkDeadline()
}

// WritePatch turns the edited object into a JSON patch.
func WritePatch(m *Merge) {
	if !m.Changed() {
		return
	}
	// The budget has not counted the token mounts and the status annotation's path.
	const uncounted = 512
	patch := m.job.Object.AppendPatch(make([]byte, 0, m.budget.bytes+uncounted))
	if len(patch) > maxPatch {
		m.budget.abortForSize()
	}
	m.Patch = patch
}
