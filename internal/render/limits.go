package render

import (
	"github.com/injector/injector/internal/render/funcs"
	"github.com/injector/injector/internal/render/value"
)

// text/template cannot be cancelled, so a render keeps its own accounts: of the
// text that it writes, of its steps, of the work of its functions, and of memory.
const (
	maxSteps = 100_000
	// callWork is what a call or a step counts for, whatever data it handles.
	callWork = 64
	// deadlineWork is how much work is done between looks at the deadline.
	deadlineWork = 16 << 10
	// stepsPerWork turns a function's steps into work.
	stepsPerWork = 8
)

// Limits are the limits of a render that depend on who wrote the template, in bytes.
type Limits struct {
	// Text bounds the rendered text, and Kept the memory in which the engine keeps that parsed for later renders.
	Text, Kept int
	// Work bounds what functions read and write, so that a loop within the other limits cannot take minutes or gigabytes.
	Work int
}

// DefaultLimits returns those of the platform's templates.
func DefaultLimits() Limits { return Limits{Text: value.MaxRendered, Kept: 16 << 20, Work: 128 << 20} }

// Room is reserved in bytes of a review, each of which stands for about 12 of memory.
const (
	roomPerSkeletonByte = 4   // it is parsed as YAML
	roomPerItem         = 32  // a node of YAML, of data and of JSON
	roomPerNode         = 192 // of YAML that a function reads or writes
	// smallRoom is not asked for, so that a usual render never asks.
	smallRoom = 16 << 10
)

// step accounts for a run of a loop's body or of a helper.
func (r *renderer) step() *value.Error {
	r.steps++
	if r.steps > maxSteps+1 { // the template itself is not a step
		return value.OverLimit("rendering takes more than the limit of 100,000 loop and call steps")
	}
	return r.charge(callWork)
}

// grow accounts for rendered text.
func (r *renderer) grow(size int) *value.Error {
	r.size += size
	// Empty values count for nothing, but their tokens take room.
	if r.size > r.limits.Text || len(r.out) > 2*r.limits.Text {
		return value.OverLimit("the rendered text is larger than the limit of " + value.SizeText(r.limits.Text))
	}
	return r.hold(size)
}

// charge accounts for work, and now and then looks at the deadline.
func (r *renderer) charge(work int) *value.Error {
	before := r.work
	r.work += work
	if r.work > r.limits.Work {
		return value.OverLimit("functions handle more than the limit of " + value.SizeText(r.limits.Work) + " in all the steps of one render")
	}
	if r.work/deadlineWork != before/deadlineWork {
		return r.deadline()
	}
	return nil
}

func (r *renderer) deadline() *value.Error {
	if r.done() != nil {
		return &value.Error{Fault: value.FaultDeadline, Cause: "rendering did not end before the deadline"}
	}
	return nil
}

// hold asks the caller for room, once enough is owed.
func (r *renderer) hold(room int) *value.Error {
	r.owed += room
	if r.owed < smallRoom || r.reserve == nil {
		return nil
	}
	owed := r.owed
	r.owed = 0
	if !r.reserve(owed) {
		return &value.Error{Fault: value.FaultNoRoom, Cause: "the server has no room to render it"}
	}
	return nil
}

// afford refuses a call that would cost too much, before it is made.
func (r *renderer) afford(name string, cost funcs.Cost) *value.Error {
	if cost.Steps > funcs.MaxSteps {
		return value.OverLimit(name + ": its arguments would take more than the limit of 64 million steps for one call")
	}
	if cost.Bytes > funcs.MaxBytes || cost.Items > funcs.MaxItems {
		return tooLarge(name)
	}
	if cost.Nodes > funcs.MaxNodes {
		return value.OverLimit(name + ": the value has more than the limit of 16,000 items and entries for YAML text")
	}
	if err := r.hold(int(cost.Items*roomPerItem + cost.Nodes*roomPerNode)); err != nil {
		return err
	}
	return r.charge(int(max(cost.Bytes, 0) + cost.Items*value.ItemSize + cost.Nodes*callWork + cost.Steps/stepsPerWork))
}

func tooLarge(name string) *value.Error {
	return value.OverLimit(name + ": the result is larger than the limit of 1 MiB")
}
