package templates

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/injector/injector/internal/core/apitype"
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

	fallback any // the default, or nil
	pattern  *regexp.Regexp
	at       place
}

// Place returns where the parameter is declared.
func (p *Param) Place() (file string, line int) { return p.at.file, p.at.line }

// Source says where a parameter's value came from.
type Source string

// The sources. A parameter with no value has none.
const (
	FromPod       Source = "pod"
	FromNamespace Source = "namespace"
	FromDefault   Source = "default"
)

// Setting is a parameter's value as it was written.
type Setting struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	From  Source `json:"from,omitempty"`
}

type paramHeader struct {
	Type        string   `json:"type,omitempty"`
	Description string   `json:"description,omitempty"`
	Default     free     `json:"default,omitzero"`
	Required    bool     `json:"required,omitempty"`
	Enum        []string `json:"enum,omitempty"`
	Pattern     string   `json:"pattern,omitempty"`
	Min         string   `json:"min,omitempty"`
	Max         string   `json:"max,omitempty"`
	Annotations []string `json:"annotations,omitempty"`
}

// ParseSwitch reads the words that turn something on or off in an annotation.
func ParseSwitch(text string) (on, known bool) {
	switch word := strings.ToLower(strings.TrimSpace(text)); word {
	case "1", "enabled":
		return true, true
	case "0", "disabled":
		return false, true
	default:
		return yamlBool(word)
	}
}

func (r *headerReader) params(template string, headers map[string]paramHeader) []Param {
	declared := r.root.get("params")
	if declared == nil || declared.kind != mapNode {
		return nil
	}
	var params []Param
	for pair := range slices.Chunk(declared.items, 2) {
		name := pair[0].text
		h, valid := headers[name]
		p := Param{
			Name: name, Type: cmp.Or(h.Type, "string"), Description: h.Description, Required: h.Required,
			Enum: h.Enum, Pattern: h.Pattern, Min: h.Min, Max: h.Max, Annotations: h.Annotations, at: place{line: pair[0].line},
		}
		if strings.Contains(name, "/") || qualifiedName(template+"."+name) != "" {
			r.errorf([]string{"params", name}, "%s.%s must fit in an annotation key: up to 63 letters, digits, '-', '_' and '.', ending in a letter or digit", template, name)
		}
		// A header that did not decode is reported already, and its type is unknown.
		if (valid || pair[1].get("type") == nil) && r.constraints(&p) {
			r.fallback(&p, pair[1].get("default"))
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
	if _, err := regexp.Compile(p.Pattern); err != nil {
		r.errorf(field("pattern"), "%v", err)
	} else if p.Pattern != "" {
		if p.pattern, err = regexp.Compile(`\A(?:` + p.Pattern + `)\z`); err != nil {
			r.errorf(field("pattern"), "%v", err)
		}
	}
	for _, bound := range [][2]string{{"min", p.Min}, {"max", p.Max}} {
		if bound[1] == "" {
			continue
		}
		if !p.ordered() {
			r.errorf(field(bound[0]), "only an int, a quantity or a duration has a %s; use pattern", bound[0])
		} else if _, cause := p.typed(bound[1]); cause != "" {
			r.errorf(field(bound[0]), "%s", cause)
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

func (r *headerReader) fallback(p *Param, n *node) {
	var cause string
	switch {
	case n == nil || n.kind == nullNode:
	case n.kind == scalarNode:
		text := n.text
		if number, err := strconv.ParseInt(text, 0, 64); err == nil && p.Type == "int" && n.style == plainStyle {
			text = strconv.FormatInt(number, 10)
		}
		p.fallback, cause = p.parse(text)
	case n.kind == listNode && p.Type == "list" && !slices.ContainsFunc(n.items, func(item *node) bool { return item.kind != scalarNode }):
		var items []string
		for _, item := range n.items {
			items = append(items, item.text)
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
func (p *Param) parse(text string) (any, string) {
	if p.Type != "list" {
		return p.item(text)
	}
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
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
	return listOf(items), ""
}

func (p *Param) item(text string) (any, string) {
	value, cause := p.typed(text)
	if cause != "" {
		return nil, cause
	}
	text, _ = scalarText(value)
	switch {
	case len(p.Enum) > 0 && !slices.ContainsFunc(p.Enum, func(choice string) bool { return p.compare(text, choice) == 0 }):
		return nil, "must be " + oneOf(p.Enum)
	case p.pattern != nil && !p.pattern.MatchString(text):
		return nil, "must match the pattern " + p.Pattern
	case p.Min != "" && p.compare(text, p.Min) < 0:
		return nil, "must be at least " + p.Min
	case p.Max != "" && p.compare(text, p.Max) > 0:
		return nil, "must be at most " + p.Max
	}
	return value, ""
}

func (p *Param) typed(text string) (any, string) {
	trimmed := strings.TrimSpace(text)
	switch p.Type {
	case "int":
		number, err := strconv.Atoi(trimmed)
		return number, unless(err == nil, "must be a whole number")
	case "bool":
		on, known := ParseSwitch(text)
		return on, unless(known, "must be true or false")
	case "quantity":
		_, err := apitype.ParseQuantity(trimmed)
		return trimmed, unless(err == nil, "must be a quantity such as 500m, 2 or 64Mi")
	case "duration":
		_, err := time.ParseDuration(trimmed)
		return trimmed, unless(err == nil, "must be a duration such as 30s or 1h30m")
	}
	return text, ""
}

func (p *Param) ordered() bool {
	return p.Type == "int" || p.Type == "quantity" || p.Type == "duration"
}

// compare orders two texts that are valid for the parameter's type.
func (p *Param) compare(a, b string) int {
	first, _ := p.typed(a)
	second, _ := p.typed(b)
	a, b = fmt.Sprint(first), fmt.Sprint(second)
	switch p.Type {
	case "int", "quantity":
		x, _ := apitype.ParseQuantity(a)
		y, _ := apitype.ParseQuantity(b)
		return x.Cmp(y)
	case "duration":
		x, _ := time.ParseDuration(a)
		y, _ := time.ParseDuration(b)
		return cmp.Compare(x, y)
	}
	return cmp.Compare(a, b)
}

// Settings returns each parameter's value and source, given those that annotations set.
func (t *Template) Settings(given []Setting) []Setting {
	settings := make([]Setting, len(t.Params))
	for i, p := range t.Params {
		settings[i] = Setting{Name: p.Name}
		if at := slices.IndexFunc(given, func(s Setting) bool { return s.Name == p.Name }); at >= 0 {
			settings[i] = given[at]
		} else if p.fallback != nil {
			settings[i].Value, settings[i].From = settingText(p.fallback), FromDefault
		}
	}
	return settings
}

func settingText(value any) string {
	list, isList := value.([]any)
	if !isList {
		text, _ := scalarText(value)
		return text
	}
	items := make([]string, len(list))
	for i, item := range list {
		items[i] = settingText(item)
	}
	return strings.Join(items, ",")
}

// resolved is .Params, and the hash that goes with it.
type resolved struct {
	values map[string]any
	hash   string
}

func (t *Template) resolve(given []Setting) (resolved, *Error) {
	if len(given) == 0 && t.defaults.hash != "" {
		return t.defaults, nil
	}
	values := make(map[string]any, len(t.Params))
	for i := range t.Params {
		p := &t.Params[i]
		value, fault := p.resolve(t.Name, given)
		if fault != nil {
			fault.Fault, fault.Field = FaultParameter, "params."+p.Name
			return resolved{}, fault
		}
		if value != nil {
			values[p.Name] = value
		}
	}
	return resolved{values: values, hash: digest(t.digest, values)[:16]}, nil
}

func (p *Param) resolve(template string, given []Setting) (any, *Error) {
	value := p.fallback
	if at := slices.IndexFunc(given, func(s Setting) bool { return s.Name == p.Name }); at >= 0 {
		var cause string
		if value, cause = p.parse(given[at].Value); cause != "" {
			fault := p.at.errorf("the %s's annotation %s", cmp.Or(given[at].From, FromPod), cause)
			fault.Detail = "got " + excerpt(given[at].Value)
			return nil, fault
		}
	}
	if p.Required && (value == nil || settingText(value) == "") {
		return nil, p.at.errorf("a value is required; set the annotation for %s.%s", template, p.Name)
	}
	return value, nil
}

// digest hashes data by its JSON, in which map keys are sorted.
func digest(parts ...any) string {
	text, err := json.Marshal(parts)
	if err != nil {
		panic("templates: data that was loaded does not encode: " + err.Error())
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}
