package value

// The limits that more than one part of the engine keeps to.
const (
	// MaxRendered bounds the rendered text, and each function's result.
	MaxRendered = 1 << 20
	MaxNesting  = 100
	// ItemSize is what an item of a list or map counts for beside its text.
	ItemSize = 8
)

// OverLimit returns a Limit error. The cause names the limit.
func OverLimit(cause string) *Error { return &Error{Fault: FaultLimit, Cause: cause} }

// TooMuchText is the error for MaxRendered.
func TooMuchText() *Error { return OverLimit("the rendered text is larger than the limit of 1 MiB") }

// TooDeep is the error for MaxNesting.
func TooDeep() *Error { return OverLimit("nesting is deeper than the limit of 100") }
