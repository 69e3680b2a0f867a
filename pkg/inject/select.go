package inject

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/injector/injector/internal/core/suggest"
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/templates"
)

// A selection decides which templates apply to one object.
type selection struct {
	*call
	wishes      *wishes
	annotations *jsontree.Node
	// subject is the object without what its status lists; stated is the object as it is.
	subject, stated templates.Subject
	// excused is why no optional template applies, if none does.
	excused skip
}

// A skip is why a template does not apply. note is called only to explain.
type skip struct {
	reason Reason
	note   func() string
}

func skipf(reason Reason, format string, args ...string) skip {
	return skip{reason, func() string {
		values := make([]any, len(args))
		for i, arg := range args {
			values[i] = arg
		}
		return fmt.Sprintf(format, values...)
	}}
}

// selectTemplates makes a plan for each template that applies, given the
// metadata that the object had before any injection.
func (c *call) selectTemplates(metadata *jsontree.Node) *Problem {
	if c.Namespace.Labels[c.Label] == "disabled" {
		c.result.Skipped = ReasonNamespaceDisabled
		return nil
	}
	s := selection{call: c, annotations: metadata.Get("annotations")}
	s.wishes = c.readWishes(s.annotations)
	if s.subject = c.subject(metadata, c.record); c.Templates.HasRequired() {
		s.stated = c.subject(metadata, nil)
	}
	switch {
	case isMirrorPod(&c.Request):
		s.excused = skipf(ReasonMirrorPod, "it is a mirror pod")
	case metadata.Get("labels", c.Label).Str() == "disabled":
		s.excused = skipf(ReasonOptedOut, "the label %s is disabled", c.Label)
	case s.wishes.optedOut:
		s.excused = skipf(ReasonOptedOut, "the annotation %s/inject opts out", c.Prefix)
	default:
		c.warnings = s.wishes.warnings
	}
	requested, denial := s.requested()
	if denial != nil {
		return denial
	}
	candidates := c.Templates.Candidates(&s.subject, requested)
	if c.Explain {
		candidates = c.Templates.All()
	}
	for _, t := range candidates {
		s.consider(t)
	}
	if len(c.plans) == 0 {
		c.result.Skipped = s.excused.reason
	}
	return nil
}

func (c *call) subject(metadata *jsontree.Node, ours record) templates.Subject {
	subject := templates.Subject{Group: c.Group, Kind: c.Kind, Operation: c.Operation, Namespace: c.Namespace, Labels: metadata.Get("labels")}
	if !c.IsPod() {
		return subject
	}
	own := func(p *place, key string) *jsontree.Node {
		if value := c.Object.Get(p.path...).Get(key); value != nil && ours.adder(item{place: p, key: key}) == nil {
			return value
		}
		return nil
	}
	subject.HostNetwork = own(places().spec, "hostNetwork").Bool()
	subject.OS = cmp.Or(own(places().spec, "os").Get("name").Str(), own(places().nodeSelector, "kubernetes.io/os").Str(), "linux")
	return subject
}

// requested returns the templates that are asked for, and checks the names in both lists.
func (s *selection) requested() ([]*templates.Template, *Problem) {
	if s.excused.reason != "" || len(s.wishes.skipped)+len(s.wishes.requested) == 0 {
		return nil, nil
	}
	skipped := map[string]bool{}
	for _, w := range s.wishes.skipped {
		if skipped[w.name] = true; s.Templates.Get(w.name) == nil && s.concerns(w) && len(s.warnings) < maxWarnings {
			s.warnings.add(s.unknown("skip", w))
		}
	}
	var requested []*templates.Template
	for _, w := range s.wishes.requested {
		switch t := s.Templates.Get(w.name); {
		case t != nil:
			requested = append(requested, t)
		case skipped[w.name] || s.auditing:
		case s.IsPod():
			return nil, s.unknown("templates", w)
		case s.concerns(w) && len(s.warnings) < maxWarnings:
			s.warnings.add(s.unknown("templates", w))
		}
	}
	return requested, nil
}

// concerns reports whether a wish that comes to nothing is worth a warning. A
// namespace's wishes are meant for its pods.
func (s *selection) concerns(w wish) bool { return s.IsPod() || w.from == templates.FromPod }

func (s *selection) unknown(annotation string, w wish) *Problem {
	const maxListed = 100
	names := s.names()
	hint := suggest.Hint(clip(w.name), names)
	if len(names) > maxListed {
		names = append(names[:maxListed], "...")
	}
	return problemf("", ReasonUnknownTemplate, "%s names the unknown template %s (there are: %s)%s",
		s.annotation(annotation, w.from), quote(w.name), strings.Join(names, ", "), hint)
}

func (s *selection) consider(t *templates.Template) {
	why := s.skips(t)
	if !s.Explain && (why.reason == ReasonNoMatch || why.reason == ReasonNotRequested) {
		return
	}
	decision := Decision{Template: t.Name, Outcome: OutcomeSkipped, Reason: why.reason}
	switch {
	case why.reason == "":
		decision.Outcome = OutcomeUnchanged
		p := &plan{Template: t, settings: s.wishes.settings[t.Name], recorded: s.record.entry(t.Name), decision: len(s.result.Decisions)}
		if s.plans = append(s.plans, p); s.Explain {
			decision.Params = t.Settings(p.settings)
		}
	case s.Explain:
		decision.Note = why.note()
	}
	s.result.Decisions = append(s.result.Decisions, decision)
}

// skips returns why a template does not apply, or nothing.
func (s *selection) skips(t *templates.Template) skip {
	if t.Required {
		return s.mismatch(t, &s.stated)
	}
	request, requested := wished(s.wishes.requested, t.Name)
	skipping, skipped := wished(s.wishes.skipped, t.Name)
	if why := s.mismatch(t, &s.subject); why.reason != "" {
		if requested && !skipped && s.excused.reason == "" && s.concerns(request) && (request.from == templates.FromPod || t.Mismatch(&s.subject) != "kinds") {
			s.warnings.add(problemf(t.Name, ReasonNoMatch, "it is requested, but %s", why.note()))
		}
		return why
	}
	switch {
	case t.OnRequest && !requested:
		return skipf(ReasonNotRequested, "it is onRequest, and no annotation %s/templates names it", s.Prefix)
	case s.excused.reason != "":
		return s.excused
	case skipped:
		return skipf(ReasonSkipAnnotation, "%s names it", s.annotation("skip", skipping.from))
	}
	for _, key := range t.OptOut {
		if value := s.annotations.Get(key); value != nil && optsOut(&s.warnings, t.Name, key, value.Str()) {
			return skipf(ReasonOptedOut, "the annotation %s opts out", key)
		}
	}
	return skip{}
}

func (s *selection) mismatch(t *templates.Template, subject *templates.Subject) skip {
	condition := t.Mismatch(subject)
	if condition == "" {
		return skip{}
	}
	return skip{ReasonNoMatch, func() string { return t.Describe(condition, subject) }}
}
