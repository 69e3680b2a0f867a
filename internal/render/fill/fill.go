// Package fill walks YAML with a schema and makes JSON, putting each printed value
// in the place of its token. What it fills in is never parsed as YAML.
package fill

import (
	"errors"
	"strconv"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/internal/render/data"
	"github.com/injector/injector/internal/render/fault"
	"github.com/injector/injector/internal/render/schema"
	"github.com/injector/injector/internal/validity"
)

// maxErrors is where filling stops: a loop can repeat a fault thousands of times.
const maxErrors = 200

// A Filler fills one skeleton at a time. Using it again saves allocations.
type Filler struct {
	// AffordYAML may refuse to have a value written as YAML, which is needed where toYaml prints into a text.
	AffordYAML func(value any) *fault.Error

	slots   []Slot
	path    []pathStep
	margins int            // bytes that indenting printed YAML has added
	errs    []*fault.Error // lines are those of the YAML text
}

type pathStep struct {
	key   string
	index int // of a list item, else -1
}

// filled is the JSON of a node without tokens, made once for all requests.
type filled struct {
	schema *schema.Schema
	json   *jsontree.Node
}

// Fill returns the JSON for a skeleton and its slots, or nil if it adds nothing
// or is faulty. The parts without tokens are sealed, and shared through known.
func (f *Filler) Fill(known *Skeletons, skeleton []byte, slots []Slot, s *schema.Schema) (*jsontree.Node, []*fault.Error) {
	root, err := known.parse(skeleton)
	if err != nil {
		return nil, []*fault.Error{err}
	}
	f.slots = slots
	body := f.fill(root, s)
	errs := f.errs
	clear(f.path[:cap(f.path)]) // Its keys may be the request's.
	*f = Filler{AffordYAML: f.AffordYAML, path: f.path}
	return body, errs
}

// Map returns the JSON for the sound entries of a map without tokens, and the faults of the others.
func Map(n *data.Node, s *schema.Schema) (*jsontree.Node, []*fault.Error) {
	var f Filler
	object := f.object(nodeOf(n), s)
	return object, f.errs
}

func (f *Filler) fill(n *node, s *schema.Schema) *jsontree.Node {
	if n.varies {
		return f.convert(n, s)
	}
	known := n.filled.Load()
	if known != nil && known.schema == s {
		return known.json
	}
	before := len(f.errs)
	out := f.convert(n, s)
	// Past maxErrors a fault leaves no mark, so nothing is known to be sound.
	if len(f.errs) > before || f.gaveUp() {
		return nil
	}
	if out != nil {
		out.As(f.key()).Seal()
	}
	n.filled.Store(&filled{schema: s, json: out})
	return out
}

func (f *Filler) gaveUp() bool { return len(f.errs) >= maxErrors }

// key returns the name of the field that is being filled, or "" for a list's item.
func (f *Filler) key() string {
	if len(f.path) == 0 {
		return ""
	}
	return strings.Clone(f.path[len(f.path)-1].key)
}

func (f *Filler) convert(n *node, s *schema.Schema) *jsontree.Node {
	switch {
	case n.kind == data.NullNode || s.Kind == podspec.Opaque || f.gaveUp():
		return nil
	case s.Forbidden != "":
		f.reportFrom(n, n.origin, &fault.Error{Cause: s.Forbidden})
		return nil
	case s.Kind < podspec.List:
		return f.scalar(n, s)
	}
	if whole := f.wholeSlot(n); whole != nil && whole.Form >= AsJSON {
		n = printedNode(whole.Value, n.line, whole.Origin)
	}
	before := len(f.errs)
	var out *jsontree.Node
	switch {
	case n.kind == data.ListNode && s.Kind == podspec.List:
		out = f.list(n, s)
	case n.kind == data.MapNode && s.Kind != podspec.List:
		out = f.object(n, s)
	case !f.isEmpty(n):
		f.reportFrom(n, n.origin, &fault.Error{Cause: wrongStructure(n, s)})
	}
	if out == nil || len(f.errs) > before || (out.Len() == 0 && !s.KeepsEmpty()) {
		return nil
	}
	f.checkWhole(n, s, out)
	return out
}

func wrongStructure(n *node, s *schema.Schema) string {
	wanted := data.MapNode
	if s.Kind == podspec.List {
		wanted = data.ListNode
	}
	cause := "must be " + wanted.String() + ", not " + n.kind.String()
	first := n
	if n.kind == data.MapNode {
		first = n.items[0]
	}
	if hint := pasted(first); hint != "" {
		return cause + "; " + hint
	}
	if n.parts != nil {
		return cause + "; a printed value is only text, so use toYaml or toJson for structure"
	}
	return cause
}

// pasted names a no-break space that has made YAML's own signs part of a scalar, or returns "".
func pasted(n *node) string {
	if n.style != data.Plain {
		return ""
	}
	return message.YAMLPlain(n.text)
}

func (f *Filler) checkWhole(n *node, s *schema.Schema, out *jsontree.Node) {
	before := len(f.errs)
	for _, name := range s.Required {
		if out.Get(name) == nil {
			f.reportFrom(n, n.origin, &fault.Error{Cause: name + " is required", Absent: true})
		}
	}
	if s.Whole == nil || len(f.errs) > before {
		return
	}
	if cause := s.Whole(out); cause != "" {
		f.report(n, &fault.Error{Cause: cause, Absent: out.Len() == 0})
	}
}

// isEmpty reports whether n is a list or map with nothing in it.
func (f *Filler) isEmpty(n *node) bool {
	onlyVoid := n.kind == data.MapNode && len(n.items) == 2 && f.isVoid(n.items[0])
	return n.kind != data.ScalarNode && (len(n.items) == 0 || onlyVoid)
}

func (f *Filler) isVoid(key *node) bool {
	whole := f.wholeSlot(key)
	return whole != nil && whole.Form == AsVoid
}

func (f *Filler) list(n *node, s *schema.Schema) *jsontree.Node {
	items := make([]*jsontree.Node, 0, len(n.items))
	for i, item := range n.items {
		f.path = append(f.path, pathStep{index: i})
		if out := f.fill(item, s.Element); out != nil {
			items = append(items, out)
		}
		f.path = f.path[:len(f.path)-1]
	}
	return jsontree.Array(items...)
}

func (f *Filler) object(n *node, s *schema.Schema) *jsontree.Node {
	members := make([]*jsontree.Node, 0, len(n.items)/2)
	seen := make(map[string]*node, min(len(n.items)/2, 8))
	for i := 0; i < len(n.items) && !f.gaveUp(); i += 2 {
		keyNode, value := n.items[i], n.items[i+1]
		if f.isVoid(keyNode) {
			continue
		}
		key, _ := f.text(keyNode)
		f.path = append(f.path, pathStep{key: key, index: -1})
		if first := seen[key]; first != nil {
			f.reportFrom(keyNode, f.originOf(keyNode)|f.originOf(first), &fault.Error{Cause: "duplicate key"})
		} else if member := f.member(keyNode, key, value, s); member != nil {
			members = append(members, member.As(key))
		}
		seen[key] = keyNode
		f.path = f.path[:len(f.path)-1]
	}
	return jsontree.Object(members...)
}

// member returns the JSON for what is under a key of a struct or map, or nil.
func (f *Filler) member(keyNode *node, key string, value *node, s *schema.Schema) *jsontree.Node {
	if cause := badKey(key, s); cause != "" {
		e := &fault.Error{Cause: cause}
		if hint := pasted(keyNode); hint != "" {
			e.Cause = hint
		}
		if f.originOf(keyNode)&fault.FromObject != 0 {
			// Until a key is valid it is only somebody's value.
			f.path[len(f.path)-1].key = "?"
			e.Detail = "got " + message.Excerpt(key)
		}
		f.report(keyNode, e)
		return nil
	}
	field := s.Element
	if s.Kind == podspec.Struct {
		field = s.Fields[key]
	}
	out := f.fill(value, field)
	if out == nil && field.Chooses {
		return jsontree.Array()
	}
	return out
}

func badKey(key string, s *schema.Schema) string {
	switch {
	case s.Kind == podspec.Map && s.Key != nil:
		return s.Key(key)
	case s.Kind == podspec.Map || s.Fields[key] != nil:
		return ""
	case s.Refusals[key] != "":
		return s.Refusals[key]
	}
	return "unknown field" + message.DidYouMean(message.Clip(key, message.Short), s.Names())
}

func (f *Filler) scalar(n *node, s *schema.Schema) *jsontree.Node {
	if n.kind != data.ScalarNode {
		if !f.isEmpty(n) {
			f.report(n, &fault.Error{Cause: "must be a single value, not " + n.kind.String() + "; quote text that has brackets or ': '"})
		}
		return nil
	}
	text, isLiteral := f.text(n)
	if text == "" && s.EmptyIsNone && s.Kind == podspec.Text {
		return nil
	}
	out, cause := typed(text, isLiteral, s)
	if cause == "" && s.Text != nil {
		checked := text
		if s.Kind == podspec.Int {
			checked = out.Text() // in decimal
		}
		cause = s.Text(checked)
	}
	switch {
	case cause == "":
		return out
	case cause == validity.EnvValueTooLarge:
		f.report(n, fault.OverLimit(cause))
	case strings.ContainsRune(n.text, '\u00a0'):
		f.report(n, &fault.Error{Cause: cause + "; it has a no-break space (U+00A0)", Detail: "got " + message.Excerpt(text)})
	default:
		f.report(n, &fault.Error{Cause: cause, Detail: "got " + message.Excerpt(text)})
	}
	return nil
}

// typed gives text the type of its field. Only a literal can be octal.
func typed(text string, isLiteral bool, s *schema.Schema) (out *jsontree.Node, cause string) {
	base := 10
	if isLiteral {
		base = 0
	}
	switch s.Kind {
	case podspec.Bool:
		value, ok := data.Bool(text)
		return jsontree.Bool(value), message.Unless(ok, "must be true or false")
	case podspec.Int:
		value, err := strconv.ParseInt(text, base, s.Bits)
		if errors.Is(err, strconv.ErrRange) {
			return nil, "the number does not fit in " + strconv.Itoa(s.Bits) + " bits"
		}
		return jsontree.Int(value), message.Unless(err == nil, "must be a whole number")
	case podspec.Port:
		if value, err := strconv.ParseInt(text, base, 64); err == nil {
			return jsontree.Int(value), message.Unless(value >= 1 && value <= 65535, "must be from 1 to 65535")
		}
		return jsontree.String(text), validity.PortName(text)
	case podspec.Quantity:
		quantity, err := podspec.ParseQuantity(text)
		if err != nil {
			return nil, err.Error()
		}
		return jsontree.String(text), message.Unless(quantity.Sign() >= 0, "a quantity must not be negative")
	default:
		return jsontree.String(text), ""
	}
}

// report records a fault at the present path, which the values printed within n may have caused.
func (f *Filler) report(n *node, e *fault.Error) { f.reportFrom(n, f.originOf(n), e) }

func (f *Filler) reportFrom(n *node, from fault.Origin, e *fault.Error) {
	if f.gaveUp() {
		return
	}
	var field strings.Builder
	for _, step := range f.path {
		if step.index >= 0 {
			field.WriteString("[" + strconv.Itoa(step.index) + "]")
			continue
		}
		if field.Len() > 0 {
			field.WriteByte('.')
		}
		field.WriteString(message.Clip(step.key, 320))
	}
	e.Line, e.Field, e.Origin = n.line, field.String(), from
	f.errs = append(f.errs, e)
}

// originOf says where the values printed within n came from.
func (f *Filler) originOf(n *node) fault.Origin {
	from := n.origin
	for _, p := range n.parts {
		if p.Slot >= 0 {
			from |= f.slots[p.Slot].Origin
		}
	}
	for _, item := range n.items {
		from |= f.originOf(item)
	}
	return from
}
