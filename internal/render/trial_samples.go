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
	// freeText is valid in names, images, labels and annotations, and occurs in no real template.
	freeText = "qzfreeqz"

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

// Trial is what a trial needs to know of one.
type Trial struct {
	*Engine
	Params                      []TrialParam
	Selector, NamespaceSelector labels.Selector // nil for none

	// noDefaults leaves the API server's defaults out of the samples.
	noDefaults bool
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

// A Sample is a made-up input.
type Sample struct {
	Input
	// Free names what was given the free text, in the place of one that a pod's author chooses.
	Free string
	// probing means that the sample was made up to reach a branch, so only the
	// structure that it renders is held against the template.
	probing bool
}

// HasFreeText reports whether the free text of a sample was printed into a text.
func HasFreeText(text string) bool { return strings.Contains(strings.ToLower(text), freeText) }

// IsMadeUp reports whether a text that a sample rendered holds a value that a real object would replace.
func IsMadeUp(text string) bool {
	words := strings.FieldsFunc(text, func(r rune) bool { return r < 'a' || r > 'z' })
	return text == "1" || HasFreeText(text) || slices.Contains(words, SampleText)
}

// trials returns a plain sample, a full one, one with every label, annotation
// and parameter that the template reads, and one for each choice that it makes.
func (t Trial) trials() []*Sample {
	if len(t.Program.Uses) == 0 {
		return []*Sample{t.sample(plainPod)}
	}
	trials := []*Sample{t.sample(plainPod), t.sample(fullPod), t.probe()}
	for _, c := range t.Program.comparisons {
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
				sample.Params[p.Name] = value
				trials = append(trials, sample)
			}
		}
	}
	return trials
}

func (t Trial) choices(p TrialParam) []string {
	choices := slices.Clone(p.Choices)
	for _, c := range t.Program.comparisons {
		if slices.Equal(c.Path, []string{"Params", p.Name}) && !slices.Contains(choices, c.Literal) {
			choices = append(choices, c.Literal)
		}
	}
	return choices
}

// EachSample renders the trials, a Job's pod, and samples with free text in one
// place each. It passes over those on which the template fails.
func (t Trial) EachSample(ctx context.Context, visit func(*Sample, *jsontree.Node)) {
	samples := append(t.trials(), t.job(), t.withAllRead("1"))
	// One free text at a time, since the others may have to be absent, or there, or numbers.
	for _, others := range [...]string{"", SampleText, "1"} {
		samples = append(samples, t.withFreeText(others)...)
	}
	for _, sample := range samples {
		if result := t.Render(ctx, &sample.Input); len(result.Errors) == 0 {
			visit(sample, result.Body)
		}
	}
}

func (t Trial) job() *Sample {
	job := t.sample(plainPod)
	job.Workload.Kind = "Job"
	job.Object.Get("spec").Set("restartPolicy", jsontree.String("Never"))
	return job
}

func (t Trial) withFreeText(others string) []*Sample {
	var samples []*Sample
	add := func(free string) *Sample {
		sample := t.withAllRead(others)
		sample.Free = free
		samples = append(samples, sample)
		return sample
	}
	for _, p := range t.Params {
		if p.IsFree {
			add("the parameter " + p.Name).Params[p.Name], _ = p.Parse(freeText)
		}
	}
	uses := t.Program.Uses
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
			sample.Params[p.Name] = p.MadeUp
		}
	}
	return sample
}

// withAllRead gives each label and annotation that the template reads a value, unless that is empty.
func (t Trial) withAllRead(value string) *Sample {
	sample := t.sample(fullPod)
	for _, use := range t.Program.Uses {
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
	sample := &Sample{Input: Input{Data: data, Params: map[string]any{}, Trial: true}}
	wanted := selected(t.Selector)
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		sample.set([]string{"Object", "metadata", "labels", key}, wanted[key], true)
	}
	for _, p := range t.Params {
		if p.Default != nil {
			sample.Params[p.Name] = p.Default
		} else if p.Required {
			sample.Params[p.Name] = p.MadeUp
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
		entries := s.Object.Get("metadata").Ensure(path[2], jsontree.KindObject)
		if replace || entries.Get(path[3]) == nil {
			entries.Set(path[3], jsontree.String(value))
		}
		return
	}
	if len(path) != 3 {
		return
	}
	entries := map[string]map[string]string{
		"Namespace.labels": s.Namespace.Labels, "Namespace.annotations": s.Namespace.Annotations,
		"ServiceAccount.labels": s.ServiceAccount.Labels, "ServiceAccount.annotations": s.ServiceAccount.Annotations,
	}[path[0]+"."+path[1]]
	_, has := entries[path[2]]
	if entries != nil && (replace || !has) {
		entries[path[2]] = value
	}
}
