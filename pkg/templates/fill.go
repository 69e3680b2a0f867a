package templates

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/injector/injector/internal/core/apitype"
	"github.com/injector/injector/internal/core/suggest"
	"github.com/injector/injector/internal/jsontree"
)

// maxErrors is where a filler stops collecting: a loop can repeat a fault thousands of times.
const maxErrors = 200

// A filler walks YAML with a schema and makes JSON, putting the printed values
// in the place of their tokens. What it fills in is never parsed as YAML.
type filler struct {
	slots  []slot
	path   []pathStep
	errs   Errors // lines are those of the YAML text
	faults int
}

type pathStep struct {
	key   string
	index int // of a list item, else -1
}

// filled is the JSON of a node without tokens, made once for all requests.
type filled struct {
	schema *schema
	json   *jsontree.Node
}

// fill returns the JSON for n, or nil if it adds nothing or is faulty.
func (f *filler) fill(n *node, s *schema) *jsontree.Node {
	if n.varies {
		return f.convert(n, s)
	}
	known := n.filled.Load()
	if known == nil || known.schema != s {
		before := f.faults
		known = &filled{schema: s, json: f.convert(n, s)}
		if f.faults > before {
			return nil
		}
		if known.json != nil {
			known.json.As(f.key()).Seal()
		}
		n.filled.Store(known)
	}
	return known.json
}

// key returns the name of the field that is being filled, or "" for a list's item.
func (f *filler) key() string {
	if len(f.path) == 0 {
		return ""
	}
	return strings.Clone(f.path[len(f.path)-1].key)
}

func (f *filler) convert(n *node, s *schema) *jsontree.Node {
	if n.kind == nullNode || s.kind == freeField {
		return nil
	}
	if s.forbidden != "" {
		f.reportFrom(n, n.origin, &Error{Cause: s.forbidden})
		return nil
	}
	if s.kind < listField {
		return f.scalar(n, s)
	}
	if whole := f.wholeSlot(n); whole != nil && whole.form >= asJSON {
		n = dataNode(whole.value, n.line, whole.origin)
	}
	before := f.faults
	var out *jsontree.Node
	switch {
	case n.kind == listNode && s.kind == listField:
		out = f.list(n, s)
	case n.kind == mapNode && s.kind != listField:
		out = f.object(n, s)
	case !f.isEmpty(n):
		cause := "must be " + choose(s.kind == listField, "a list", "a map") + ", not " + n.describe()
		if n.parts != nil {
			cause += "; a printed value is only text, so use toYaml or toJson for structure"
		}
		f.reportFrom(n, n.origin, &Error{Cause: cause})
	}
	if out == nil || f.faults > before || (out.Len() == 0 && !s.keepEmpty) {
		return nil
	}
	f.checkWhole(n, s, out)
	return out
}

func (f *filler) checkWhole(n *node, s *schema, out *jsontree.Node) {
	before := f.faults
	for _, name := range s.required {
		if out.Get(name) == nil {
			f.reportFrom(n, n.origin, &Error{Cause: name + " is required", absent: true})
		}
	}
	if s.whole != nil && f.faults == before {
		if cause := s.whole(out); cause != "" {
			f.report(n, &Error{Cause: cause, absent: out.Len() == 0})
		}
	}
}

func (n *node) describe() string { return [...]string{"null", "text", "a list", "a map"}[n.kind] }

// isEmpty reports whether n is a list or map with nothing in it.
func (f *filler) isEmpty(n *node) bool {
	return n.kind != scalarNode && (len(n.items) == 0 || (n.kind == mapNode && len(n.items) == 2 && f.isVoid(n.items[0])))
}

func (f *filler) isVoid(key *node) bool {
	whole := f.wholeSlot(key)
	return whole != nil && whole.form == asVoid
}

func (f *filler) list(n *node, s *schema) *jsontree.Node {
	items := make([]*jsontree.Node, 0, len(n.items))
	for i, item := range n.items {
		f.path = append(f.path, pathStep{index: i})
		if out := f.fill(item, s.element); out != nil {
			items = append(items, out)
		}
		f.path = f.path[:len(f.path)-1]
	}
	return jsontree.Array(items...)
}

func (f *filler) object(n *node, s *schema) *jsontree.Node {
	members := make([]*jsontree.Node, 0, len(n.items)/2)
	seen := make(map[string]*node, min(len(n.items)/2, 8))
	for i := 0; i < len(n.items); i += 2 {
		keyNode, value := n.items[i], n.items[i+1]
		if f.isVoid(keyNode) {
			continue
		}
		key, _ := f.text(keyNode)
		f.path = append(f.path, pathStep{key: key, index: -1})
		if first := seen[key]; first != nil {
			f.reportFrom(keyNode, f.originOf(keyNode)|f.originOf(first), &Error{Cause: "duplicate key"})
		} else if field := f.field(keyNode, key, s); field != nil {
			if out := f.fill(value, field); out != nil {
				members = append(members, out.As(key))
			} else if field.chooses {
				members = append(members, jsontree.Array().As(key))
			}
		}
		seen[key] = keyNode
		f.path = f.path[:len(f.path)-1]
	}
	return jsontree.Object(members...)
}

// field returns the schema for what is under a key, or reports the key.
func (f *filler) field(keyNode *node, key string, s *schema) *schema {
	cause := ""
	switch {
	case s.kind == structField && s.fields[key] != nil:
		return s.fields[key]
	case s.kind == structField:
		cause = cmp.Or(s.refusals[key], "unknown field"+suggest.Hint(clip(key, 80), s.fieldNames()))
	case s.key != nil:
		cause = s.key(key)
	}
	if cause == "" {
		return s.element
	}
	fault := &Error{Cause: cause}
	if f.originOf(keyNode)&fromObject != 0 {
		// Until a key is valid it is only somebody's value.
		f.path[len(f.path)-1].key, fault.Detail = "?", "got "+excerpt(key)
	}
	f.report(keyNode, fault)
	return nil
}

func (f *filler) scalar(n *node, s *schema) *jsontree.Node {
	if n.kind != scalarNode {
		if !f.isEmpty(n) {
			f.report(n, &Error{Cause: "must be a single value, not " + n.describe() + "; quote text that has brackets or ': '"})
		}
		return nil
	}
	text, literal := f.text(n)
	if text == "" && s.emptyIsNone && s.kind == stringField {
		return nil
	}
	out, cause := typed(text, literal, s)
	if cause == "" && s.text != nil {
		checked := text
		if s.kind == intField {
			checked = out.Text()
		}
		cause = s.text(checked)
	}
	if cause == "" {
		return out
	}
	fault := &Error{Cause: cause, Detail: "got " + excerpt(text)}
	if cause == causeEnvValue {
		fault = limitError(cause)
	}
	f.report(n, fault)
	return nil
}

// typed gives text the type of its field. Only a literal can be octal.
func typed(text string, literal bool, s *schema) (*jsontree.Node, string) {
	base := 10
	if literal {
		base = 0
	}
	switch s.kind {
	case boolField:
		value, ok := yamlBool(text)
		return jsontree.Bool(value), unless(ok, "must be true or false")
	case intField:
		value, err := strconv.ParseInt(text, base, s.bits)
		if errors.Is(err, strconv.ErrRange) {
			return nil, "the number does not fit in " + strconv.Itoa(s.bits) + " bits"
		}
		return jsontree.Int(value), unless(err == nil, "must be a whole number")
	case portField:
		if value, err := strconv.ParseInt(text, base, 64); err == nil {
			return jsontree.Int(value), unless(value >= 1 && value <= 65535, "must be from 1 to 65535")
		}
		return jsontree.String(text), portName(text)
	case quantityField:
		quantity, err := apitype.ParseQuantity(text)
		if err != nil {
			return nil, err.Error()
		}
		return jsontree.String(text), unless(quantity.Sign() >= 0, "a quantity must not be negative")
	default:
		return jsontree.String(text), ""
	}
}

// report records a fault at the present path, which the values printed within n may have caused.
func (f *filler) report(n *node, fault *Error) { f.reportFrom(n, f.originOf(n), fault) }

func (f *filler) reportFrom(n *node, from origin, fault *Error) {
	if f.faults++; f.faults > maxErrors {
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
		field.WriteString(clip(step.key, 320))
	}
	fault.Line, fault.Field, fault.origin = n.line, field.String(), from
	f.errs = append(f.errs, fault)
}

// originOf says where the values printed within n came from.
func (f *filler) originOf(n *node) origin {
	from := n.origin
	for _, p := range n.parts {
		if p.slot >= 0 {
			from |= f.slots[p.slot].origin
		}
	}
	for _, item := range n.items {
		from |= f.originOf(item)
	}
	return from
}
