package value

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"go.yaml.in/yaml/v4"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/internal/podspec"
)

// Kind is what a Node is. It prints as in a message.
type Kind uint8

// The kinds.
const (
	NullNode Kind = iota
	ScalarNode
	ListNode
	MapNode
)

func (k Kind) String() string { return [...]string{"null", "text", "a list", "a map"}[k] }

// Style is how a scalar was written.
type Style uint8

// The styles. Those from Folded on are blocks.
const (
	Plain Style = iota
	Quoted
	Folded
	Literal
)

// A Node is YAML with no types yet: a scalar is its text, and the field that it
// lands in decides what that text means.
type Node struct {
	Kind   Kind
	Style  Style
	Varies bool   // there is a token somewhere within
	Origin Origin // set if the node was made from a printed value
	Text   string
	Items  []*Node // a list's items, or a map's keys and values in turn
	Line   int

	Parts   []Part   // set if the text holds tokens
	PodText *PodText // set if the node was made from one
	// Filled is the JSON of a node that does not vary. It is made once for all requests.
	Filled atomic.Pointer[Filled]
}

// Filled is a node's JSON, as a field of some type.
type Filled struct {
	Type *podspec.Type
	JSON *jsontree.Node
}

// NodeOf turns a printed value into nodes, so that a field can give them its type.
func NodeOf(printed any, line int, from Origin) *Node {
	n := &Node{Line: line, Origin: from, Varies: true}
	switch v := printed.(type) {
	case []any:
		n.Kind, n.Items = ListNode, make([]*Node, 0, len(v))
		for _, item := range v {
			n.Items = append(n.Items, NodeOf(item, line, from))
		}
	case map[string]any:
		n.Kind, n.Items = MapNode, make([]*Node, 0, 2*len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			n.Items = append(n.Items, NodeOf(key, line, from), NodeOf(v[key], line, from))
		}
	default:
		n.Kind = ScalarNode
		n.Text, _ = Text(printed)
		n.PodText, _ = printed.(*PodText)
		if !IsSpelled(printed) {
			n.Style = Quoted
		}
	}
	return n
}

// Entries yields a map's keys and values. Anything else has none.
func (n *Node) Entries() iter.Seq2[*Node, *Node] {
	return func(yield func(key, value *Node) bool) {
		for i := 0; n != nil && n.Kind == MapNode && i < len(n.Items); i += 2 {
			if !yield(n.Items[i], n.Items[i+1]) {
				return
			}
		}
	}
}

// Entry returns a map's key of a name, and its value; or nil for both.
func (n *Node) Entry(name string) (key, value *Node) {
	for key, value := range n.Entries() {
		if key.Text == name {
			return key, value
		}
	}
	return nil, nil
}

// Get returns the value under a key, or nil.
func (n *Node) Get(name string) *Node {
	_, value := n.Entry(name)
	return value
}

// LineOf returns the line of the last key of a path that is there.
func (n *Node) LineOf(path ...string) int {
	line := n.Line
	for _, name := range path {
		key, value := n.Entry(name)
		if key == nil {
			break
		}
		n, line = value, key.Line
	}
	return line
}

// Value gives YAML its types, and adds an error for each duplicate key.
func (n *Node) Value(errs *[]*Error) any {
	switch n.Kind {
	case ScalarNode:
		if n.Style == Plain {
			return plain(n.Text)
		}
		return n.Text
	case ListNode:
		list := make([]any, 0, len(n.Items))
		for _, item := range n.Items {
			if item.Kind != NullNode {
				list = append(list, item.Value(errs))
			}
		}
		return list
	case MapNode:
		entries := make(map[string]any, len(n.Items)/2)
		for key, value := range n.Entries() {
			if _, twice := entries[key.Text]; twice {
				*errs = append(*errs, &Error{Line: key.Line, Field: key.Text, Cause: "duplicate key"})
			}
			entries[key.Text] = value.Value(errs)
		}
		maps.DeleteFunc(entries, func(_ string, value any) bool { return value == nil })
		return entries
	default:
		return nil
	}
}

// Overlay returns top laid over base, map within map. A null in top removes the key.
func Overlay(base map[string]any, top *Node) (map[string]any, []*Error) {
	if top == nil || top.Kind == NullNode {
		return base, nil
	}
	if top.Kind != MapNode {
		return base, []*Error{{Line: top.Line, Field: "values", Cause: cmp.Or(message.YAMLPlain(top.Text), "must be a map, not "+top.Kind.String())}}
	}
	var errs []*Error
	own, _ := top.Value(&errs).(map[string]any)
	merged := make(map[string]any, len(base)+len(own))
	maps.Copy(merged, base)
	for key, value := range top.Entries() {
		below, isMap := base[key.Text].(map[string]any)
		switch {
		case isMap && value.Kind == MapNode:
			merged[key.Text], _ = Overlay(below, value) // Value has found its errors.
		case own[key.Text] == nil:
			delete(merged, key.Text)
		default:
			merged[key.Text] = own[key.Text]
		}
	}
	return merged, errs
}

// ToYAML writes a value as Helm's toYaml does.
func ToYAML(value any) (string, error) {
	out, err := yaml.Dump(yamlNode(value), yaml.WithIndent(2), yaml.WithCompactSeqIndent(true), yaml.WithLineWidth(-1))
	if err != nil {
		return "", fmt.Errorf("writing YAML: %w", err)
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

func yamlNode(value any) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode}
	value, _ = BareScalar(value)
	switch v := value.(type) {
	case []any:
		n.Kind = yaml.SequenceNode
		for _, item := range v {
			n.Content = append(n.Content, yamlNode(item))
		}
	case map[string]any:
		n.Kind = yaml.MappingNode
		for _, key := range slices.Sorted(maps.Keys(v)) {
			n.Content = append(n.Content, yamlNode(key), yamlNode(v[key]))
		}
	case string:
		n.Tag, n.Value = "!!str", strings.ToValidUTF8(v, "\uFFFD")
		_, isBool := Bool(v)
		if isBool || isNull(v) || number(v) != nil {
			n.Style = yaml.DoubleQuotedStyle
		}
	default:
		n.Value, _ = Text(value)
	}
	return n
}
