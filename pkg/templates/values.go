package templates

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/injector/injector/internal/jsontree"
)

// A template's data is made of map[string]any, []any, string, int, float64,
// bool and the three types below. nil is a missing value, and no map or list
// holds one.

type (
	// spelled is a number that Go would print differently, such as 1.10 or 0644.
	spelled string
	// yesNo and onOff are booleans that print as they were written.
	yesNo bool
	onOff bool
)

func (b yesNo) String() string { return choose(bool(b), "yes", "no") }
func (b onOff) String() string { return choose(bool(b), "on", "off") }

func choose(condition bool, ifTrue, ifFalse string) string {
	if condition {
		return ifTrue
	}
	return ifFalse
}

func (s spelled) number() any {
	if whole, err := strconv.ParseInt(string(s), 0, 64); err == nil {
		return int(whole)
	}
	fraction, _ := strconv.ParseFloat(string(s), 64) // plainValue has parsed it
	return fraction
}

func (s spelled) MarshalJSON() ([]byte, error) {
	if json.Valid([]byte(s)) {
		return []byte(s), nil
	}
	return json.Marshal(s.number())
}

// plainValue gives unquoted YAML text, or a JSON number, its type.
func plainValue(text string) any {
	switch text {
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return text[0] == 't' || text[0] == 'T'
	case "yes", "no":
		return yesNo(text == "yes")
	case "on", "off":
		return onOff(text == "on")
	}
	var number any
	if whole, err := strconv.ParseInt(text, 0, 64); err == nil {
		number = int(whole)
	} else if fraction, err := strconv.ParseFloat(text, 64); err == nil && strings.Trim(text, "0123456789+-.eE") == "" {
		number = fraction
	} else {
		return text
	}
	if printed, _ := scalarText(number); printed != text {
		return spelled(text)
	}
	return number
}

// scalarText returns how a value prints. Lists and maps do not.
func scalarText(value any) (string, bool) {
	switch v := value.(type) {
	case string:
		return v, true
	case int:
		return strconv.Itoa(v), true
	case bool:
		return strconv.FormatBool(v), true
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64), true
	case spelled:
		return string(v), true
	case fmt.Stringer:
		return v.String(), true
	}
	return "", false
}

func describe(value any) string {
	switch value.(type) {
	case []any:
		return "a list"
	case map[string]any:
		return "a map"
	case int, float64, spelled:
		return "a number"
	case bool, yesNo, onOff:
		return "a boolean"
	}
	return "text"
}

// value turns YAML into data, adding an error for each duplicate key.
func (n *node) value(errs *Errors) any {
	switch n.kind {
	case scalarNode:
		if n.style == plainStyle {
			return plainValue(n.text)
		}
		return n.text
	case listNode:
		list := make([]any, 0, len(n.items))
		for _, item := range n.items {
			if item.kind != nullNode {
				list = append(list, item.value(errs))
			}
		}
		return list
	case mapNode:
		entries := make(map[string]any, len(n.items)/2)
		for pair := range slices.Chunk(n.items, 2) {
			if _, twice := entries[pair[0].text]; twice {
				*errs = append(*errs, &Error{Line: pair[0].line, Field: pair[0].text, Cause: "duplicate key"})
			}
			entries[pair[0].text] = pair[1].value(errs)
		}
		maps.DeleteFunc(entries, func(_ string, value any) bool { return value == nil })
		return entries
	case nullNode:
	}
	return nil
}

// jsonValue turns JSON into data.
func jsonValue(n *jsontree.Node) any {
	n.OpenAll()
	switch n.Kind() {
	case jsontree.KindString:
		return n.Str()
	case jsontree.KindBool, jsontree.KindNumber:
		return plainValue(n.Text())
	case jsontree.KindArray:
		list := make([]any, 0, n.Len())
		for _, item := range n.Items() {
			if value := jsonValue(item); value != nil {
				list = append(list, value)
			}
		}
		return list
	case jsontree.KindObject:
		entries := make(map[string]any, n.Len())
		for _, member := range n.Items() {
			if value := jsonValue(member); value != nil {
				entries[member.Key()] = value
			}
		}
		return entries
	case jsontree.KindNull:
	}
	return nil
}

// dataNode turns printed data into nodes, for a field to give them a type.
func dataNode(value any, line int, from origin) *node {
	n := &node{line: line, origin: from, varies: true}
	switch v := value.(type) {
	case []any:
		n.kind = listNode
		for _, item := range v {
			n.items = append(n.items, dataNode(item, line, from))
		}
	case map[string]any:
		n.kind = mapNode
		for _, key := range slices.Sorted(maps.Keys(v)) {
			n.items = append(n.items, dataNode(key, line, from), dataNode(v[key], line, from))
		}
	default:
		n.kind = scalarNode
		n.text, _ = scalarText(value)
		if _, literal := value.(spelled); !literal {
			n.style = quotedStyle
		}
	}
	return n
}

// yamlText writes data as Helm's toYaml does.
func yamlText(value any) (string, error) {
	out, err := yaml.Dump(yamlNode(value), yaml.WithIndent(2), yaml.WithCompactSeqIndent(true), yaml.WithLineWidth(-1))
	if err != nil {
		return "", fmt.Errorf("writing YAML: %w", err)
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

func yamlNode(value any) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode}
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
		if _, word := yamlBool(v); word || isNull(v) || plainValue(v) != any(v) {
			n.Style = yaml.DoubleQuotedStyle
		}
	default:
		n.Value, _ = scalarText(value)
	}
	return n
}

// overlay returns top laid over base, map within map. A null in top removes the key.
func overlay(base map[string]any, top *node, errs *Errors) map[string]any {
	if top == nil || top.kind == nullNode {
		return base
	}
	own, _ := top.value(errs).(map[string]any)
	merged := make(map[string]any, len(base)+len(own))
	maps.Copy(merged, base)
	for pair := range slices.Chunk(top.items, 2) {
		key := pair[0].text
		if below, isMap := base[key].(map[string]any); isMap && pair[1].kind == mapNode {
			merged[key] = overlay(below, pair[1], new(Errors))
		} else if merged[key] = own[key]; own[key] == nil {
			delete(merged, key)
		}
	}
	return merged
}

// measure returns about how large a value is in print, giving up once that is
// past limit. It reports false if the value is nested too deeply.
func measure(value any, limit, depth int) (int, bool) {
	size, ok := depth, depth <= maxNesting
	add := func(item any, key int) bool {
		var part int
		part, ok = measure(item, limit-size, depth+1)
		size += key + part
		return ok && size <= limit
	}
	switch v := value.(type) {
	case string:
		size += len(v)
	case []any:
		for _, item := range v {
			if !ok || !add(item, 1) {
				break
			}
		}
	case map[string]any:
		for key, item := range v {
			if !ok || !add(item, len(key)+1) {
				break
			}
		}
	}
	return size, ok
}
