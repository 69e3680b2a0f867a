package render

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/injector/injector/internal/render/value"
)

// A slot holds one printed value.
type slot struct {
	Value  any
	Text   string // how the value reads on its own; for asJSON, its JSON
	JSON   any    // for asJSON, Text as the function returned it, which may be a PodText
	Form   form
	Origin value.Origin
}

// keep cuts a slot's text down to a part of it.
func (s *slot) keep(start, end int) {
	if end-start < len(s.Text) {
		s.Value, s.Text = value.Substring(s.Value, start, end), s.Text[start:end]
	}
}

// form says which function printed a value, and so how it reads within longer text.
type form uint8

// The forms. Those from asJSON on can be structure.
const (
	asText form = iota
	asQuoted
	asSingleQuoted
	asEmptyMap // an entry that stands for an empty map
	asJSON
	asYAML
	asItem    // follows the "- " of a list from toYaml
	asEntry   // follows the "KEY: " of a map from toYaml
	asComment // an empty list or map from toYaml, behind a "#"
)

// wholeSlot returns the slot that makes up all of a scalar, or nil.
func (f *filler) wholeSlot(n *value.Node) *slot {
	if len(n.Parts) != 1 || n.Parts[0].Slot < 0 || n.Style >= value.Folded {
		return nil
	}
	return &f.slots[n.Parts[0].Slot]
}

// text returns a scalar with its values filled in, and whether it is to be read as a literal.
func (f *filler) text(n *value.Node) (text string, isLiteral bool) {
	if n.Parts == nil {
		return n.Text, n.Style == value.Plain
	}
	if whole := f.wholeSlot(n); whole != nil && (whole.Form != asJSON || n.Style == value.Plain) {
		if text, isScalar := value.Text(whole.Value); isScalar {
			return text, value.IsSpelled(whole.Value)
		}
		if whole.Form != asJSON {
			return f.yaml(n, whole.Value), false
		}
	}
	var out []byte
	for _, p := range n.Parts {
		if p.Slot < 0 {
			out = append(out, p.Text...)
		} else {
			out = f.appendSlot(out, n, &f.slots[p.Slot])
		}
	}
	return string(out), false
}

// spansOf finds the pod's text within the text of a scalar, by filling that a second time with brackets.
func (f *filler) spansOf(n *value.Node, text string) []value.Span {
	if n.PodText != nil {
		return value.SpansOf(n.PodText)
	}
	var from value.Source
	b := brackets{tracker: f.tracker}
	twin := filler{affordYAML: f.affordYAML}
	scalar := &value.Node{Kind: n.Kind, Style: n.Style, Parts: slices.Clone(n.Parts)}
	for i, p := range n.Parts {
		if p.Slot < 0 {
			continue
		}
		s := f.slots[p.Slot]
		if source, found := f.tracker.firstSource(s.Value); found {
			from, s = source, s.inBrackets(&b)
		}
		scalar.Parts[i].Slot = len(twin.slots)
		twin.slots = append(twin.slots, s)
	}
	if from == (value.Source{}) {
		return nil
	}
	bracketed, _ := twin.text(scalar)
	b.count = 0 // A slot of JSON has its text twice, and only one is printed.
	if marked, agrees := b.read(text, bracketed); agrees {
		return value.SpansOf(marked)
	}
	return value.SpansOf(value.WithSpans(text, value.Span{End: len(text), From: from}))
}

func (s slot) inBrackets(b *brackets) slot {
	s.Value = b.around(s.Value)
	if s.Form == asJSON {
		s.Text, _ = value.Text(b.around(s.JSON))
	} else {
		s.Text, _ = value.Text(s.Value)
	}
	return s
}

// appendSlot writes a value within longer text as Helm would have printed it.
func (f *filler) appendSlot(out []byte, n *value.Node, s *slot) []byte {
	var text string
	switch s.Form {
	case asText, asJSON:
		return append(out, s.Text...)
	case asQuoted:
		return strconv.AppendQuote(out, s.Text)
	case asSingleQuoted:
		return append(append(append(out, '\''), s.Text...), '\'')
	case asEmptyMap:
		return append(bytes.TrimSuffix(out, []byte(": ")), s.Text...)
	case asYAML:
		text = f.yaml(n, s.Value)
	case asComment:
		out = bytes.TrimSuffix(out, []byte("#"))
		text = f.yaml(n, s.Value)
	case asItem:
		text = strings.TrimPrefix(f.yaml(n, []any{s.Value}), "- ")
	case asEntry:
		out = bytes.TrimSuffix(out, []byte(" "))
		text = strings.TrimPrefix(f.yaml(n, map[string]any{"k": s.Value}), "k:")
	}
	// Only a text of several lines looks back for its margin, or many values on one line would take quadratic time.
	breaks, margin := strings.Count(text, "\n"), 0
	if breaks > 0 {
		line := out[bytes.LastIndexByte(out, '\n')+1:]
		margin = len(line) - len(bytes.TrimLeft(line, " -"))
	}
	if s.Form == asItem {
		margin = max(margin-len("- "), 0)
	}
	f.margins += margin * breaks
	if len(out)+len(text)+f.margins > value.MaxRendered {
		f.report(n, value.TooMuchText())
		return out
	}
	return append(out, strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", margin))...)
}

func (f *filler) yaml(n *value.Node, printed any) string {
	if f.gaveUp() {
		return ""
	}
	if refusal := f.affordYAML(printed); refusal != nil {
		f.report(n, refusal)
		return ""
	}
	text, err := value.ToYAML(printed)
	if err != nil {
		f.report(n, &value.Error{Fault: value.FaultFunction, Cause: "toYaml failed", Detail: err.Error()})
	}
	return text
}
