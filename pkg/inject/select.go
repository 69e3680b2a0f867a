package inject

import (
	"cmp"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge"
	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/internal/podspec"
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
	// fails means that the pod itself asks for the template, and must not start without it unnoticed.
	fails bool
}

// skipFor returns a skip whose note is made of some parts.
func skipFor(reason Reason, parts ...string) skip {
	return skip{reason: reason, note: func() string { return strings.Join(parts, "") }}
}

// selectTemplates selects each template that applies, given the
// metadata that the object had before any injection.
func (c *call) selectTemplates(metadata *jsontree.Node) *Problem {
	if c.Namespace.Labels[c.Label] == "disabled" {
		c.result.Skipped = ReasonNamespaceDisabled
		return nil
	}
	s := selection{call: c, annotations: metadata.Get("annotations"), subject: c.subject(metadata, c.job.Status)}
	s.wishes = c.readWishes(s.annotations)
	c.job.SkipContainers = c.pass.sparing(s.wishes.skipContainers)
	if c.Templates.HasRequired() {
		s.stated = c.subject(metadata, nil)
	}
	switch {
	case c.isMirrorPod():
		s.excused = skipFor(ReasonMirrorPod, "it is a mirror pod")
	case metadata.Get("labels", c.Label).Str() == "disabled":
		s.excused = skipFor(ReasonOptedOut, "the label ", c.Label, " is disabled")
	case s.wishes.optedOut:
		s.excused = skipFor(ReasonOptedOut, "the annotation ", c.Prefix, "/inject opts out")
	case !c.isPodUpdate(): // Its author was warned when the pod was created, and cannot mend much now.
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
	s.warnOfNearMisses()
	if len(c.selected) == 0 {
		c.result.Skipped = s.excused.reason
	}
	return nil
}

// subject is what templates are matched against. It leaves out what a record lists as injected.
func (c *call) subject(metadata *jsontree.Node, injected *annotation.Status) templates.Subject {
	subject := templates.Subject{Group: c.Group, Kind: c.Kind, Operation: c.Operation, Namespace: c.Namespace, Labels: metadata.Get("labels")}
	if !c.IsPod() {
		return subject
	}
	subject.Operation = "CREATE"
	own := func(field, key string) *jsontree.Node {
		f := podspec.PodFields().Named(field)
		value := c.Object.Get(f.Path...).Get(key)
		if value == nil || injected.Created("", f, key) {
			return nil
		}
		return value
	}
	subject.HostNetwork = own("spec", "hostNetwork").Bool()
	subject.OS = cmp.Or(own("spec", "os").Get("name").Str(), own("spec.nodeSelector", "kubernetes.io/os").Str(), "linux")
	return subject
}

// requested returns the templates that are asked for, and checks the names in both lists.
func (s *selection) requested() ([]*templates.Template, *Problem) {
	if s.excused.reason != "" {
		return nil, nil
	}
	for _, w := range s.wishes.skipped.all {
		if s.Templates.Get(w.name) == nil && !s.pass.leaves(w.name) {
			s.warnOfUnknown("skip", w)
		}
	}
	var requested []*templates.Template
	for _, w := range s.wishes.requested.all {
		t := s.Templates.Get(w.name)
		_, isSkipped := s.wishes.skipped.byName[w.name]
		switch {
		case t != nil:
			requested = append(requested, t)
		case isSkipped || s.auditing || s.isPodUpdate() || s.pass.leaves(w.name):
		case s.IsPod():
			return nil, s.unknown("templates", w)
		default:
			s.warnOfUnknown("templates", w)
		}
	}
	return requested, nil
}

// concerns reports whether a wish that comes to nothing is worth a warning. A
// namespace's wishes are meant for its pods.
func (s *selection) concerns(w wish) bool { return s.IsPod() || w.from == templates.FromPod }

func (s *selection) warnOfUnknown(annotation string, w wish) {
	if s.concerns(w) && !s.warnings.IsFull() {
		s.warnings.Add(s.unknown(annotation, w))
	}
}

func (s *selection) unknown(annotation string, w wish) *Problem {
	const maxListed = 100
	names := s.names()
	hint := message.DidYouMean(merge.Clip(w.name), names)
	if len(names) > maxListed {
		names = append(names[:maxListed], "...")
	}
	return problemf("", ReasonUnknownTemplate, "%s names the unknown template %s (there are: %s)%s",
		s.annotation(annotation, w.from), merge.Quote(w.name), strings.Join(names, ", "), hint)
}

func (s *selection) consider(t *templates.Template) {
	why := s.skips(t)
	if !s.Explain && !why.fails && (why.reason == ReasonNoMatch || why.reason == ReasonNotRequested) {
		return
	}
	decision := Decision{Template: t.Name, Outcome: OutcomeSkipped, Reason: why.reason}
	switch {
	case why.fails:
		mistake := problemf(t.Name, ReasonNoMatch, "it is requested, but %s", why.note())
		s.selected = append(s.selected, &selected{Template: t, decision: len(s.result.Decisions), mistake: mistake})
	case why.reason == "":
		decision.Outcome = OutcomeUnchanged
		p := &selected{Template: t, settings: s.settings(t), decision: len(s.result.Decisions)}
		p.mistake = s.misspeltSetting(p)
		s.selected = append(s.selected, p)
		if s.Explain {
			decision.Params = t.Settings(p.settings)
		}
	case s.Explain:
		decision.Note = why.note()
	}
	s.result.Decisions = append(s.result.Decisions, decision)
}

// skips returns why a template does not apply, or nothing.
func (s *selection) skips(t *templates.Template) skip {
	request, isRequested := s.wishes.requested.byName[t.Name]
	if t.Required {
		mismatch := s.mismatch(t, &s.stated)
		mismatch.fails = mismatch.reason != "" && isRequested && s.mustApply(request) && !s.auditing
		return mismatch
	}
	isByName := isRequested
	var mistake *Problem
	if !isRequested {
		request, isRequested, mistake = s.optIn(t)
	}
	skipping, isSkipped := s.wishes.skipped.byName[t.Name]
	isWanted := !isSkipped && s.excused.reason == ""
	mismatch := s.mismatch(t, &s.subject)
	switch {
	case mismatch.reason != "":
		switch {
		case !isRequested || !isWanted || s.isPodUpdate() || s.optsOutOf(t) != "":
		case s.mustApply(request) && (isByName || s.isOnlyAnswer(t)):
			mismatch.fails = true
		case s.isMeantFor(t, request):
			s.warnings.Add(problemf(t.Name, ReasonNoMatch, "it is requested, but %s", mismatch.note()))
		}
		return mismatch
	case t.OnRequest() && !isRequested:
		if mistake != nil && isWanted {
			s.warnings.Add(mistake)
		}
		return s.notRequested(t)
	case s.excused.reason != "":
		return s.excused
	case isSkipped:
		return skipFor(ReasonSkipAnnotation, s.annotation("skip", skipping.from), " names it")
	}
	for _, key := range t.OptOut {
		if value := s.annotations.Get(key); value != nil {
			warnOfNoSwitch(&s.warnings, t.Name, key, value.Str())
		}
	}
	if key := s.optsOutOf(t); key != "" {
		return skipFor(ReasonOptedOut, "the annotation ", key, " opts out")
	}
	return skip{}
}

// optsOutOf returns the first of a template's optOut annotations that turns it off, or "".
func (s *selection) optsOutOf(t *templates.Template) string {
	for _, key := range t.OptOut {
		if value := s.annotations.Get(key); value != nil && optsOut(value.Str()) {
			return key
		}
	}
	return ""
}

// mustApply reports whether a request is that of a new pod itself. A namespace's is for whichever of its pods the template fits.
func (s *selection) mustApply(request wish) bool {
	return s.IsPod() && !s.isPodUpdate() && request.from == templates.FromPod && s.excused.reason == ""
}

// isMeantFor reports whether a request is for this object. A namespace may ask for a template that is for another kind.
func (s *selection) isMeantFor(t *templates.Template, request wish) bool {
	return request.from == templates.FromPod || (s.IsPod() && t.Mismatch(&s.subject) != "kinds")
}

func (s *selection) notRequested(t *templates.Template) skip {
	prefix := s.Prefix
	return skip{reason: ReasonNotRequested, note: func() string {
		note := "it is onRequest, and no annotation " + prefix + "/templates names it"
		if len(t.OptIn) > 0 {
			note += ", nor does " + strings.Join(t.OptIn, " or ") + " ask for it"
		}
		return note
	}}
}

func (s *selection) mismatch(t *templates.Template, subject *templates.Subject) skip {
	condition := t.Mismatch(subject)
	if condition == "" {
		return skip{}
	}
	return skip{reason: ReasonNoMatch, note: func() string { return t.Describe(condition, subject) }}
}
