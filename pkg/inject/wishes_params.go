// An annotation PREFIX/TEMPLATE.PARAM sets a parameter. One that names no parameter gives a warning, unless it is a near miss:
// with oauth2-proxy.emailDomain for emailDomains, the pod would start with the namespace's wider value. That fails the template.

package inject

import (
	"slices"

	"github.com/injector/injector/internal/merge"
	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/pkg/templates"
)

// A nearMiss is a setting whose name is almost that of a parameter.
type nearMiss struct {
	template *templates.Template
	setting  templates.Setting
	meant    string
	// fails means that it has failed its template, and needs no warning.
	fails bool
}

func (c *call) readSetting(w *wishes, name string, setting templates.Setting) {
	t := c.Templates.Get(name)
	if t == nil {
		if !c.pass.leaves(name) && !w.warnings.IsFull() {
			hint := message.DidYouMean(merge.Clip(name), c.names())
			w.warnings.Add(problemf("", ReasonParameter, "%s names no template%s", c.annotation(name+"."+setting.Name, setting.From), hint))
		}
		return
	}
	isDeclared := slices.ContainsFunc(t.Params, func(p templates.Param) bool { return p.Name == setting.Name })
	counts := !t.Required || setting.From != templates.FromPod
	switch {
	case isDeclared && counts:
		if w.settings == nil {
			w.settings = map[string][]templates.Setting{}
		}
		w.settings[name] = append(w.settings[name], setting)
	case isDeclared:
		w.warnings.Add(problemf(name, ReasonRequired, "%s is ignored, as the template is required", c.annotation(name+"."+setting.Name, setting.From)))
	default:
		meant := message.Closest(merge.Clip(setting.Name), parameterNames(t))
		if meant != "" && counts {
			w.nearMisses = append(w.nearMisses, nearMiss{template: t, setting: setting, meant: meant})
		} else if !w.warnings.IsFull() {
			w.warnings.Add(c.unknownParameter(t, setting))
		}
	}
}

func parameterNames(t *templates.Template) []string {
	names := make([]string, len(t.Params))
	for at, p := range t.Params {
		names[at] = p.Name
	}
	return names
}

func (c *call) unknownParameter(t *templates.Template, setting templates.Setting) *Problem {
	return problemf(t.Name, ReasonParameter, "%s names no parameter%s",
		c.annotation(t.Name+"."+setting.Name, setting.From), message.DidYouMean(merge.Clip(setting.Name), parameterNames(t)))
}

// misspeltSetting returns the problem of a near miss that leaves its parameter to the namespace or to the default, or nil.
func (s *selection) misspeltSetting(p *selected) *Problem {
	if p.Required && s.auditing {
		return nil // The pod has been through injection, or is older than the mistake.
	}
	for at := range s.wishes.nearMisses {
		miss := &s.wishes.nearMisses[at]
		setsIt := func(given templates.Setting) bool {
			return given.Name == miss.meant && (given.From == templates.FromPod || given.From == miss.setting.From)
		}
		if miss.template == p.Template && !slices.ContainsFunc(p.settings, setsIt) {
			miss.fails = true
			return s.unknownParameter(p.Template, miss.setting)
		}
	}
	return nil
}

// warnOfNearMisses is for those that failed no template: it does not apply, or the parameter is set as well.
func (s *selection) warnOfNearMisses() {
	if s.excused.reason != "" || s.isPodUpdate() {
		return
	}
	for _, miss := range s.wishes.nearMisses {
		if !miss.fails && !s.warnings.IsFull() && s.concerns(wish{from: miss.setting.From}) {
			s.warnings.Add(s.unknownParameter(miss.template, miss.setting))
		}
	}
}
