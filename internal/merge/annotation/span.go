package annotation

// A Span identifies a part of a value that we wrote, without holding it.
type Span struct {
	// At and Length count bytes of a text, or words of a command.
	At, Length int
	Sum        uint32
	// Over is what a variable was before.
	Over Base
	// Was is the start of an image as its author spelt it, or a pod-level request before it was raised.
	Was string
}

// Base is what a variable was before we added text to it.
type Base string

// The bases.
const (
	OverValue   Base = "value"
	OverNoValue Base = "noValue" // it had a name and no value
	OverSource  Base = "source"  // it had valueFrom, which is now in NAME_ORIGINAL
	OverNothing Base = "nothing" // the container lacked it
	OverEnvFrom Base = "envFrom" // the container's env lacked it, and NAME_ORIGINAL has what envFrom may give
	// OverOptionalSource is OverSource in a manifest, where the source has lost its optional: true.
	OverOptionalSource Base = "optionalSource"
	// OverImage means that the container lacked it, and that the span is no template's text but a copy of the image's.
	OverImage Base = "image"
)

// IsNew reports whether the container lacked the variable.
func (b Base) IsNew() bool { return b == OverNothing || b == OverEnvFrom || b == OverImage }

// HasOriginal reports whether we added NAME_ORIGINAL beside the variable.
func (b Base) HasOriginal() bool {
	return b == OverSource || b == OverEnvFrom || b == OverOptionalSource
}

// OriginalSuffix ends the name of the variable that takes over the source of one that a template extends.
const OriginalSuffix = "_ORIGINAL"

// The sum is polynomial so that it can roll: other webhooks move our text by
// adding theirs, and it can then be found in one pass.
const sumBase = 16777619

// Checksum returns the Sum of a text.
func Checksum(text string) uint32 {
	var sum uint32
	for i := range len(text) {
		sum = sum*sumBase + uint32(text[i])
	}
	return sum
}

// Find returns where a span's text is in value now, or -1. It spends what it reads.
func (s *Status) Find(span Span, value string) int {
	if span.Length <= 0 || span.Length > len(value) {
		return -1
	}
	s.Spend(span.Length)
	if s.IsSpent() {
		return -1
	}
	if span.At >= 0 && span.At <= len(value)-span.Length && Checksum(value[span.At:span.At+span.Length]) == span.Sum {
		return span.At
	}
	s.Spend(len(value))
	if s.IsSpent() {
		return -1
	}
	leaving := uint32(1)
	for range span.Length {
		leaving *= sumBase
	}
	sum := Checksum(value[:span.Length])
	for at := 0; ; at++ {
		if sum == span.Sum {
			return at
		}
		if at+span.Length == len(value) {
			return -1
		}
		sum = sum*sumBase + uint32(value[at+span.Length]) - leaving*uint32(value[at])
	}
}
