package templates

import (
	"bytes"
	"strings"
)

// To find the source of a rendered line, a render is repeated with tracing on.
// It notes one place for each line that is not blank, since indent and trim
// add and remove only blank ones.

func isBlank[T string | []byte](line T) bool { return strings.TrimSpace(string(line)) == "" }

// startsLine reports whether the next thing written is the first on its line.
func (r *renderer) startsLine() bool {
	own := bytes.TrimRight(r.out[r.base:], " \t")
	return len(own) == 0 || own[len(own)-1] == '\n'
}

func (r *renderer) traceText(text []byte) {
	from := r.program.texts[&text[0]]
	for i, line := range bytes.Split(text, []byte("\n")) {
		if !isBlank(line) && (i > 0 || r.startsLine()) {
			r.lines = append(r.lines, from.source.line(from.line+i))
		}
	}
}

func (r *renderer) traceToken(at place) {
	if r.startsLine() {
		r.lines = append(r.lines, at)
	}
}

func (r *renderer) traceSkeleton(p *piece) {
	lines := p.lines
	if first, _, _ := strings.Cut(p.skeleton, "\n"); len(lines) > 0 && !isBlank(first) && !r.startsLine() {
		lines = lines[1:]
	}
	r.lines = append(r.lines, lines...)
}

// places returns the source of each rendered line, by its number.
func (r *renderer) places(start place) func(line int) place {
	byLine, next := []place{start}, 0
	for line := range bytes.Lines(r.out) {
		at := byLine[len(byLine)-1]
		if !isBlank(line) && next < len(r.lines) {
			at, next = r.lines[next], next+1
		}
		byLine = append(byLine, at)
	}
	return func(line int) place { return byLine[min(line, len(byLine)-1)] }
}
