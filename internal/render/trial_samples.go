package render

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

// A trial renders a template on made-up pods, to find its faults before a real pod does.

const (
	maxTrials = 64

	plainPod = `{"apiVersion":"v1","kind":"Pod","metadata":{"generateName":"sample-"},
		"spec":{"containers":[{"name":"app","image":"example.com/app:1"}],"restartPolicy":"Always","serviceAccountName":"default"}}`
	fullPod = `{"apiVersion":"v1","kind":"Pod",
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

// A Trial is a template with what it takes to make up pods for it. Its Engine is nil if the template did not load.
type Trial struct {
	*Engine
	Params                      []TrialParam
	Selector, NamespaceSelector labels.Selector // nil for none

	// noDefaults leaves the API server's defaults out of the samples.
	noDefaults bool
	// noFractions cuts the fraction off each result of arithmetic.
	noFractions bool
}

// TrialParam is a parameter that the template declares.
type TrialParam struct {
	Name     string
	Required bool
	Default  any // or nil
	// MadeUp is a value of its type. It is nil if the default is there and not empty.
	MadeUp  any
	Choices []string // all that it can be, if they are few
	IsFree  bool     // a pod's author may give it any text
	// Parse returns the value that a text stands for, or why it is not allowed.
	Parse func(text string) (value any, cause string)
}

// trials returns a plain sample, a full one, one with every label, annotation
// and parameter that the template reads, and one for each choice that it makes.
func (t Trial) trials() []*Sample {
	if len(t.program.uses) == 0 {
		return []*Sample{t.sample(plainPod)}
	}
	trials := []*Sample{t.sample(plainPod), t.sample(fullPod), t.probe()}
	for _, c := range t.program.comparisons {
		if len(trials) < maxTrials && len(c.Path) > 2 {
			sample := t.probe()
			sample.set(c.Path, c.Literal, true)
			trials = append(trials, sample)
		}
	}
	for _, p := range t.Params {
		for _, choice := range t.choices(p) {
			value, cause := p.Parse(choice)
			if cause == "" && len(trials) < maxTrials {
				sample := t.probe()
				sample.input.Params[p.Name] = value
				trials = append(trials, sample)
			}
		}
	}
	return trials
}

func (t Trial) choices(p TrialParam) []string {
	choices := slices.Clone(p.Choices)
	for _, c := range t.program.comparisons {
		if slices.Equal(c.Path, []string{"Params", p.Name}) && !slices.Contains(choices, c.Literal) {
			choices = append(choices, c.Literal)
		}
	}
	return choices
}

// Samples renders the trials, a Job's pod, and pods with free text in one place each.
// It leaves out those on which the template fails.
func (t Trial) Samples(ctx context.Context) []*Sample {
	if t.Engine == nil {
		return nil
	}
	samples := append(t.trials(), t.job(), t.withAllRead("1"))
	// One free text at a time, since the others may have to be absent, or there, or numbers.
	for _, others := range [...]string{"", SampleText, "1"} {
		samples = append(samples, t.withFreeText(others)...)
	}
	var rendered []*Sample
	for _, made := range samples {
		if result := t.Render(ctx, &made.input); len(result.Errors) == 0 {
			sample := t.SampleOf(made.input, result.Body)
			sample.free = made.free
			rendered = append(rendered, sample)
		}
	}
	return rendered
}

// PlainFailure says why the template fails on the plainest sample, or is "" if it does not.
func (t Trial) PlainFailure(ctx context.Context) string {
	if t.Engine == nil {
		return ""
	}
	errs := t.Render(ctx, &t.sample(plainPod).input).Errors
	if len(errs) == 0 {
		return ""
	}
	return withoutPlace(errs[0])
}

// Uses lists where the template, and the helpers that it passes its data to, read that data.
func (t Trial) Uses() []Use {
	if t.Engine == nil {
		return nil
	}
	return t.program.uses
}

// Parses lists where the template gives fromYaml or fromJson a text that may come from the object or a parameter.
func (t Trial) Parses() []Use {
	if t.Engine == nil {
		return nil
	}
	return t.program.parses
}

func (t Trial) job() *Sample {
	job := t.sample(plainPod)
	job.input.Workload.Kind = "Job"
	job.input.Object.Get("spec").Set("restartPolicy", jsontree.String("Never"))
	return job
}

func (t Trial) withFreeText(others string) []*Sample {
	var samples []*Sample
	add := func(free string) *Sample {
		sample := t.withAllRead(others)
		sample.free = free
		samples = append(samples, sample)
		return sample
	}
	for _, p := range t.Params {
		if p.IsFree {
			add("the parameter " + p.Name).input.Params[p.Name], _ = p.Parse(freeText)
		}
	}
	uses := t.program.uses
	for _, use := range uses[:min(len(uses), maxTrials)] {
		switch path := use.Path; {
		case isOfObject(path):
			add("the pod's "+strings.TrimSuffix(path[2], "s")+" "+path[3]).set(path, freeText, true)
		case len(path) == 3 && path[0] == "ServiceAccount" && path[1] == "annotations":
			add("the service account's annotation "+path[2]).set(path, freeText, true)
		}
	}
	return samples
}

// probe returns a sample with a value for all that the template reads.
func (t Trial) probe() *Sample {
	sample := t.withAllRead(SampleText)
	sample.probing = true
	for _, p := range t.Params {
		if p.MadeUp != nil {
			sample.input.Params[p.Name] = p.MadeUp
		}
	}
	return sample
}

// withAllRead gives each label and annotation that the template reads a value, unless that is empty.
func (t Trial) withAllRead(value string) *Sample {
	sample := t.sample(fullPod)
	for _, use := range t.program.uses {
		if value != "" {
			sample.set(use.Path, value, false)
		}
	}
	return sample
}

// sample returns a pod that has what the template's selectors and required parameters promise.
func (t Trial) sample(pod string) *Sample {
	object, err := jsontree.Parse([]byte(pod), nil)
	if err != nil {
		panic("trial: a sample does not parse: " + err.Error())
	}
	if !t.noDefaults {
		podspec.FillDefaults(object)
	}
	data := Data{
		Object:         object,
		Namespace:      Namespace{Name: SampleText, Labels: selected(t.NamespaceSelector), Annotations: map[string]string{}},
		ServiceAccount: ServiceAccount{Labels: map[string]string{}, Annotations: map[string]string{}},
		Workload:       Workload{Kind: "Deployment", Name: SampleText},
	}
	sample := &Sample{input: Input{Data: data, Params: map[string]any{}, Trial: true, noFractions: t.noFractions}}
	wanted := selected(t.Selector)
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		sample.set([]string{"Object", "metadata", "labels", key}, wanted[key], true)
	}
	for _, p := range t.Params {
		if p.Default != nil {
			sample.input.Params[p.Name] = p.Default
		} else if p.Required {
			sample.input.Params[p.Name] = p.MadeUp
		}
	}
	return sample
}

// selected returns labels that a selector takes.
func selected(selector labels.Selector) map[string]string {
	wanted := map[string]string{}
	if selector == nil {
		return wanted
	}
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		switch r.Operator() {
		case selection.Equals, selection.In:
			wanted[r.Key()] = r.ValuesUnsorted()[0]
		case selection.Exists:
			wanted[r.Key()] = SampleText
		}
	}
	return wanted
}

// isOfObject reports whether a path leads to one of the object's labels or annotations.
func isOfObject(path []string) bool {
	return len(path) == 4 && (path[0] == "Pod" || path[0] == "Object") && path[1] == "metadata" && (path[2] == "labels" || path[2] == "annotations")
}

// set gives the sample a label or an annotation, if that is where the path leads.
func (s *Sample) set(path []string, value string, replace bool) {
	if isOfObject(path) {
		entries := s.input.Object.Get("metadata").Ensure(path[2], jsontree.KindObject)
		if replace || entries.Get(path[3]) == nil {
			entries.Set(path[3], jsontree.String(value))
		}
		return
	}
	if len(path) != 3 {
		return
	}
	entries := map[string]map[string]string{
		"Namespace.labels": s.input.Namespace.Labels, "Namespace.annotations": s.input.Namespace.Annotations,
		"ServiceAccount.labels": s.input.ServiceAccount.Labels, "ServiceAccount.annotations": s.input.ServiceAccount.Annotations,
	}[path[0]+"."+path[1]]
	_, has := entries[path[2]]
	if entries != nil && (replace || !has) {
		entries[path[2]] = value
	}
}
