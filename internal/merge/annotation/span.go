package annotation

// A Span identifies a part of a value that we wrote, without holding it.
type Span struct {
	// At and Length count bytes of a text, or words of a command.
	At, Length int
	Sum        uint32
	// Over is what a variable was before.
	Over Base
	// Was is the start of an image as its author spelt it.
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
)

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

// Find returns where a span's text is in value now, or -1.
func (r *Record) Find(s Span, value string) int {
	if s.Length <= 0 || s.Length > len(value) || !r.Spend(s.Length) {
		return -1
	}
	if s.At >= 0 && s.At <= len(value)-s.Length && Checksum(value[s.At:s.At+s.Length]) == s.Sum {
		return s.At
	}
	if !r.Spend(len(value)) {
		return -1
	}
	leaving := uint32(1)
	for range s.Length {
		leaving *= sumBase
	}
	sum := Checksum(value[:s.Length])
	for at := 0; ; at++ {
		if sum == s.Sum {
			return at
		}
		if at+s.Length == len(value) {
			return -1
		}
		sum = sum*sumBase + uint32(value[at+s.Length]) - leaving*uint32(value[at])
	}
}
