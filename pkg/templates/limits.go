package templates

// MaxEnvValue is the most bytes that one variable's value may have. Linux
// refuses to start a program with a longer one.
const MaxEnvValue = 128 << 10

const (
	maxSource   = 256 << 10
	maxRendered = 1 << 20
	maxSteps    = 100_000
	maxNesting  = 100

	// maxWork bounds the bytes that functions read and write in one render, so
	// that a loop within the other limits cannot take minutes or gigabytes.
	maxWork = 128 << 20
	// maxArgument bounds a list or map that a function would walk. Parts can be
	// shared, so a value may be far larger than the memory it takes.
	maxArgument = 4 << 20
	// itemSize is what an item of a list or map counts for beside its text.
	itemSize = 8
)

func limitError(cause string) *Error { return &Error{Fault: FaultLimit, Cause: cause} }

func errSource() *Error   { return limitError("the file is larger than the limit of 256 KiB") }
func errRendered() *Error { return limitError("the rendered text is larger than the limit of 1 MiB") }
func errResult() *Error   { return limitError("the result is larger than the limit of 1 MiB") }
func errNesting() *Error  { return limitError("nesting is deeper than the limit of 100") }

func errSteps() *Error {
	return limitError("rendering takes more than the limit of 100,000 loop and call steps")
}

func errWork() *Error {
	return limitError("functions handle more than the limit of 128 MiB in all the steps of one render")
}
