package manifest

import (
	"regexp"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

var anyLineEnd = regexp.MustCompile(`\r\n?|\n`)

func withLF(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// TextAsSaved is Text with the line ends and the byte order mark of the original.
// If the original mixes line ends, each line that stays keeps its own, and a new line ends as the one before it.
func (f *File) TextAsSaved() string {
	original, hasMark := strings.CutPrefix(f.original, byteOrderMark)
	text := f.Text()
	if strings.Contains(original, "\r") {
		text = withLineEndsOf(original, text)
	}
	if hasMark {
		text = byteOrderMark + text
	}
	return text
}

// withLineEndsOf gives an edited text, which has LF, the line ends of its original.
func withLineEndsOf(original, edited string) string {
	before, ends := withLF(original), anyLineEnd.FindAllString(original, -1)
	var out strings.Builder
	end, done := ends[0], 0
	keepUpTo := func(offset int) {
		for line := range strings.Lines(before[done:offset]) {
			if content, isEnded := strings.CutSuffix(line, "\n"); isEnded {
				end, ends = ends[0], ends[1:]
				line = content + end
			}
			out.WriteString(line)
		}
	}
	for _, edit := range udiff.Lines(before, edited) {
		keepUpTo(edit.Start)
		out.WriteString(strings.ReplaceAll(edit.New, "\n", end))
		ends, done = ends[strings.Count(before[edit.Start:edit.End], "\n"):], edit.End
	}
	keepUpTo(len(before))
	return out.String()
}
