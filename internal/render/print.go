package render

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/injector/injector/internal/render/value"
)

// A piece is on its way to be printed: a helper's skeleton, or a value with the
// layout that indent and nindent have asked for.
type piece struct {
	isSkeleton bool
	skeleton   string
	lines      []value.Place
	spans      []value.Span

	slot    slot
	newline bool
	margin  int
}

// layOut evaluates a final call that decides how something is printed. It
// returns nothing if the call is an ordinary one.
func (r *renderer) layOut(s *site, args []any) (*piece, *value.Error) {
	if len(args) == 0 {
		return nil, nil
	}
	last := args[len(args)-1]
	switch s.Name {
	case "include":
		return r.include(args, false)
	case "quote":
		return quoted(args, asQuoted), nil
	case "squote":
		return quoted(args, asSingleQuoted), nil
	case "toJson", "toRawJson", "toPrettyJson", "mustToJson", "mustToRawJson", "mustToPrettyJson":
		result, err := r.apply(s, args)
		text, _ := value.Text(result)
		return &piece{slot: slot{Value: last, Text: text, JSON: result, Form: asJSON}}, err
	case "toYaml":
		return &piece{slot: slot{Value: last, Form: asYAML}}, nil
	case "trim":
		p, _ := last.(*piece)
		r.trim(p)
		return p, nil
	case "indent", "nindent":
		return r.indent(s, args[0], last)
	}
	return nil, nil
}

func quoted(args []any, form form) *piece {
	text, isScalar := value.Text(args[0])
	if !isScalar || len(args) > 1 {
		return nil
	}
	return &piece{slot: slot{Value: args[0], Text: text, Form: form}}
}

func (r *renderer) indent(s *site, width, printed any) (*piece, *value.Error) {
	margin, notWhole := value.Int(width)
	if notWhole != nil || margin < 0 {
		return nil, failed(s, errors.New("the width must be a whole number that is not negative"))
	}
	p, isPiece := printed.(*piece)
	if !isPiece {
		scalar, err := pieceOf(s, printed)
		if err != nil {
			return nil, err
		}
		p = &scalar
	}
	if margin > value.MaxRendered {
		return nil, tooLarge(s.Name)
	}
	if !p.isSkeleton {
		p.newline = p.newline || s.Name == "nindent"
		p.margin += margin
		return p, nil
	}
	if err := r.grow(margin * (1 + strings.Count(p.skeleton, "\n"))); err != nil {
		return nil, err
	}
	nextLine := "\n" + strings.Repeat(" ", margin)
	start := nextLine
	if s.Name == "indent" {
		start = nextLine[1:]
	}
	p.skeleton = start + strings.ReplaceAll(p.skeleton, "\n", nextLine)
	return p, nil
}

func (r *renderer) trim(p *piece) {
	if p == nil {
		return
	}
	p.newline, p.margin = false, 0
	p.skeleton = strings.TrimSpace(p.skeleton)
	parts := value.Parts(p.skeleton)
	if len(parts) == 0 {
		return
	}
	// A value at either end is trimmed too, as it would be in ordinary text.
	if s := r.textSlot(parts[0]); s != nil {
		s.keep(len(s.Text)-len(strings.TrimLeftFunc(s.Text, unicode.IsSpace)), len(s.Text))
	}
	if s := r.textSlot(parts[len(parts)-1]); s != nil {
		s.keep(0, len(strings.TrimRightFunc(s.Text, unicode.IsSpace)))
	}
}

// textSlot returns the slot of a part that is a value printed as plain text, or nil.
func (r *renderer) textSlot(p value.Part) *slot {
	if p.Slot < 0 || r.slots[p.Slot].Form != asText {
		return nil
	}
	return &r.slots[p.Slot]
}

// pieceOf returns a piece by value, so that most prints need no allocation.
func pieceOf(s *site, printed any) (piece, *value.Error) {
	if p, ok := printed.(*piece); ok {
		return *p, nil
	}
	text, isScalar := value.Text(printed)
	if !isScalar {
		cause := s.Result.Text + " is " + value.Describe(printed) + ", which cannot be printed; use toYaml, toJson, join or range"
		return piece{}, &value.Error{Fault: value.FaultFunction, Cause: cause}
	}
	return piece{slot: slot{Value: printed, Text: text}}, nil
}

// print writes what an action evaluated to.
func (r *renderer) print(s *site, printed any) *value.Error {
	if printed == nil {
		standIn, err := r.missing(s.Result)
		if err != nil {
			return err
		}
		printed = standIn
	}
	p, err := pieceOf(s, printed)
	switch {
	case err != nil:
		return err
	case r.plain:
		at := len(r.out) - r.base
		for _, span := range value.SpansOf(r.tracker.restoreKeys(printed)) {
			r.spans = append(r.spans, value.Span{Start: at + span.Start, End: at + span.End, From: span.From})
		}
		r.out = append(r.out, p.slot.Text...)
		return r.grow(len(p.slot.Text))
	case p.isSkeleton:
		r.traceSkeleton(&p)
		r.out = append(r.out, p.skeleton...)
		return r.grow(0)
	}
	if err := r.makeRoom(&p); err != nil {
		return err
	}
	if p.newline {
		r.out = append(r.out, '\n')
	}
	r.out = append(r.out, strings.Repeat(" ", p.margin)...)
	if p.slot.Form == asYAML {
		return r.printYAML(s, p.slot.Value)
	}
	r.token(s, "", p.slot)
	return nil
}

// makeRoom accounts for a value that is about to be printed, and for the nodes that it may become.
func (r *renderer) makeRoom(p *piece) *value.Error {
	size := len(p.slot.Text)
	if p.slot.Form >= asJSON {
		extent := value.Measure(p.slot.Value, value.MaxRendered)
		if p.slot.Form == asYAML {
			size = extent.Bytes
		}
		if err := r.hold(extent.Items * roomPerItem); err != nil {
			return err
		}
	}
	return r.grow(size + p.margin)
}

// printYAML writes a list or map as its items or entries, so that they can
// stand beside the template's own. Within a line it is a single token.
func (r *renderer) printYAML(s *site, printed any) *value.Error {
	list, isList := printed.([]any)
	entries, isMap := printed.(map[string]any)
	isScalar := !isList && !isMap
	margin, startsLine := r.margin()
	if isScalar && startsLine && r.trial && s.Result.Origin&value.FromAuthor != 0 {
		r.vague = true // a sample's text stands where a real object has structure
	} else if isScalar || !startsLine {
		r.token(s, "", slot{Value: printed, Form: asYAML})
		return nil
	}
	if err := r.grow(margin * (len(list) + len(entries))); err != nil {
		return err
	}
	nextLine := "\n" + strings.Repeat(" ", margin)
	for i, item := range list {
		if i > 0 {
			r.out = append(r.out, nextLine...)
		}
		r.token(s, "- ", slot{Value: item, Form: asItem})
	}
	for i, key := range slices.Sorted(maps.Keys(entries)) {
		if i > 0 {
			r.out = append(r.out, nextLine...)
		}
		r.token(s, "", slot{Value: key, Form: asYAML})
		r.token(s, ": ", slot{Value: entries[key], Form: asEntry})
	}
	switch {
	case len(list)+len(entries) > 0:
	case isMap && bytes.HasSuffix(bytes.TrimSpace(r.out), []byte(":")):
		// Under a key it must still be a map, as in emptyDir, and more entries may follow.
		r.token(s, "", slot{Text: "{}", Form: asEmptyMap})
		r.token(s, ": ", slot{Form: asEmptyMap})
	default:
		r.token(s, "#", slot{Value: printed, Form: asComment})
	}
	return r.grow(0)
}

// margin returns the width of the spaces and dashes at the end of the output, and whether its line has nothing else.
func (r *renderer) margin() (width int, startsLine bool) {
	own := r.out[r.base:]
	before := bytes.TrimRight(own, " -")
	return len(own) - len(before), len(before) == 0 || before[len(before)-1] == '\n'
}

// token puts a value in a slot, and writes a prefix and the slot's token.
func (r *renderer) token(s *site, prefix string, printed slot) {
	r.traceToken(s.Place)
	printed.Origin = s.Result.Origin
	printed.Value = r.tracker.restoreKeys(printed.Value)
	r.out = value.AppendToken(append(r.out, prefix...), len(r.slots))
	r.slots = append(r.slots, printed)
}
