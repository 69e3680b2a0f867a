package validity

// A shape says what a value must be, whatever the pod. Shapes nest as the
// pod's types do, and cover only what has a rule: the rest is never opened.

import (
	"strconv"
	"strings"

	"github.com/injector/injector/internal/jsontree"
)

type shape struct {
	members members                 // of an object
	byKey   func(key string) *shape // of a map
	item    *shape                  // of a list
	rules   []rule                  // for the value as a whole, once its parts are right
	topics  Topics                  // of the relations that the value can break
}

type members map[string]*shape

// A rule returns what is wrong with a value that is not null.
type rule func(value *jsontree.Node) *flaw

// A flaw is a fault within a value.
type flaw struct {
	path          string // from the value, such as ".items[0].mode"
	cause, detail string
}

func scalar(rules ...rule) *shape { return &shape{rules: rules} }

func object(fields members, rules ...rule) *shape { return &shape{members: fields, rules: rules} }

func dictionary(byKey func(key string) *shape, rules ...rule) *shape {
	return &shape{byKey: byKey, rules: rules}
}

func list(item *shape, rules ...rule) *shape { return &shape{item: item, rules: rules} }

// anything is the shape of a value that only takes part in relations.
var anything = &shape{}

// about returns the shape with topics.
func (s *shape) about(topics Topics) *shape {
	marked := *s
	marked.topics |= topics
	return &marked
}

func (s *shape) isList() bool { return s != nil && s.item != nil }

// member returns the shape of an object's member, or nil if it has no rule.
func (s *shape) member(key string) *shape {
	switch {
	case s == nil:
		return nil
	case s.byKey != nil:
		return s.byKey(key)
	}
	return s.members[key]
}

// inspect returns a value's first flaw, and the topics of all that it has.
func inspect(s *shape, value *jsontree.Node) (*flaw, Topics) {
	if s == nil || value.Kind() == jsontree.KindNull {
		return nil, 0
	}
	if value.IsSealed() && value.Kind() >= jsontree.KindArray {
		return constants.inspect(s, value)
	}
	return s.walk(value, inspect)
}

// inspectAnew is inspect for the parts of a value whose verdict will be remembered as a whole.
func inspectAnew(s *shape, value *jsontree.Node) (*flaw, Topics) {
	if s == nil || value.Kind() == jsontree.KindNull {
		return nil, 0
	}
	return s.walk(value, inspectAnew)
}

func (s *shape) walk(value *jsontree.Node, inspectPart func(*shape, *jsontree.Node) (*flaw, Topics)) (*flaw, Topics) {
	topics := s.topics
	var parts []*jsontree.Node
	if s.item != nil || s.members != nil || s.byKey != nil {
		parts = value.Items()
	}
	for i, part := range parts {
		expected := s.item
		if expected == nil {
			expected = s.member(part.Key())
		}
		found, inner := inspectPart(expected, part)
		topics |= inner
		switch {
		case found != nil && s.isList():
			return found.under(index(i)), topics
		case found != nil:
			return found.under(step(part.Key())), topics
		}
	}
	for _, rule := range s.rules {
		found := rule(value)
		if found != nil {
			return found, topics
		}
	}
	return nil, topics
}

// under returns the flaw as the value's parent sees it.
func (f *flaw) under(path string) *flaw {
	return &flaw{path: path + f.path, cause: f.cause, detail: f.detail}
}

func (f *flaw) fault(change int, field string) *Fault {
	return &Fault{Change: change, Field: field + f.path, Cause: f.cause, Detail: f.detail}
}

func index(i int) string { return "[" + strconv.Itoa(i) + "]" }

// step leads to a member. A key that could be read as a path goes in brackets.
func step(key string) string {
	if strings.ContainsAny(key, "./") {
		return "[" + key + "]"
	}
	return "." + key
}
