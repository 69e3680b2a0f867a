package inject

// A span identifies text that we added to a variable, without holding it.
type span struct {
	at, length int
	sum        uint32
	over       base
}

// base is what a variable was before we added text to it.
type base string

const (
	overValue   base = "value"
	overNoValue base = "noValue" // it had a name and no value
	overSource  base = "source"  // it had valueFrom, which is now in NAME_ORIGINAL
	overNothing base = "nothing" // the container lacked it
)

// The sum is polynomial so that it can roll: other webhooks move our text by
// adding theirs, and it can then be found in one pass.
const sumBase = 16777619

func checksum(text string) uint32 {
	var sum uint32
	for i := range len(text) {
		sum = sum*sumBase + uint32(text[i])
	}
	return sum
}

// find returns where the text is in value now, or -1.
func (s *span) find(value string) int {
	if s.length <= 0 || s.length > len(value) {
		return -1
	}
	if s.at >= 0 && s.at <= len(value)-s.length && checksum(value[s.at:s.at+s.length]) == s.sum {
		return s.at
	}
	leaving := uint32(1)
	for range s.length {
		leaving *= sumBase
	}
	sum := checksum(value[:s.length])
	for at := 0; ; at++ {
		if sum == s.sum {
			return at
		}
		if at+s.length == len(value) {
			return -1
		}
		sum = sum*sumBase + uint32(value[at+s.length]) - leaving*uint32(value[at])
	}
}
