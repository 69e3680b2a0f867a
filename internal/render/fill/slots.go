package fill

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/injector/injector/internal/render/data"
	"github.com/injector/injector/internal/render/fault"
)

// A Slot holds one printed value.
type Slot struct {
	Value  any
	Text   string // how the value reads on its own; for AsJSON, its JSON
	Form   Form
	Origin fault.Origin
}

// Form says which function printed a value, and so how it reads within longer text.
type Form uint8

// The forms. Those from AsJSON on can be structure.
const (
	AsText Form = iota
	AsQuoted
	AsSingleQuoted
	AsVoid // an entry that stands for an empty map
	AsJSON
	AsYAML
	AsItem    // follows the "- " of a list from toYaml
	AsEntry   // follows the "KEY: " of a map from toYaml
	AsComment // an empty list or map from toYaml, behind a "#"
)

// wholeSlot returns the slot that makes up all of a scalar, or nil.
func (f *Filler) wholeSlot(n *node) *Slot {
	if len(n.parts) != 1 || n.parts[0].Slot < 0 || n.style >= data.Folded {
		return nil
	}
	return &f.slots[n.parts[0].Slot]
}

// text returns a scalar with its values filled in, and whether it is to be read as a literal.
func (f *Filler) text(n *node) (text string, isLiteral bool) {
	if n.parts == nil {
		return n.text, n.style == data.Plain
	}
	if whole := f.wholeSlot(n); whole != nil && (whole.Form != AsJSON || n.style == data.Plain) {
		if text, isScalar := data.Text(whole.Value); isScalar {
			_, isLiteral = whole.Value.(data.Spelled)
			return text, isLiteral
		}
		if whole.Form != AsJSON {
			return f.yaml(n, whole.Value), false
		}
	}
	var out []byte
	for _, p := range n.parts {
		if p.Slot < 0 {
			out = append(out, p.Text...)
		} else {
			out = f.appendSlot(out, n, &f.slots[p.Slot])
		}
	}
	return string(out), false
}

// appendSlot writes a value within longer text as Helm would have printed it.
func (f *Filler) appendSlot(out []byte, n *node, s *Slot) []byte {
	var text string
	switch s.Form {
	case AsText, AsJSON:
		return append(out, s.Text...)
	case AsQuoted:
		return strconv.AppendQuote(out, s.Text)
	case AsSingleQuoted:
		return append(append(append(out, '\''), s.Text...), '\'')
	case AsVoid:
		return append(bytes.TrimSuffix(out, []byte(": ")), s.Text...)
	case AsYAML:
		text = f.yaml(n, s.Value)
	case AsComment:
		out = bytes.TrimSuffix(out, []byte("#"))
		text = f.yaml(n, s.Value)
	case AsItem:
		text = strings.TrimPrefix(f.yaml(n, []any{s.Value}), "- ")
	case AsEntry:
		out = bytes.TrimSuffix(out, []byte(" "))
		text = strings.TrimPrefix(f.yaml(n, map[string]any{"k": s.Value}), "k:")
	}
	// Only a text of several lines looks back for its margin, or many values on one line would take quadratic time.
	breaks, margin := strings.Count(text, "\n"), 0
	if breaks > 0 {
		line := out[bytes.LastIndexByte(out, '\n')+1:]
		margin = len(line) - len(bytes.TrimLeft(line, " -"))
	}
	if s.Form == AsItem {
		margin = max(margin-len("- "), 0)
	}
	f.margins += margin * breaks
	if len(out)+len(text)+f.margins > fault.MaxRendered {
		f.report(n, fault.TooMuchText())
		return out
	}
	return append(out, strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", margin))...)
}

func (f *Filler) yaml(n *node, value any) string {
	if f.gaveUp() {
		return ""
	}
	if refusal := f.AffordYAML(value); refusal != nil {
		f.report(n, refusal)
		return ""
	}
	text, err := data.ToYAML(value)
	if err != nil {
		f.report(n, &fault.Error{Kind: fault.Function, Cause: "toYaml failed", Detail: err.Error()})
	}
	return text
}
