// package value holds what templates compute with, reads and writes it as YAML and JSON,
// and has the one type for a template's errors.
//
// A value is a map[string]any, a []any, a string, an int, a float64, a bool, or
// a number or boolean that keeps its spelling. nil is a missing value, and no map
// or list holds one. Requests share values, so none is ever changed.
package value

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/injector/injector/internal/jsontree"
)

type (
	// Spelled is a number that Go would print differently, such as 1.10 or 0644.
	Spelled string
	// yesNo and onOff are booleans that print as they were written.
	yesNo bool
	onOff bool
)

func (b yesNo) String() string {
	if b {
		return "yes"
	}
	return "no"
}

func (b onOff) String() string {
	if b {
		return "on"
	}
	return "off"
}

// MarshalJSON keeps the spelling where JSON has it too.
func (s Spelled) MarshalJSON() ([]byte, error) {
	if json.Valid([]byte(s)) {
		return []byte(s), nil
	}
	return json.Marshal(Unspelled(s))
}

// Unspelled returns the int or float64 of a Spelled number, and any other value as it is.
func Unspelled(value any) any {
	text, isSpelled := value.(Spelled)
	if !isSpelled {
		return value
	}
	return number(string(text))
}

// number returns nil for a text that is none.
func number(text string) any {
	if whole, err := strconv.ParseInt(text, 0, 64); err == nil {
		return int(whole)
	}
	fraction, err := strconv.ParseFloat(text, 64)
	if err != nil || strings.Trim(text, "0123456789+-.eE") != "" {
		return nil
	}
	return fraction
}

// plain gives unquoted YAML text, or a JSON number, its type.
func plain(text string) any {
	switch text {
	case "true", "True", "TRUE":
		return true
	case "false", "False", "FALSE":
		return false
	case "yes", "no":
		return yesNo(text == "yes")
	case "on", "off":
		return onOff(text == "on")
	}
	value := number(text)
	if value == nil {
		return text
	}
	if printed, _ := Text(value); printed != text {
		return Spelled(text)
	}
	return value
}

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
	switch value.(type) {
	case []any:
		return "a list"
	case map[string]any:
		return "a map"
	case int, float64, Spelled:
		return "a number"
	case bool, yesNo, onOff:
		return "a boolean"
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
