package templates

import (
	"bytes"
	"strconv"
	"strings"
)

// A slot holds one printed value.
type slot struct {
	value  any
	text   string // how the value reads on its own; for asJSON, its JSON
	form   form
	origin origin
}

// form says which function printed a value, and so how it reads within longer text.
type form uint8

const (
	asText form = iota
	asQuoted
	asSingleQuoted
	asVoid // an entry that stands for an empty map
	// The forms from here on can be structure.
	asJSON
	asYAML
	asItem    // follows the "- " of a list from toYaml
	asEntry   // follows the "KEY: " of a map from toYaml
	asComment // an empty list or map from toYaml, behind a "#"
)

// wholeSlot returns the slot that makes up all of a scalar, or nil.
func (f *filler) wholeSlot(n *node) *slot {
	if len(n.parts) != 1 || n.parts[0].slot < 0 || n.style >= foldedStyle {
		return nil
	}
	return &f.slots[n.parts[0].slot]
}

// text returns a scalar with its values filled in, and whether it is to be read as a literal.
func (f *filler) text(n *node) (text string, literal bool) {
	if n.parts == nil {
		return n.text, n.style == plainStyle
	}
	if whole := f.wholeSlot(n); whole != nil && (whole.form != asJSON || n.style == plainStyle) {
		if text, isScalar := scalarText(whole.value); isScalar {
			_, literal = whole.value.(spelled)
			return text, literal
		}
		if whole.form != asJSON {
			return f.yaml(n, whole.value), false
		}
	}
	var out []byte
	for _, p := range n.parts {
		if p.slot < 0 {
			out = append(out, p.text...)
		} else {
			out = f.appendSlot(out, n, &f.slots[p.slot])
		}
	}
	return string(out), false
}

// appendSlot writes a value within longer text as Helm would have printed it.
func (f *filler) appendSlot(out []byte, n *node, s *slot) []byte {
	var text string
	switch s.form {
	case asText, asJSON:
		return append(out, s.text...)
	case asQuoted:
		return strconv.AppendQuote(out, s.text)
	case asSingleQuoted:
		return append(append(append(out, '\''), s.text...), '\'')
	case asVoid:
		return append(bytes.TrimSuffix(out, []byte(": ")), s.text...)
	case asYAML:
		text = f.yaml(n, s.value)
	case asComment:
		out, text = bytes.TrimSuffix(out, []byte("#")), f.yaml(n, s.value)
	case asItem:
		text = strings.TrimPrefix(f.yaml(n, []any{s.value}), "- ")
	case asEntry:
		out, text = bytes.TrimSuffix(out, []byte(" ")), strings.TrimPrefix(f.yaml(n, map[string]any{"k": s.value}), "k:")
	}
	line := out[bytes.LastIndexByte(out, '\n')+1:]
	margin := len(line) - len(bytes.TrimLeft(line, " -"))
	if s.form == asItem {
		margin = max(margin-len("- "), 0)
	}
	if len(out)+len(text)+margin*strings.Count(text, "\n") > maxRendered {
		f.report(n, errRendered())
		return out
	}
	return append(out, strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", margin))...)
}

func (f *filler) yaml(n *node, value any) string {
	text, err := yamlText(value)
	if err != nil {
		f.report(n, &Error{Fault: FaultFunction, Cause: "toYaml failed", Detail: err.Error()})
	}
	return text
}
