package templates

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/injector/injector/internal/jsontree"
)

const (
	maxTrials = 64

	plainSample = `{"apiVersion":"v1","kind":"Pod","metadata":{"generateName":"sample-"},
		"spec":{"containers":[{"name":"app","image":"example.com/app:1"}],"restartPolicy":"Always","serviceAccountName":"default"}}`
	fullSample = `{"apiVersion":"v1","kind":"Pod",
		"metadata":{"name":"sample-0","generateName":"sample-","labels":{"app":"sample"},"annotations":{"example.com/team":"sample"},
			"ownerReferences":[{"apiVersion":"apps/v1","kind":"StatefulSet","name":"sample","controller":true}]},
		"spec":{"initContainers":[{"name":"setup","image":"example.com/setup:1"}],
			"containers":[
				{"name":"app","image":"example.com/app:1","args":["serve"],"ports":[{"name":"http","containerPort":8080,"protocol":"TCP"}],
					"env":[{"name":"MODE","value":"live"}],"volumeMounts":[{"name":"data","mountPath":"/data"}],
					"resources":{"requests":{"cpu":"100m","memory":"64Mi"},"limits":{"cpu":"1","memory":"128Mi"}}},
				{"name":"worker","image":"example.com/worker:1"}],
			"volumes":[{"name":"data","emptyDir":{}}],"securityContext":{"runAsNonRoot":true,"runAsUser":1000},
			"restartPolicy":"Always","serviceAccountName":"default"}}`
)

// A trial is a sample to render.
type trial struct {
	in     Input
	params map[string]any
	// probing means that the sample was made up to reach a branch, so only the
	// structure that it renders is held against the template.
	probing bool
}

// try renders the template on samples and returns the faults that are its own.
// A sample that lacks some data, or has unsuitable data, proves nothing.
func (t *Template) try() Errors {
	excused := fromObject
	if slices.ContainsFunc(t.Params, func(p Param) bool { return p.fallback == nil }) ||
		slices.ContainsFunc(t.uses, func(u Use) bool { return len(u.Path) > 1 && u.Path[0] == "Params" && t.param(u.Path[1]) == nil }) {
		excused |= fromParams
	}
	var errs, absent Errors
	for i, sample := range t.trials() {
		_, vague, faults := t.render(context.Background(), t.data(sample.in, sample.params), mode{trial: true})
		var lacking Errors
		for _, e := range faults {
			switch {
			case e.origin&excused != 0 || e.Fault == FaultRefusal || (sample.probing && e.Fault != FaultInvalid):
			case e.absent && !vague:
				lacking = append(lacking, e)
			case !e.absent:
				errs = append(errs, e)
			}
		}
		// A field that some sample has is only waiting for data.
		if i == 0 {
			absent = lacking
		} else if !slices.ContainsFunc(faults, func(e *Error) bool { return e.Fault != FaultInvalid }) {
			absent = slices.DeleteFunc(absent, func(e *Error) bool {
				return !slices.ContainsFunc(lacking, func(other *Error) bool { return other.Line == e.Line && other.Cause == e.Cause })
			})
		}
		if slices.ContainsFunc(errs, func(e *Error) bool { return e.Fault == FaultLimit }) {
			break
		}
	}
	return append(errs, absent...)
}

func (t *Template) param(name string) *Param {
	if at := slices.IndexFunc(t.Params, func(p Param) bool { return p.Name == name }); at >= 0 {
		return &t.Params[at]
	}
	return nil
}

// trials returns a plain sample, a full one, one with every label, annotation
// and parameter that the template reads, and one for each choice that it makes.
func (t *Template) trials() []trial {
	trials := []trial{t.sample(plainSample)}
	if len(t.uses) == 0 {
		return trials
	}
	withAll := func() trial {
		sample := t.sample(fullSample)
		sample.probing = true
		for _, use := range t.uses {
			sample.set(use.Path, sampleText, false)
		}
		for i := range t.Params {
			if p := &t.Params[i]; settingText(p.fallback) == "" {
				sample.params[p.Name] = p.sample()
			}
		}
		return sample
	}
	trials = append(trials, t.sample(fullSample), withAll())
	for _, c := range t.comparisons {
		if len(trials) < maxTrials && len(c.path) > 2 {
			sample := withAll()
			sample.set(c.path, c.literal, true)
			trials = append(trials, sample)
		}
	}
	for i := range t.Params {
		p := &t.Params[i]
		for _, choice := range t.choices(p) {
			if value, cause := p.parse(choice); cause == "" && len(trials) < maxTrials {
				sample := withAll()
				sample.params[p.Name] = value
				trials = append(trials, sample)
			}
		}
	}
	return trials
}

func (t *Template) choices(p *Param) []string {
	choices := slices.Clone(p.Enum)
	if p.Type == "bool" {
		choices = []string{"true", "false"}
	}
	for _, c := range t.comparisons {
		if slices.Equal(c.path, []string{"Params", p.Name}) && !slices.Contains(choices, c.literal) {
			choices = append(choices, c.literal)
		}
	}
	return choices
}

// sample returns an object that has what the template's selectors and required parameters promise.
func (t *Template) sample(text string) trial {
	object, err := jsontree.Parse([]byte(text), nil)
	if err != nil {
		panic("templates: a sample does not parse: " + err.Error())
	}
	sample := trial{params: map[string]any{}, in: Input{
		Object:    object,
		Namespace: Namespace{Name: sampleText, Labels: selected(t.match.namespaceSelector), Annotations: map[string]string{}},
		Workload:  Workload{Kind: "Deployment", Name: sampleText},
	}}
	wanted := selected(t.match.selector)
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		sample.set([]string{"Object", "metadata", "labels", key}, wanted[key], true)
	}
	for i := range t.Params {
		if p := &t.Params[i]; p.fallback != nil {
			sample.params[p.Name] = p.fallback
		} else if p.Required {
			sample.params[p.Name] = p.sample()
		}
	}
	return sample
}

func selected(selector labels.Selector) map[string]string {
	wanted := map[string]string{}
	if selector == nil {
		return wanted
	}
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		if operator := r.Operator(); operator == selection.Equals || operator == selection.In {
			wanted[r.Key()] = r.ValuesUnsorted()[0]
		} else if operator == selection.Exists {
			wanted[r.Key()] = sampleText
		}
	}
	return wanted
}

// set gives the sample a label or an annotation, if that is where the path leads.
func (s *trial) set(path []string, value string, replace bool) {
	isMap := func(key string) bool { return key == "labels" || key == "annotations" }
	switch {
	case len(path) == 4 && (path[0] == "Pod" || path[0] == "Object") && path[1] == "metadata" && isMap(path[2]):
		if entries := s.in.Object.Get("metadata").Ensure(path[2], jsontree.KindObject); replace || entries.Get(path[3]) == nil {
			entries.Set(path[3], jsontree.String(value))
		}
	case len(path) == 3 && path[0] == "Namespace" && isMap(path[1]):
		entries := s.in.Namespace.Labels
		if path[1] == "annotations" {
			entries = s.in.Namespace.Annotations
		}
		if _, has := entries[path[2]]; replace || !has {
			entries[path[2]] = value
		}
	}
}

// sample returns a value of the parameter's type.
func (p *Param) sample() any {
	text := cmp.Or(p.Min, p.Max, map[string]string{"int": "1", "bool": "true", "quantity": "1", "duration": "1s"}[p.Type], sampleText)
	if len(p.Enum) > 0 {
		text = p.Enum[0]
	}
	if p.Type == "list" {
		return []any{text}
	}
	value, _ := p.typed(text)
	return value
}
