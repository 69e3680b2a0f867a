package templates

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A piece is on its way to be printed: a helper's skeleton, or a value with the
// layout that indent and nindent have asked for.
type piece struct {
	isSkeleton bool
	skeleton   string
	lines      []place

	slot    slot
	newline bool
	margin  int
}

// layOut evaluates a final call that decides how something is printed. It
// returns nothing if the call is an ordinary one.
func (r *renderer) layOut(s *site, args []any) (*piece, *Error) {
	if len(args) == 0 {
		return nil, nil
	}
	last := args[len(args)-1]
	switch s.name {
	case "include":
		return r.include(args, false)
	case "quote", "squote":
		text, isScalar := scalarText(last)
		if !isScalar || len(args) > 1 {
			return nil, nil
		}
		p := &piece{slot: slot{value: last, text: text, form: asQuoted}}
		if s.name == "squote" {
			p.slot.form = asSingleQuoted
		}
		return p, nil
	case "toJson", "toRawJson", "toPrettyJson", "mustToJson", "mustToRawJson", "mustToPrettyJson":
		result, fault := r.apply(s, args)
		text, _ := result.(string)
		return &piece{slot: slot{value: last, text: text, form: asJSON}}, fault
	case "toYaml":
		return &piece{slot: slot{value: last, form: asYAML}}, nil
	case "trim":
		p, _ := last.(*piece)
		r.trim(p)
		return p, nil
	case "indent", "nindent":
		return r.indent(s, args[0], last)
	}
	return nil, nil
}

func (r *renderer) indent(s *site, width, value any) (*piece, *Error) {
	margin, err := intArgument(width)
	if err != nil || margin < 0 {
		return nil, s.failed(errWidth)
	}
	p, fault := pieceOf(s, value)
	if fault != nil {
		return nil, fault
	}
	if margin > maxRendered {
		return nil, s.tooLarge()
	}
	newline := s.name == "nindent"
	if !p.isSkeleton {
		p.newline, p.margin = p.newline || newline, p.margin+margin
		return p, nil
	}
	if fault := r.grow(margin * (1 + strings.Count(p.skeleton, "\n"))); fault != nil {
		return nil, fault
	}
	spaces := strings.Repeat(" ", margin)
	p.skeleton = choose(newline, "\n", "") + spaces + strings.ReplaceAll(p.skeleton, "\n", "\n"+spaces)
	return p, nil
}

func (r *renderer) trim(p *piece) {
	if p == nil {
		return
	}
	p.newline, p.margin, p.skeleton = false, 0, strings.TrimSpace(p.skeleton)
	parts := cutTokens(p.skeleton)
	if len(parts) == 0 {
		return
	}
	// A value at either end is trimmed too, as it would be in ordinary text.
	trimSlot := func(end part, trim func(string, func(rune) bool) string) {
		if end.slot >= 0 && r.slots[end.slot].form == asText {
			s := &r.slots[end.slot]
			if trimmed := trim(s.text, unicode.IsSpace); trimmed != s.text {
				s.value, s.text = trimmed, trimmed
			}
		}
	}
	trimSlot(parts[0], strings.TrimLeftFunc)
	trimSlot(parts[len(parts)-1], strings.TrimRightFunc)
}

func pieceOf(s *site, value any) (*piece, *Error) {
	if p, ok := value.(*piece); ok {
		return p, nil
	}
	text, isScalar := scalarText(value)
	if !isScalar {
		return nil, &Error{Fault: FaultFunction, Cause: s.result.text + " is " + describe(value) + ", which cannot be printed; use toYaml, toJson, join or range"}
	}
	return &piece{slot: slot{value: value, text: text}}, nil
}

// print writes what an action evaluated to.
func (r *renderer) print(s *site, value any) *Error {
	var fault *Error
	if value == nil {
		if value, fault = r.missing(s.result); fault != nil {
			return fault
		}
	}
	p, fault := pieceOf(s, value)
	switch {
	case fault != nil:
		return fault
	case r.plain:
		r.out = append(r.out, p.slot.text...)
		return r.grow(len(p.slot.text))
	case p.isSkeleton:
		if r.mode.trace {
			r.traceSkeleton(p)
		}
		r.out = append(r.out, p.skeleton...)
		return r.grow(0)
	}
	size := len(p.slot.text)
	if p.slot.form == asYAML {
		size, _ = measure(p.slot.value, maxRendered, 0)
	}
	if fault := r.grow(size + p.margin); fault != nil {
		return fault
	}
	if p.newline {
		r.out = append(r.out, '\n')
	}
	r.out = append(r.out, strings.Repeat(" ", p.margin)...)
	if p.slot.form == asYAML {
		return r.printYAML(s, p.slot.value)
	}
	r.token(s, "", p.slot)
	return nil
}

// printYAML writes a list or map as its items or entries, so that they can
// stand beside the template's own. Within a line it is a single token.
func (r *renderer) printYAML(s *site, value any) *Error {
	line := r.currentLine()
	list, isList := value.([]any)
	entries, isMap := value.(map[string]any)
	inLine, isScalar := len(bytes.Trim(line, " -")) > 0, !isList && !isMap
	if isScalar && !inLine && r.mode.trial && s.result.origin&(fromObject|fromParams) != 0 {
		r.vague = true // a sample's text stands where a real object has structure
	} else if isScalar || inLine {
		r.token(s, "", slot{value: value, form: asYAML})
		return nil
	}
	if fault := r.grow(len(line) * (len(list) + len(entries))); fault != nil {
		return fault
	}
	nextLine := "\n" + strings.Repeat(" ", len(line))
	for i, item := range list {
		r.out = append(r.out, choose(i > 0, nextLine, "")...)
		r.token(s, "- ", slot{value: item, form: asItem})
	}
	for i, key := range slices.Sorted(maps.Keys(entries)) {
		r.out = append(r.out, choose(i > 0, nextLine, "")...)
		r.token(s, "", slot{value: key, form: asYAML})
		r.token(s, ": ", slot{value: entries[key], form: asEntry})
	}
	switch {
	case len(list)+len(entries) > 0:
	case isMap && bytes.HasSuffix(bytes.TrimSpace(r.out), []byte(":")):
		// Under a key it must still be a map, as in emptyDir, and more entries may follow.
		r.token(s, "", slot{text: "{}", form: asVoid})
		r.token(s, ": ", slot{form: asVoid})
	default:
		r.token(s, "#", slot{value: value, form: asComment})
	}
	return r.grow(0)
}

// token puts a value in a slot, and writes a prefix and the slot's token.
func (r *renderer) token(s *site, prefix string, value slot) {
	if r.mode.trace {
		r.traceToken(s.place)
	}
	value.origin = s.result.origin
	r.out = append(append(r.out, prefix...), tokenStart...)
	r.out = append(strconv.AppendInt(r.out, int64(len(r.slots)), 10), tokenEnd...)
	r.slots = append(r.slots, value)
}

func (r *renderer) currentLine() []byte {
	own := r.out[r.base:]
	return own[bytes.LastIndexByte(own, '\n')+1:]
}
