package render

import (
	"bytes"
	"context"
	"math"
	"strconv"
	"strings"

	"github.com/injector/injector/internal/render/value"
)

// To find the source of a rendered line, a render is repeated with tracing on.
// It notes one place for each line that is not blank, since indent and trim
// add and remove only blank ones.

// A tracedRender is a render that knows the source of each of its lines.
type tracedRender struct {
	program  *Program
	skeleton string
	parsed   *value.Node // once it is needed
	slots    []slot
	places   []value.Place // by the number of the line; the first is the template's start
}

// trace renders again. If that fails, all is traced to the template's start.
func (e *Engine) trace(ctx context.Context, in *Input) *tracedRender {
	t := &tracedRender{program: e.program, places: []value.Place{e.program.Start()}}
	r := e.renderer()
	if r.render(ctx, e.dot(in, &r.tracker), mode{trial: in.Trial, noFractions: in.noFractions, trace: true, reserve: in.Reserve}) != nil {
		return t
	}
	t.skeleton, t.slots = string(r.out), r.slots
	noted := r.lines
	for line := range strings.Lines(t.skeleton) {
		at := t.places[len(t.places)-1]
		if !isBlank(line) && len(noted) > 0 {
			at, noted = noted[0], noted[1:]
		}
		t.places = append(t.places, at)
	}
	return t
}

func (t *tracedRender) placeOf(line int) value.Place { return t.places[min(line, len(t.places)-1)] }

// find follows keys and list indexes as far as they lead, and returns that node and the line that names it.
func (t *tracedRender) find(path []string) (n *value.Node, line int) {
	n = t.root()
	line = n.Line
	for _, step := range path {
		i, err := strconv.Atoi(step)
		key, under := n.Entry(step)
		switch {
		case err == nil && n.Kind == value.ListNode && i >= 0 && i < len(n.Items):
			n, line = n.Items[i], n.Items[i].Line
		case key != nil:
			n, line = under, key.Line
		default:
			return n, line
		}
	}
	return n, line
}

func (t *tracedRender) root() *value.Node {
	if t.parsed == nil {
		root, err := value.ParseSkeleton(t.skeleton)
		if err != nil {
			root = &value.Node{} // Render has reported the fault.
		}
		t.parsed = root
	}
	return t.parsed
}

// locate returns the source of a rendered field, or of the nearest field above it that was rendered.
// Nobody can open a built-in helper, so a field from one has the template's last line before it.
func (t *tracedRender) locate(path []string) value.Place {
	_, line := t.find(path)
	for t.placeOf(line).File == builtInFile {
		line--
	}
	return t.placeOf(line)
}

// originAt says where the values that were printed within a field came from.
func (t *tracedRender) originAt(path []string) value.Origin {
	field, _ := t.find(path)
	return originOf(field, t.slots)
}

// isSteered reports whether a pod's author may steer a branch that touches a field or the gap after it.
func (t *tracedRender) isSteered(path []string) bool {
	last, first := t.find(path)
	for len(last.Items) > 0 {
		last = last.Items[len(last.Items)-1]
	}
	next := lineAfter(t.root(), last.Line)
	end := t.placeOf(next)
	if next == math.MaxInt {
		end.Line = math.MaxInt
	}
	return t.program.isSteered(t.placeOf(first), end)
}

// lineAfter returns the first line beyond a given one on which a node starts, or the greatest int.
func lineAfter(n *value.Node, line int) int {
	if n.Line > line {
		return n.Line
	}
	first := math.MaxInt
	for _, item := range n.Items {
		first = min(first, lineAfter(item, line))
	}
	return first
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

// startsLine reports whether the next thing written is the first on its line.
func (r *renderer) startsLine() bool {
	own := bytes.TrimRight(r.out[r.base:], " \t")
	return len(own) == 0 || own[len(own)-1] == '\n'
}

func (r *renderer) traceText(text []byte) {
	if !r.trace {
		return
	}
	for i, line := range strings.Split(string(text), "\n") {
		if !isBlank(line) && (i > 0 || r.startsLine()) {
			r.lines = append(r.lines, r.program.placeOfText(text, i))
		}
	}
}

func (r *renderer) traceToken(at value.Place) {
	if r.trace && r.startsLine() {
		r.lines = append(r.lines, at)
	}
}

func (r *renderer) traceSkeleton(p *piece) {
	if len(p.lines) == 0 {
		return
	}
	lines := p.lines
	first, _, _ := strings.Cut(p.skeleton, "\n")
	if !isBlank(first) && !r.startsLine() {
		lines = lines[1:]
	}
	r.lines = append(r.lines, lines...)
}
