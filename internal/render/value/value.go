// Package value holds what templates compute with, reads and writes it as YAML and JSON,
// and has the one type for a template's errors.
//
// A value is a map[string]any, a []any, a string, an int, a float64, a bool, a PodText,
// or a number or boolean that keeps its spelling. nil is a missing value, and no map
// or list holds one. Requests share values, so none is ever changed.
package value

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/injector/injector/internal/jsontree"
)

// Bool reads the words that kubectl takes for a boolean.
func Bool(text string) (value, ok bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "y", "on":
		return true, true
	case "false", "no", "n", "off":
		return false, true
	}
	return false, false
}

// Text returns how a value prints. Lists and maps do not.
func Text(value any) (text string, isScalar bool) {
	switch v := value.(type) {
	case string:
		return v, true
	case int:
		return strconv.Itoa(v), true
	case bool:
		return strconv.FormatBool(v), true
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64), true
	case Spelled:
		return string(v), true
	case fmt.Stringer:
		return v.String(), true
	}
	return "", false
}

// Int reads a whole number, or text that is one.
func Int(value any) (int, error) {
	text, _ := Text(Unspelled(value))
	whole, err := strconv.Atoi(text)
	if err != nil {
		return 0, fmt.Errorf("is %s, not a whole number", Describe(Unspelled(value)))
	}
	return whole, nil
}

// Float reads a number, or text that is one.
func Float(value any) (float64, bool) {
	text, _ := Text(Unspelled(value))
	fraction, err := strconv.ParseFloat(text, 64)
	return fraction, err == nil
}

// Describe names a value's type for a message.
func Describe(value any) string {
	if _, isBoolean := Truth(value); isBoolean {
		return "a boolean"
	}
	switch Unspelled(value).(type) {
	case []any:
		return "a list"
	case map[string]any:
		return "a map"
	case int, float64:
		return "a number"
	}
	return "text"
}

// List makes a value of a slice.
func List[T any](items []T) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = item
	}
	return list
}

// Map makes a value of a map of texts.
func Map(texts map[string]string) map[string]any {
	entries := make(map[string]any, len(texts))
	for key, text := range texts {
		entries[key] = text
	}
	return entries
}

// FromJSON makes a value of JSON.
func FromJSON(n *jsontree.Node) any {
	n.OpenAll()
	switch n.Kind() {
	case jsontree.KindString:
		return n.Str()
	case jsontree.KindBool, jsontree.KindNumber:
		return plain(n.Text())
	case jsontree.KindArray:
		list := make([]any, 0, n.Len())
		for _, item := range n.Items() {
			if value := FromJSON(item); value != nil {
				list = append(list, value)
			}
		}
		return list
	case jsontree.KindObject:
		entries := make(map[string]any, n.Len())
		for _, member := range n.Items() {
			if value := FromJSON(member); value != nil {
				entries[member.Key()] = value
			}
		}
		return entries
	default:
		return nil
	}
}

// Extent is about how large a value is.
type Extent struct {
	Bytes   int // in print
	Items   int // of all its lists and maps
	TooDeep bool
}

// Measure gives up once a value is past limit bytes: parts can be shared, so it
// may be far larger than the memory that it takes.
func Measure(value any, limit int) Extent {
	var e Extent
	e.add(value, limit, 0)
	return e
}

// add reports whether to go on.
func (e *Extent) add(value any, limit, depth int) bool {
	e.Bytes += depth
	if depth > MaxNesting {
		e.TooDeep = true
		return false
	}
	switch v := value.(type) {
	case string:
		e.Bytes += len(v)
	case *PodText:
		e.Bytes += len(v.text)
	case []any:
		e.Items += len(v)
		for _, item := range v {
			e.Bytes++
			if !e.add(item, limit, depth+1) {
				return false
			}
		}
	case map[string]any:
		e.Items += len(v)
		for key, item := range v {
			e.Bytes += len(key) + 1
			if !e.add(item, limit, depth+1) {
				return false
			}
		}
	}
	return e.Bytes <= limit
}
