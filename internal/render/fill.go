package render

import (
	"errors"
	"strconv"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/internal/render/value"
	"github.com/injector/injector/internal/validity"
)

// Filling walks a skeleton with a schema and makes JSON, putting each printed value
// in the place of its token. What it fills in is never parsed as YAML.

// maxErrors is where filling stops: a loop can repeat a fault thousands of times.
const maxErrors = 200

// A filler fills one skeleton at a time. Using it again saves allocations.
type filler struct {
	// affordYAML may refuse to have a value written as YAML, which is needed where toYaml prints into a text.
	affordYAML func(value any) *value.Error

	tracker *tracker
	// podScalars are the texts of the last body that have some of the pod's.
	podScalars map[*jsontree.Node]podScalar

	slots   []slot
	path    []pathStep
	margins int            // bytes that indenting printed YAML has added
	errs    []*value.Error // lines are those of the YAML text
}

type pathStep struct {
	key   string
	index int // of a list item, else -1
}

// fillSkeleton returns the JSON for a skeleton and its slots, or nil if it adds nothing
// or is faulty. The parts without tokens are sealed, and shared through known.
func (f *filler) fillSkeleton(known *skeletonCache, skeleton []byte, slots []slot, s *Schema) (*jsontree.Node, []*value.Error) {
	root, err := known.parse(skeleton)
	if err != nil {
		return nil, []*value.Error{err}
	}
	f.slots = slots
	body := f.fill(root, s)
	errs := f.errs
	clear(f.path[:cap(f.path)]) // Its keys may be the request's.
	f.slots, f.margins, f.errs = nil, 0, nil
	return body, errs
}

// FillMap returns the JSON for the sound entries of a map without tokens, and the faults of the others.
func FillMap(n *value.Node, s *Schema) (*jsontree.Node, []*value.Error) {
	var f filler
	object := f.object(n, s)
	return object, f.errs
}

func (f *filler) fill(n *value.Node, s *Schema) *jsontree.Node {
	if n.Varies {
		return f.convert(n, s)
	}
	known := n.Filled.Load()
	if known != nil && known.Type == s.Type {
		return known.JSON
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
	n.Filled.Store(&value.Filled{Type: s.Type, JSON: out})
	return out
}

func (f *filler) gaveUp() bool { return len(f.errs) >= maxErrors }

// key returns the name of the field that is being filled, or "" for a list's item.
func (f *filler) key() string {
	if len(f.path) == 0 {
		return ""
	}
	return strings.Clone(f.path[len(f.path)-1].key)
}

func (f *filler) convert(n *value.Node, s *Schema) *jsontree.Node {
	switch {
	case n.Kind == value.NullNode || s.Kind == podspec.Opaque || f.gaveUp():
		return nil
	case s.Forbidden != "":
		f.reportFrom(n, n.Origin, &value.Error{Cause: s.Forbidden})
		return nil
	case s.Kind < podspec.List:
		return f.scalar(n, s)
	}
	if whole := f.wholeSlot(n); whole != nil && whole.Form >= asJSON {
		n = value.NodeOf(whole.Value, n.Line, whole.Origin)
	}
	before := len(f.errs)
	var out *jsontree.Node
	switch {
	case n.Kind == value.ListNode && s.Kind == podspec.List:
		out = f.list(n, s)
	case n.Kind == value.MapNode && s.Kind != podspec.List:
		out = f.object(n, s)
	case !f.isEmpty(n):
		f.reportFrom(n, n.Origin, &value.Error{Cause: wrongStructure(n, s)})
	}
	if out == nil || len(f.errs) > before || (out.Len() == 0 && !s.keepsEmpty()) {
		return nil
	}
	f.checkWhole(n, s, out)
	return out
}

func wrongStructure(n *value.Node, s *Schema) string {
	wanted := value.MapNode
	if s.Kind == podspec.List {
		wanted = value.ListNode
	}
	cause := "must be " + wanted.String() + ", not " + n.Kind.String()
	first := n
	if n.Kind == value.MapNode {
		first = n.Items[0]
	}
	if hint := pasted(first); hint != "" {
		return cause + "; " + hint
	}
	if n.Parts != nil {
		return cause + "; a printed value is only text, so use toYaml or toJson for structure"
	}
	return cause
}

// pasted names a no-break space that has made YAML's own signs part of a scalar, or returns "".
func pasted(n *value.Node) string {
	if n.Style != value.Plain {
		return ""
	}
	return message.YAMLPlain(n.Text)
}

func (f *filler) checkWhole(n *value.Node, s *Schema, out *jsontree.Node) {
	before := len(f.errs)
	for _, name := range s.Required {
		if out.Get(name) == nil {
			f.reportFrom(n, n.Origin, &value.Error{Cause: name + " is required", Absent: true})
		}
	}
	if s.Whole == nil || len(f.errs) > before {
		return
	}
	if cause := s.Whole(out); cause != "" {
		f.report(n, &value.Error{Cause: cause, Absent: out.Len() == 0})
	}
}

// isEmpty reports whether n is a list or map with nothing in it.
func (f *filler) isEmpty(n *value.Node) bool {
	onlyVoid := n.Kind == value.MapNode && len(n.Items) == 2 && f.isEmptyMapKey(n.Items[0])
	return n.Kind != value.ScalarNode && (len(n.Items) == 0 || onlyVoid)
}

func (f *filler) isEmptyMapKey(key *value.Node) bool {
	whole := f.wholeSlot(key)
	return whole != nil && whole.Form == asEmptyMap
}

func (f *filler) list(n *value.Node, s *Schema) *jsontree.Node {
	items := make([]*jsontree.Node, 0, len(n.Items))
	for i, item := range n.Items {
		f.path = append(f.path, pathStep{index: i})
		if out := f.fill(item, s.Element); out != nil {
			items = append(items, out)
		}
		f.path = f.path[:len(f.path)-1]
	}
	return jsontree.Array(items...)
}

func (f *filler) object(n *value.Node, s *Schema) *jsontree.Node {
	members := make([]*jsontree.Node, 0, len(n.Items)/2)
	seen := make(map[string]*value.Node, min(len(n.Items)/2, 8))
	for i := 0; i < len(n.Items) && !f.gaveUp(); i += 2 {
		keyNode, under := n.Items[i], n.Items[i+1]
		if f.isEmptyMapKey(keyNode) {
			continue
		}
		key, _ := f.text(keyNode)
		f.path = append(f.path, pathStep{key: key, index: -1})
		if first := seen[key]; first != nil {
			f.reportFrom(keyNode, originOf(keyNode, f.slots)|originOf(first, f.slots), &value.Error{Cause: "duplicate key"})
		} else if member := f.member(keyNode, key, under, s); member != nil {
			members = append(members, member.As(key))
		}
		seen[key] = keyNode
		f.path = f.path[:len(f.path)-1]
	}
	return jsontree.Object(members...)
}

// member returns the JSON for what is under a key of a struct or map, or nil.
func (f *filler) member(keyNode *value.Node, key string, under *value.Node, s *Schema) *jsontree.Node {
	if cause := badKey(key, s); cause != "" {
		e := &value.Error{Cause: cause}
		if hint := pasted(keyNode); hint != "" {
			e.Cause = hint
		}
		if originOf(keyNode, f.slots)&value.FromObject != 0 {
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
	out := f.fill(under, field)
	if out == nil && field.Chooses {
		return jsontree.Array()
	}
	return out
}

func badKey(key string, s *Schema) string {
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

func (f *filler) scalar(n *value.Node, s *Schema) *jsontree.Node {
	if n.Kind != value.ScalarNode {
		if !f.isEmpty(n) {
			f.report(n, &value.Error{Cause: "must be a single value, not " + n.Kind.String() + "; quote text that has brackets or ': '"})
		}
		return nil
	}
	text, isLiteral := f.text(n)
	if text == "" && s.EmptyIsNone && s.Kind == podspec.Text {
		return nil
	}
	out, cause := withFieldType(text, isLiteral, s)
	if cause == "" && s.Text != nil {
		checked := text
		if s.Kind == podspec.Int {
			checked = out.Text() // in decimal
		}
		cause = s.Text(checked)
	}
	switch {
	case cause == "":
		f.notePodText(n, out)
		return out
	case cause == validity.EnvValueTooLarge:
		f.report(n, value.OverLimit(cause))
	case strings.ContainsRune(n.Text, '\u00a0'):
		f.report(n, &value.Error{Cause: cause + "; it has a no-break space (U+00A0)", Detail: "got " + message.Excerpt(text)})
	default:
		f.report(n, &value.Error{Cause: cause, Detail: "got " + message.Excerpt(text)})
	}
	return nil
}

func (f *filler) notePodText(n *value.Node, out *jsontree.Node) {
	if !n.Varies || !f.tracker.found || out.Kind() != jsontree.KindString {
		return
	}
	if spans := f.spansOf(n, out.Str()); spans != nil {
		if f.podScalars == nil {
			f.podScalars = map[*jsontree.Node]podScalar{}
		}
		f.podScalars[out] = podScalar{spans: spans, line: n.Line}
	}
}

// withFieldType gives text the type of its field. Only a literal can be octal.
func withFieldType(text string, isLiteral bool, s *Schema) (out *jsontree.Node, cause string) {
	base := 10
	if isLiteral {
		base = 0
	}
	switch s.Kind {
	case podspec.Bool:
		value, ok := value.Bool(text)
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
func (f *filler) report(n *value.Node, e *value.Error) { f.reportFrom(n, originOf(n, f.slots), e) }

func (f *filler) reportFrom(n *value.Node, from value.Origin, e *value.Error) {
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
	e.Line, e.Field, e.Origin = n.Line, field.String(), from
	f.errs = append(f.errs, e)
}

// originOf says where the values printed within n came from.
func originOf(n *value.Node, slots []slot) value.Origin {
	from := n.Origin
	for _, p := range n.Parts {
		if p.Slot >= 0 {
			from |= slots[p.Slot].Origin
		}
	}
	for _, item := range n.Items {
		from |= originOf(item, slots)
	}
	return from
}
