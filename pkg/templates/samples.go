package templates

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/injector/injector/internal/core/apitype"
	"github.com/injector/injector/internal/jsontree"
)

// Sample is a rendering that can be traced to its source, for checks on what a template gives.
type Sample struct {
	// Body is nil if the template rendered to nothing.
	Body *jsontree.Node
	// Finishes means that the pod is one that runs to completion.
	Finishes bool

	template *Template
	data     map[string]any
	mode     mode
	// free names what was given freeText, in the place of a text that a pod's author chooses.
	free string
}

// freeText is valid in names, images, labels and annotations, and occurs in no real template.
const freeText = "qzfreeqz"

// FreeText names a parameter, label or annotation with no constraint that was printed into a text, or is "".
func (s *Sample) FreeText(text string) string {
	return choose(strings.Contains(strings.ToLower(text), freeText), s.free, "")
}

// IsMadeUp reports whether a text holds a value that a real object would replace.
func (s *Sample) IsMadeUp(text string) bool {
	return s.mode.trial && (s.FreeText(text) != "" || text == "1" || slices.Contains(strings.FieldsFunc(text, func(r rune) bool { return r < 'a' || r > 'z' }), sampleText))
}

// SampleOf is Render, for a result that can be traced.
func (t *Template) SampleOf(ctx context.Context, in Input) (*Sample, error) {
	rendered, err := t.Render(ctx, in)
	if err != nil {
		return nil, err
	}
	params, _ := t.resolve(in.Settings)
	return &Sample{Body: rendered.Body, Finishes: apitype.Finishes(in.Object), template: t, data: t.data(in, params.values)}, nil
}

// Samples renders the template on made-up objects that reach as many of its
// branches as loading does. It leaves out those on which the template fails.
func (t *Template) Samples(ctx context.Context) []*Sample {
	if t.loadError != nil {
		return nil
	}
	job, numbers := t.sample(plainSample), t.sample(fullSample)
	job.in.Workload.Kind = "Job"
	job.in.Object.Get("spec").Set("restartPolicy", jsontree.String("Never"))
	for _, use := range t.uses {
		numbers.set(use.Path, "1", false)
	}
	var samples []*Sample
	add := func(from trial, free string) {
		s := &Sample{Finishes: apitype.Finishes(from.in.Object), template: t, data: t.data(from.in, from.params), mode: mode{trial: true}, free: free}
		if body, _, errs := t.render(ctx, s.data, s.mode); len(errs) == 0 {
			s.Body, samples = body, append(samples, s)
		}
	}
	for _, from := range append(t.trials(), job, numbers) {
		add(from, "")
	}
	// One at a time, since the others may have to be absent, or there, or numbers.
	for _, base := range [...]string{"", sampleText, "1"} {
		t.eachFreeText(base, add)
	}
	return samples
}

func (t *Template) eachFreeText(base string, add func(trial, string)) {
	filled := func() trial {
		sample := t.sample(fullSample)
		for _, use := range t.uses {
			if base != "" {
				sample.set(use.Path, base, false)
			}
		}
		return sample
	}
	for i := range t.Params {
		if p := &t.Params[i]; len(p.Enum) == 0 && p.Pattern == "" && (p.Type == "string" || p.Type == "list") && !t.Required {
			sample := filled()
			sample.params[p.Name], _ = p.parse(freeText)
			add(sample, "the parameter "+p.Name)
		}
	}
	for _, use := range t.uses[:min(len(t.uses), maxTrials)] {
		if len(use.Path) == 4 && use.Path[0] != "Namespace" && (use.Path[2] == "labels" || use.Path[2] == "annotations") {
			sample := filled()
			sample.set(use.Path, freeText, true)
			add(sample, "the pod's "+strings.TrimSuffix(use.Path[2], "s")+" "+use.Path[3])
		}
	}
}

// Locate returns the source of a rendered field, given as keys and list
// indexes, or of the nearest field above it that was rendered.
func (s *Sample) Locate(ctx context.Context, path ...string) (file string, line int) {
	t, r := s.template, s.template.renderer()
	placeOf := t.trace(ctx, r, s.data, s.mode)
	n, fault := t.skeletons.parse(r.out)
	if fault != nil {
		return t.File, t.Line
	}
	at := placeOf(n.line)
	for _, step := range path {
		if i, err := strconv.Atoi(step); err == nil && n.kind == listNode && i >= 0 && i < len(n.items) {
			n, at = n.items[i], placeOf(n.items[i].line)
		} else if value := n.get(step); value != nil {
			n, at = value, placeOf(n.lineOf(step))
		} else {
			break
		}
	}
	return at.file, at.line
}
