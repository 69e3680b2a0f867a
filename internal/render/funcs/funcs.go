// Package funcs holds what a template can call. A function depends only on
// its arguments and changes none of them. One whose time or result can outgrow
// its arguments says so beforehand, in its Cost.
package funcs

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/sprig/v3"

	"github.com/injector/injector/internal/message"
)

// A Function is something that a template can call.
type Function struct {
	// Call is nil for those that act on the render itself, such as include.
	Call     func(args []any) (any, error)
	Arity    int
	Variadic bool
	// Cost is nil if the time and the result are in proportion to the arguments.
	Cost func(Arguments) Cost

	// Corrected marks a function that fails where sprig's does not. A template that was stored with
	// such a mistake must still load, so a trial notes the failure for lint and goes on with StandIn.
	Corrected bool
	StandIn   any

	TakesMissing bool
	Shallow      bool // does not look inside its arguments
	Selects      bool // returns an argument or a part of one
	Passes       bool // takes values as they are, and changes no text; the others get value.Bare of them

	// The rest say how a pod's text gets from the arguments into the result.
	Joins       bool // its result has each text that it was given, whole and in one piece
	Decodes     bool // it can make any text of a plain word
	Subject     int  // the argument that it cuts or searches, if that is not the last
	Replacement int  // the argument that it puts into its subject, if any
}

const (
	// Print is the function of an action that only prints. Nobody can type it.
	Print = "(print)"
	// SampleText stands in for data that is not at hand while a template is tried.
	SampleText = "sample"
)

// The functions that have each property of a Function.
const (
	takingMissing = `index eq ne default empty coalesce required byName ` + Print
	selecting     = `index default coalesce required get dig first last mustFirst mustLast ternary ` + Print
	shallow       = selecting + ` all any append dict empty hasKey include keys kindIs kindOf len list mustAppend mustPrepend
		mustPush omit pick prepend push tuple typeIs typeIsLike typeOf values`
	passing = selecting + ` all any append byName chunk compact concat deepCopy dict empty eq fail include initial kindIs kindOf
		list merge mergeOverwrite mustAppend mustChunk mustCompact mustDeepCopy mustInitial mustMerge mustMergeOverwrite
		mustPrepend mustPush mustRest mustReverse mustSlice ne omit pick pluck prepend push rest reverse slice tuple values`
	joining = `cat indent join lower mustToJson mustToPrettyJson mustToRawJson nindent print printf
		println quote replace squote swapcase title toJson toPrettyJson toRawJson toString toYaml untitle upper`
)

var all = sync.OnceValue(func() map[string]*Function {
	all := fromSprig(sprig.TxtFuncMap())
	for names, cost := range costs() {
		for name := range strings.FieldsSeq(names) {
			all[name].Cost = cost
		}
	}
	for name := range strings.FieldsSeq(takingMissing) {
		all[name].TakesMissing = true
	}
	for name := range strings.FieldsSeq(shallow) {
		all[name].Shallow = true
	}
	for name := range strings.FieldsSeq(selecting) {
		all[name].Selects = true
	}
	for name := range strings.FieldsSeq(passing) {
		all[name].Passes = true
	}
	for name := range strings.FieldsSeq(joining) {
		all[name].Joins = true
	}
	all["b64dec"].Decodes, all["b32dec"].Decodes = true, true
	all["replace"].Replacement = 1
	return all
})

// Names lists the functions.
func Names() []string {
	return slices.AppendSeq(slices.Collect(maps.Keys(all())), maps.Keys(searches()))
}

// Find returns the function for one call in a template's text, or why there is none.
func Find(name string) (f *Function, cause string) {
	if f := all()[name]; f != nil {
		return f, ""
	}
	if s, found := searches()[name]; found {
		return s.function(), ""
	}
	for reason, names := range refused() {
		if slices.Contains(strings.Fields(names), name) {
			return nil, "the function " + name + " is not available: " + reason
		}
	}
	return nil, fmt.Sprintf("unknown function %q%s", name, message.DidYouMean(name, Names()))
}
