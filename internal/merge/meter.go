package merge

import "context"

// A pod's author controls both sides of several products: containers by globs, containers by the
// size of a parameter. So a merge counts the bytes that it writes and the work that it does as it goes.
const (
	maxPatch = 4 << 20
	// maxWork is for one template. A step is about 10 ns.
	maxWork = 32 << 20

	stepsPerEdit = 8
	bytesPerStep = 8
	// stepsPerLook is the work between two looks at the clock, which take 5 steps each.
	stepsPerLook = 4 << 10

	// operationSize is what a JSON patch takes for an operation, beside its value and its field's name.
	operationSize = 48
	// entrySize is what an entry of the ledger counts for against the server's budget.
	entrySize = 16
	// reserveStep keeps an ordinary pod from ever calling Reserve.
	reserveStep = 16 << 10
	patchSlack  = 256
)

type meter struct {
	ctx context.Context
	// atWork is the template whose edit is being decided.
	atWork *Template
	// halted means that the rest of the merge would be wasted.
	halted         bool
	bytes, entries int
	stepsSinceLook int
}

// proceed reports whether an edit is still to be decided, and counts it.
func (m *Merge) proceed(e *Edit) bool { return m.spend(e.By, stepsPerEdit) }

// spend counts work that is about to be done for a template, and reports whether to do it.
func (m *Merge) spend(t *Template, steps int) bool {
	m.atWork = t
	t.account.work += steps
	if t.account.work > maxWork {
		m.fail(t, Problemf(ReasonLimit, "merging it into this pod takes more than the limit of 32 million steps"))
	}
	m.stepsSinceLook += steps
	if m.stepsSinceLook > stepsPerLook {
		m.checkDeadline()
	}
	return !m.halted && t.account.Failure == nil
}

// spendOn is spend for reading some bytes.
func (m *Merge) spendOn(t *Template, bytes int) bool { return m.spend(t, bytes/bytesPerStep) }

func (m *Merge) checkDeadline() {
	m.stepsSinceLook = 0
	if !m.halted && m.ctx.Err() != nil {
		m.failAll(Problemf(ReasonDeadline, "the request's deadline passed"))
	}
}

// grow counts bytes of the patch.
func (m *Merge) grow(t *Template, bytes int) {
	t.account.bytes += bytes
	m.bytes += bytes
	if m.bytes > maxPatch {
		m.failLargest()
	}
	m.reserve()
}

func (m *Merge) reserve() {
	lacking := m.bytes + entrySize*m.entries - m.job.reserved
	if lacking < reserveStep || m.job.Reserve == nil || m.halted {
		return
	}
	m.job.reserved += lacking
	if !m.job.Reserve(lacking) {
		m.halt(Problemf(ReasonOverloaded, "the server has no room for the patch"))
	}
}

// failLargest blames the limit of the patch on the template with the most in it.
func (m *Merge) failLargest() {
	largest := &m.Accounts[0]
	for at := range m.Accounts {
		if m.Accounts[at].bytes > largest.bytes {
			largest = &m.Accounts[at]
		}
	}
	m.fail(largest.Template, Problemf(ReasonLimit, "the patch would be larger than the limit of 4 MiB"))
	m.halted = true
}
