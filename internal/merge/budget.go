// A pod's author controls both sides of several products. With 30,000 globs in a parameter and 3,000
// containers, a pod of 300 KB asks for 90 million matches. So a merge counts its work before it does it,
// and its bytes as it writes them. Past a limit or the deadline it is aborted, and Run reports why.

package merge

import (
	"context"
	"slices"

	"github.com/injector/injector/internal/jsontree"
)

const (
	maxPatch = 4 << 20
	// maxSteps is for one template. A step is about 10 ns.
	maxSteps = 32 << 20

	stepsPerEdit = 8
	bytesPerStep = 8
	// stepsPerLook is the work between two looks at the clock, which take 5 steps each.
	stepsPerLook = 4 << 10

	// operationSize is what a JSON patch takes for an operation, beside its value and its field's name.
	operationSize = 48
	// entrySize is what an entry of the ledger counts for against the server's memory.
	entrySize = 16
	// reserveStep keeps an ordinary pod from ever calling Reserve.
	reserveStep = 16 << 10
)

// A budget counts what one merge has used.
type budget struct {
	ctx context.Context
	job *Job
	// stepsOf and bytesOf are by the index of a template.
	stepsOf, bytesOf []int
	bytes, entries   int
	stepsSinceLook   int
	// working is the template that was counted last, which is blamed for a panic.
	working *Template
}

func newBudget(ctx context.Context, job *Job) *budget {
	return &budget{ctx: ctx, job: job, stepsOf: make([]int, len(job.Templates)), bytesOf: make([]int, len(job.Templates))}
}

// An aborted is what abort panics with, and Run recovers.
type aborted struct {
	problem *Problem
	blamed  []*Template
}

// abort ends a merge whose rest would be wasted. The templates fail; with none, the problem is the object's.
func abort(problem *Problem, blamed ...*Template) { panic(aborted{problem, blamed}) }

// spend counts work that is about to be done for a template.
func (b *budget) spend(t *Template, steps int) {
	b.working = t
	b.stepsOf[t.index] += steps
	if b.stepsOf[t.index] > maxSteps {
		abort(problemf(ReasonLimit, "merging it into this pod takes more than the limit of 32 million steps"), t)
	}
	b.stepsSinceLook += steps
	if b.stepsSinceLook > stepsPerLook {
		b.checkDeadline()
	}
}

// spendBytes is spend for reading some bytes.
func (b *budget) spendBytes(t *Template, bytes int) { b.spend(t, bytes/bytesPerStep) }

// spendComparison is spend for comparing a value, if there is one, with an edit's.
func (b *budget) spendComparison(e *Edit, have *jsontree.Node) {
	if have != nil {
		b.spendBytes(e.By, have.Size()+e.Want.Size())
	}
}

func (b *budget) checkDeadline() {
	b.stepsSinceLook = 0
	if b.ctx.Err() != nil {
		abort(problemf(ReasonDeadline, "the request's deadline passed"), b.job.Templates...)
	}
}

// grow counts bytes that a template adds to the patch.
func (b *budget) grow(t *Template, bytes int) {
	b.bytesOf[t.index] += bytes
	b.bytes += bytes
	if b.bytes > maxPatch {
		b.abortForSize()
	}
	b.reserve()
}

// abortForSize blames the limit of the patch on the template with the most in it.
func (b *budget) abortForSize() {
	largest := b.job.Templates[slices.Index(b.bytesOf, slices.Max(b.bytesOf))]
	abort(problemf(ReasonLimit, "the patch would be larger than the limit of 4 MiB"), largest)
}

// reserve asks the server for the memory that the merge has grown by.
func (b *budget) reserve() {
	lacking := b.bytes + entrySize*b.entries - b.job.reserved
	if lacking < reserveStep || b.job.Reserve == nil {
		return
	}
	b.job.reserved += lacking
	granted := b.job.Reserve(lacking)
	if !granted {
		abort(problemf(ReasonOverloaded, "the server has no room for the patch"))
	}
}
