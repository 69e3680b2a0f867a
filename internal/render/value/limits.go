package value

import "fmt"

// The limits that more than one part of the engine keeps to.
const (
	// MaxRendered bounds the rendered text, and each function's result.
	MaxRendered = 1 << 20
	MaxNesting  = 100
	// ItemSize is what an item of a list or map counts for beside its text.
	ItemSize = 8
)

// weightPerNode is an estimate of the memory that a node holds, with the JSON or the value that is made of it.
const weightPerNode = 250

// Weight estimates the bytes of memory that a node and all within it hold.
func (n *Node) Weight() int {
	weight := weightPerNode + 2*len(n.Text)
	for _, item := range n.Items {
		weight += item.Weight()
	}
	return weight
}

// SizeText writes a whole number of KiB or MiB.
func SizeText(bytes int) string {
	if bytes < 1<<20 {
		return fmt.Sprintf("%d KiB", bytes>>10)
	}
	return fmt.Sprintf("%d MiB", bytes>>20)
}

// OverLimit returns a Limit error. The cause names the limit.
func OverLimit(cause string) *Error { return &Error{Fault: FaultLimit, Cause: cause} }

// TooMuchText is the error for MaxRendered.
func TooMuchText() *Error { return OverLimit("the rendered text is larger than the limit of 1 MiB") }

// TooDeep is the error for MaxNesting.
func TooDeep() *Error { return OverLimit("nesting is deeper than the limit of 100") }
