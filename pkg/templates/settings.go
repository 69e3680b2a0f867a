package templates

import (
	"cmp"
	"slices"
	"strings"

	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/internal/render/value"
)

// A parameter gets its value from an annotation of the pod, else from one of the namespace, else from its default.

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

// Settings returns each parameter's value and source, given those that annotations set.
func (t *Template) Settings(given []Setting) []Setting {
	settings := make([]Setting, len(t.Params))
	for i, p := range t.Params {
		settings[i] = Setting{Name: p.Name}
		if setting, isGiven := p.settingIn(given); isGiven {
			settings[i] = setting
		} else if p.fallback != nil {
			settings[i] = Setting{Name: p.Name, Value: settingText(p.fallback), From: FromDefault}
		}
	}
	return settings
}

func (p *Param) settingIn(given []Setting) (Setting, bool) {
	at := slices.IndexFunc(given, func(s Setting) bool { return s.Name == p.Name })
	if at < 0 {
		return Setting{}, false
	}
	return given[at], true
}

func settingText(parameter any) string {
	list, isList := parameter.([]any)
	if !isList {
		text, _ := value.Text(parameter)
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
	// free names those that an annotation has set, and that can be any text.
	free []string
}

func (t *Template) resolve(given []Setting) (resolved, *Error) {
	if len(given) == 0 && t.defaults.hash != "" {
		return t.defaults, nil
	}
	values := make(map[string]any, len(t.Params))
	var free []string
	for i := range t.Params {
		p := &t.Params[i]
		if _, isGiven := p.settingIn(given); isGiven && p.takesAnyText() {
			free = append(free, p.Name)
		}
		parameter, err := p.resolve(t.Name, given)
		if err != nil {
			err.Fault, err.Field = value.FaultParameter, "params."+p.Name
			return resolved{}, err
		}
		if parameter != nil {
			values[p.Name] = parameter
		}
	}
	return resolved{values: values, hash: digest(t.digest, values)[:16], free: free}, nil
}

func (p *Param) resolve(template string, given []Setting) (any, *Error) {
	value := p.fallback
	if setting, isGiven := p.settingIn(given); isGiven {
		parsed, cause := p.parse(setting.Value)
		if cause != "" {
			err := p.at.Errorf("the %s's annotation %s", cmp.Or(setting.From, FromPod), cause)
			err.Detail = "got " + message.Excerpt(setting.Value)
			return nil, err
		}
		value = parsed
	}
	if p.Required && (value == nil || settingText(value) == "") {
		return nil, p.at.Errorf("a value is required; set the annotation for %s.%s", template, p.Name)
	}
	return value, nil
}
