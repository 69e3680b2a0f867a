package render

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/injector/injector/internal/render/data"
	"github.com/injector/injector/internal/render/fault"
	"github.com/injector/injector/internal/render/fill"
	"github.com/injector/injector/internal/render/program"
)

// A piece is on its way to be printed: a helper's skeleton, or a value with the
// layout that indent and nindent have asked for.
type piece struct {
	isSkeleton bool
	skeleton   string
	lines      []fault.Place

	slot    fill.Slot
	newline bool
	margin  int
}

// layOut evaluates a final call that decides how something is printed. It
// returns nothing if the call is an ordinary one.
func (r *renderer) layOut(s *program.Site, args []any) (*piece, *fault.Error) {
	if len(args) == 0 {
		return nil, nil
	}
	last := args[len(args)-1]
	switch s.Name {
	case "include":
		return r.include(args, false)
	case "quote":
		return quoted(args, fill.AsQuoted), nil
	case "squote":
		return quoted(args, fill.AsSingleQuoted), nil
	case "toJson", "toRawJson", "toPrettyJson", "mustToJson", "mustToRawJson", "mustToPrettyJson":
		result, err := r.apply(s, args)
		text, _ := result.(string)
		return &piece{slot: fill.Slot{Value: last, Text: text, Form: fill.AsJSON}}, err
	case "toYaml":
		return &piece{slot: fill.Slot{Value: last, Form: fill.AsYAML}}, nil
	case "trim":
		p, _ := last.(*piece)
		r.trim(p)
		return p, nil
	case "indent", "nindent":
		return r.indent(s, args[0], last)
	}
	return nil, nil
}

func quoted(args []any, form fill.Form) *piece {
	text, isScalar := data.Text(args[0])
	if !isScalar || len(args) > 1 {
		return nil
	}
	return &piece{slot: fill.Slot{Value: args[0], Text: text, Form: form}}
}

func (r *renderer) indent(s *program.Site, width, value any) (*piece, *fault.Error) {
	margin, notWhole := data.Int(width)
	if notWhole != nil || margin < 0 {
		return nil, failed(s, errors.New("the width must be a whole number that is not negative"))
	}
	p, err := pieceOf(s, value)
	if err != nil {
		return nil, err
	}
	if margin > fault.MaxRendered {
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
	parts := fill.Parts(p.skeleton)
	if len(parts) == 0 {
		return
	}
	// A value at either end is trimmed too, as it would be in ordinary text.
	trimSlot := func(end fill.Part, trim func(string, func(rune) bool) string) {
		if end.Slot < 0 || r.slots[end.Slot].Form != fill.AsText {
			return
		}
		s := &r.slots[end.Slot]
		if trimmed := trim(s.Text, unicode.IsSpace); trimmed != s.Text {
			s.Value, s.Text = trimmed, trimmed
		}
	}
	trimSlot(parts[0], strings.TrimLeftFunc)
	trimSlot(parts[len(parts)-1], strings.TrimRightFunc)
}

func pieceOf(s *program.Site, value any) (*piece, *fault.Error) {
	if p, ok := value.(*piece); ok {
		return p, nil
	}
	text, isScalar := data.Text(value)
	if !isScalar {
		cause := s.Result.Text + " is " + data.Describe(value) + ", which cannot be printed; use toYaml, toJson, join or range"
		return nil, &fault.Error{Kind: fault.Function, Cause: cause}
	}
	return &piece{slot: fill.Slot{Value: value, Text: text}}, nil
}

// print writes what an action evaluated to.
func (r *renderer) print(s *program.Site, value any) *fault.Error {
	if value == nil {
		standIn, err := r.missing(s.Result)
		if err != nil {
			return err
		}
		value = standIn
	}
	p, err := pieceOf(s, value)
	switch {
	case err != nil:
		return err
	case r.plain:
		r.out = append(r.out, p.slot.Text...)
		return r.grow(len(p.slot.Text))
	case p.isSkeleton:
		r.traceSkeleton(p)
		r.out = append(r.out, p.skeleton...)
		return r.grow(0)
	}
	if err := r.makeRoom(p); err != nil {
		return err
	}
	if p.newline {
		r.out = append(r.out, '\n')
	}
	r.out = append(r.out, strings.Repeat(" ", p.margin)...)
	if p.slot.Form == fill.AsYAML {
		return r.printYAML(s, p.slot.Value)
	}
	r.token(s, "", p.slot)
	return nil
}

// makeRoom accounts for a value that is about to be printed, and for the nodes that it may become.
func (r *renderer) makeRoom(p *piece) *fault.Error {
	size := len(p.slot.Text)
	if p.slot.Form >= fill.AsJSON {
		extent := data.Measure(p.slot.Value, fault.MaxRendered)
		if p.slot.Form == fill.AsYAML {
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
func (r *renderer) printYAML(s *program.Site, value any) *fault.Error {
	list, isList := value.([]any)
	entries, isMap := value.(map[string]any)
	isScalar := !isList && !isMap
	margin, startsLine := r.margin()
	if isScalar && startsLine && r.trial && s.Result.Origin&fault.FromAuthor != 0 {
		r.vague = true // a sample's text stands where a real object has structure
	} else if isScalar || !startsLine {
		r.token(s, "", fill.Slot{Value: value, Form: fill.AsYAML})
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
		r.token(s, "- ", fill.Slot{Value: item, Form: fill.AsItem})
	}
	for i, key := range slices.Sorted(maps.Keys(entries)) {
		if i > 0 {
			r.out = append(r.out, nextLine...)
		}
		r.token(s, "", fill.Slot{Value: key, Form: fill.AsYAML})
		r.token(s, ": ", fill.Slot{Value: entries[key], Form: fill.AsEntry})
	}
	switch {
	case len(list)+len(entries) > 0:
	case isMap && bytes.HasSuffix(bytes.TrimSpace(r.out), []byte(":")):
		// Under a key it must still be a map, as in emptyDir, and more entries may follow.
		r.token(s, "", fill.Slot{Text: "{}", Form: fill.AsVoid})
		r.token(s, ": ", fill.Slot{Form: fill.AsVoid})
	default:
		r.token(s, "#", fill.Slot{Value: value, Form: fill.AsComment})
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
func (r *renderer) token(s *program.Site, prefix string, value fill.Slot) {
	r.traceToken(s.Place)
	value.Origin = s.Result.Origin
	r.out = fill.AppendToken(append(r.out, prefix...), len(r.slots))
	r.slots = append(r.slots, value)
}
