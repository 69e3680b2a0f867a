package templates

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/internal/render/funcs"
	"github.com/injector/injector/internal/render/value"
	"github.com/injector/injector/internal/validity"
)

// Param is a parameter that a template declares.
type Param struct {
	Name        string
	Type        string // string, int, bool, quantity, duration or list
	Description string
	Required    bool
	Enum        []string
	Pattern     string
	Min, Max    string
	// Annotations are further annotation keys that set it, after our own.
	Annotations []string

	fallback    any                        // the default, or nil
	pattern     *funcs.Weak[regexp.Regexp] // nil without a Pattern
	patternSize int
	at          value.Place
}

// Place returns where the parameter is declared.
func (p *Param) Place() (file string, line int) { return p.at.File, p.at.Line }

type paramHeader struct {
	Type        string          `json:"type,omitempty"`
	Description string          `json:"description,omitempty"`
	Default     json.RawMessage `json:"default,omitempty"` // never set: its YAML is read
	Required    bool            `json:"required,omitempty"`
	Enum        []string        `json:"enum,omitempty"`
	Pattern     string          `json:"pattern,omitempty"`
	Min         string          `json:"min,omitempty"`
	Max         string          `json:"max,omitempty"`
	Annotations []string        `json:"annotations,omitempty"`
}

// ParseSwitch reads the words that turn something on or off in an annotation.
func ParseSwitch(text string) (on, known bool) {
	switch word := strings.ToLower(strings.TrimSpace(text)); word {
	case "1", "enabled":
		return true, true
	case "0", "disabled":
		return false, true
	default:
		return value.Bool(word)
	}
}

func (r *headerReader) params(template string, headers map[string]paramHeader) []Param {
	var params []Param
	for key, declared := range r.root.Get("params").Entries() {
		name := key.Text
		h, decoded := headers[name]
		p := Param{
			Name: name, Type: cmp.Or(h.Type, "string"), Description: h.Description, Required: h.Required,
			Enum: h.Enum, Pattern: h.Pattern, Min: h.Min, Max: h.Max, Annotations: h.Annotations, at: r.file.place(key.Line),
		}
		if strings.Contains(name, "/") || validity.LabelKey(template+"."+name) != "" {
			r.errorf([]string{"params", name}, "%s.%s must fit in an annotation key: up to 63 letters, digits, '-', '_' and '.', ending in a letter or digit", template, name)
		}
		// A header that did not decode is reported already, and its type is unknown.
		hasKnownType := decoded || declared.Get("type") == nil
		if hasKnownType && r.constraints(&p) {
			r.fallback(&p, declared.Get("default"))
		}
		params = append(params, p)
	}
	slices.SortStableFunc(params, func(a, b Param) int { return cmp.Compare(a.Name, b.Name) })
	return params
}

// constraints checks a parameter's own constraints and reports whether they can be used.
func (r *headerReader) constraints(p *Param) bool {
	before := len(r.errs)
	field := func(key string) []string { return []string{"params", p.Name, key} }
	if err := r.pattern(p); err != nil {
		r.errorf(field("pattern"), "%v", err)
	}
	for _, bound := range []struct{ key, text string }{{"min", p.Min}, {"max", p.Max}} {
		_, cause := p.typed(bound.text)
		switch {
		case bound.text == "":
		case !p.ordered():
			r.errorf(field(bound.key), "only an int, a quantity or a duration has a %s; use pattern", bound.key)
		case cause != "":
			r.errorf(field(bound.key), "%s", cause)
		}
	}
	if len(r.errs) == before && p.Min != "" && p.Max != "" && p.compare(p.Min, p.Max) > 0 {
		r.errorf(field("min"), "is above max")
	}
	for _, choice := range p.Enum {
		if _, cause := p.typed(choice); cause != "" {
			r.errorf(field("enum"), "%q %s", choice, cause)
		}
	}
	return len(r.errs) == before
}

var errLargePatterns = errors.New("the template's patterns are larger than the limit of 32,000 parts, counting repeats")

// pattern checks a parameter's pattern, if it has one.
func (r *headerReader) pattern(p *Param) error {
	if p.Pattern == "" {
		return nil
	}
	if !r.affordPattern(funcs.ParseSize(p.Pattern)) {
		return errLargePatterns
	}
	// On its own first, or a pattern such as a)(b would pass within the brackets of wholly.
	if _, err := syntax.Parse(p.Pattern, syntax.Perl); err != nil {
		return err
	}
	p.patternSize = funcs.PatternSize(p.Pattern)
	if !r.affordPattern(p.patternSize) {
		return errLargePatterns
	}
	if _, err := syntax.Parse(wholly(p.Pattern), syntax.Perl); err != nil {
		return err
	}
	p.pattern = new(funcs.Weak[regexp.Regexp])
	return nil
}

func (r *headerReader) affordPattern(parts int) bool {
	r.patternParts += parts
	return r.file.limits.patterns == 0 || r.patternParts <= r.file.limits.patterns
}

func wholly(pattern string) string { return `\A(?:` + pattern + `)\z` }

func (p *Param) matches(text string) bool {
	compiled := p.pattern.Load()
	if compiled == nil {
		compiled = regexp.MustCompile(wholly(p.Pattern)) // Only parsing can fail, and it has been parsed.
		p.pattern.Store(compiled)
	}
	return compiled.MatchString(text)
}

func (r *headerReader) fallback(p *Param, n *value.Node) {
	isStructure := func(item *value.Node) bool { return item.Kind != value.ScalarNode }
	var cause string
	switch {
	case n == nil || n.Kind == value.NullNode:
	case n.Kind == value.ScalarNode:
		text := n.Text
		number, err := strconv.ParseInt(text, 0, 64) // a literal may be octal
		if err == nil && p.Type == "int" && n.Style == value.Plain {
			text = strconv.FormatInt(number, 10)
		}
		p.fallback, cause = p.parse(text)
	case n.Kind == value.ListNode && p.Type == "list" && !slices.ContainsFunc(n.Items, isStructure):
		var items []string
		for _, item := range n.Items {
			items = append(items, item.Text)
		}
		p.fallback, cause = p.list(items)
	default:
		cause = "must be a single value, or a list of them for the type list"
	}
	if cause != "" {
		r.errorf([]string{"params", p.Name, "default"}, "%s", cause)
	}
}

// parse returns the value that text stands for, or why it is not allowed.
func (p *Param) parse(text string) (value any, cause string) {
	// The template's author chose the pattern, so it gets more steps than a function's.
	if len(text)*p.patternSize > 2*funcs.MaxSteps {
		return nil, "is too long to be checked against the pattern " + p.Pattern
	}
	if p.Type != "list" {
		return p.item(text)
	}
	if strings.Count(text, ",") >= funcs.MaxItems {
		return nil, "has more items than the limit of 131,072"
	}
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		if trimmed := strings.TrimSpace(item); trimmed != "" {
			items = append(items, trimmed)
		}
	}
	return p.list(items)
}

func (p *Param) list(items []string) (any, string) {
	for _, item := range items {
		if _, cause := p.item(item); cause != "" {
			return nil, "each item " + cause
		}
	}
	return value.List(items), ""
}

func (p *Param) item(text string) (any, string) {
	typed, cause := p.typed(text)
	if cause != "" {
		return nil, cause
	}
	text, _ = value.Text(typed)
	switch {
	case len(p.Enum) > 0 && !slices.ContainsFunc(p.Enum, func(choice string) bool { return p.compare(text, choice) == 0 }):
		return nil, "must be " + message.OneOf(p.Enum)
	case p.pattern != nil && !p.matches(text):
		return nil, "must match the pattern " + p.Pattern
	case p.Min != "" && p.compare(text, p.Min) < 0:
		return nil, "must be at least " + p.Min
	case p.Max != "" && p.compare(text, p.Max) > 0:
		return nil, "must be at most " + p.Max
	}
	return typed, ""
}

func (p *Param) typed(text string) (any, string) {
	trimmed := strings.TrimSpace(text)
	switch p.Type {
	case "int":
		number, err := strconv.Atoi(trimmed)
		return number, message.Unless(err == nil, "must be a whole number")
	case "bool":
		on, known := ParseSwitch(text)
		return on, message.Unless(known, "must be true or false")
	case "quantity":
		_, err := podspec.ParseQuantity(trimmed)
		return trimmed, message.Unless(err == nil, "must be a quantity such as 500m, 2 or 64Mi")
	case "duration":
		_, err := time.ParseDuration(trimmed)
		return trimmed, message.Unless(err == nil, "must be a duration such as 30s or 1h30m")
	}
	return text, ""
}

func (p *Param) takesAnyText() bool {
	return len(p.Enum) == 0 && p.Pattern == "" && (p.Type == "string" || p.Type == "list")
}

func (p *Param) ordered() bool {
	return p.Type == "int" || p.Type == "quantity" || p.Type == "duration"
}

// compare orders two texts that are valid for the parameter's type.
func (p *Param) compare(a, b string) int {
	switch p.Type {
	case "int", "quantity":
		x, _ := podspec.ParseQuantity(strings.TrimSpace(a))
		y, _ := podspec.ParseQuantity(strings.TrimSpace(b))
		return x.Cmp(y)
	case "duration":
		x, _ := time.ParseDuration(strings.TrimSpace(a))
		y, _ := time.ParseDuration(strings.TrimSpace(b))
		return cmp.Compare(x, y)
	case "bool":
		x, _ := ParseSwitch(a)
		y, _ := ParseSwitch(b)
		return cmp.Compare(strconv.FormatBool(x), strconv.FormatBool(y))
	}
	return cmp.Compare(a, b)
}
