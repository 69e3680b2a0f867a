package podspec

import (
	"cmp"

	"github.com/injector/injector/internal/jsontree"
)

// Mode says what a template's variable does to one of its name that the container has.
type Mode string

// The modes.
const (
	ModeKeep    Mode = "keep"
	ModeReplace Mode = "replace"
	ModeAppend  Mode = "append"
	ModePrepend Mode = "prepend"
	ModeUnion   Mode = "union"
	ModePairs   Mode = "pairs" // union, by what is before each item's =
)

// Modes returns the names that a template may give.
func Modes() []string {
	return []string{string(ModeKeep), string(ModeReplace), string(ModeAppend), string(ModePrepend), string(ModeUnion), string(ModePairs)}
}

// ModeOf returns a variable's mode, which is keep unless it names another.
func ModeOf(variable *jsontree.Node) Mode { return cmp.Or(Mode(variable.StrAt("mode")), ModeKeep) }

// Extends reports whether the mode joins its text to the container's value.
func (m Mode) Extends() bool { return m == ModeAppend || m == ModePrepend || m.IsList() }

// IsList reports whether the mode's text is items, each of which is there or not.
func (m Mode) IsList() bool { return m == ModeUnion || m == ModePairs }

// SeparatorOf returns what stands between a variable's items, or between its text and the container's.
func SeparatorOf(variable *jsontree.Node) string {
	if ModeOf(variable).IsList() {
		return cmp.Or(variable.StrAt("separator"), ",")
	}
	return cmp.Or(variable.StrAt("separator"), " ")
}
