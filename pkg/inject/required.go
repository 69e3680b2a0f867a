package inject

import (
	"context"
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
)

// Unmet returns what keeps a final pod from having all that its required
// templates add. The pod is left as it came.
func (i Injector) Unmet(ctx context.Context, req Request) []Problem {
	if !req.IsPod() || !i.Templates.HasRequired() {
		return nil
	}
	c := call{Injector: i, Request: req, auditing: true}
	var unmet []Problem
	c.run(ctx, func(ctx context.Context) *Problem {
		defer c.Object.Revert()
		m := newMerger(&c)
		if problem := m.merge(ctx); problem != nil {
			return problem
		}
		for _, s := range m.steps {
			if len(s.marks) > 0 {
				unmet = append(unmet, *problemf(s.Name, ReasonRequired, "it is required, but the pod lacks %s", listMarks(s.marks)))
			}
		}
		return nil
	})
	if c.result.Denial != nil {
		return []Problem{*c.result.Denial}
	}
	return unmet
}

func listMarks(marks []mark) string {
	const most = 5
	var names []string
	for _, m := range marks[:min(most, len(marks))] {
		names = append(names, m.String())
	}
	if len(marks) > most {
		names = append(names, "...")
	}
	return strings.Join(names, ", ")
}

// RequiredContainers returns the names of a stored pod's containers that belong
// to required templates, each with its template's name.
func (i Injector) RequiredContainers(ctx context.Context, req Request) map[string]string {
	if !req.IsPod() || !i.Templates.HasRequired() {
		return nil
	}
	req.Operation = "CREATE"
	c := call{Injector: i, Request: req, auditing: true}
	c.run(ctx, func(context.Context) *Problem { return nil })
	owners := map[string]string{}
	for _, p := range c.plans {
		if !p.Required {
			continue
		}
		for _, list := range containerLists() {
			for _, container := range p.Body.Get(list.path...).Items() {
				owners[container.Get("name").Str()] = p.Name
			}
		}
		// The template may have had other containers when the pod was made.
		if p.recorded != nil {
			for _, listed := range p.recorded.all() {
				if listed.place.holdsContainers() {
					owners[listed.key] = p.Name
				}
			}
		}
	}
	return owners
}

// renderAgainIfMisled keeps the pod's author from hiding parts of the pod from
// a required template by listing them in the status as ours.
func (c *call) renderAgainIfMisled(ctx context.Context) *Problem {
	reads := func(p *plan) bool { return p.Required && p.ReadsObject() }
	if len(c.record) == 0 || !slices.ContainsFunc(c.plans, reads) {
		return nil
	}
	d := newDocument(c.Object, c.IsPod())
	var borne record
	for _, p := range c.plans {
		if p.recorded != nil {
			marks := slices.DeleteFunc(slices.Clone(p.recorded.all()), func(m mark) bool { return !bearsOut(p.Body, m, d.find(m.item)) })
			borne = append(borne, &entry{marks: marks})
		}
	}
	view := borne.view(c.Object, c.statusKey)
	for _, p := range c.plans {
		if reads(p) {
			if problem := c.renderPlan(ctx, p, view); problem != nil && !c.survives(p, problem) {
				return problem
			}
		}
	}
	return nil
}

// bearsOut reports whether a template's body explains an item that the status lists under it.
func bearsOut(body *jsontree.Node, m mark, have *jsontree.Node) bool {
	if have == nil || m.replaced != "" {
		return true // Nothing is hidden.
	}
	if m.container == "" {
		want := (&collection{place: m.place, parent: body}).find(m.key)
		switch {
		case want == nil:
			return m.place == places().annotations && m.key == defaultContainerKey
		case m.place.holdsContainers():
			return runsAlike(have, want)
		}
		return m.equal(have, want)
	}
	for _, edit := range body.Get("appContainers").Items() {
		for _, want := range edit.Get(m.place.path...).Items() {
			if m.place.keyOf(want) == m.key && explains(want, m, have) {
				return true
			}
		}
	}
	return false
}

func explains(want *jsontree.Node, m mark, have *jsontree.Node) bool {
	if m.place != places().env {
		return m.equal(have, want)
	}
	v, value := readVariable(want), have.Get("value").Str()
	if m.text == nil {
		return m.equal(have, v.want)
	}
	at := m.text.find(value)
	return at < 0 || v.hasAll(value[at:at+m.text.length])
}

func (v *variable) hasAll(text string) bool {
	own := v.items(v.value)
	return !slices.ContainsFunc(v.items(text), func(item string) bool { return !slices.Contains(own, item) })
}

// joins reports whether a body could have joined a text, with its separator, to a variable.
func joins(body *jsontree.Node, name, text string) bool {
	for _, edit := range body.Get("appContainers").Items() {
		for _, want := range edit.Get("env").Items() {
			v := readVariable(want)
			if v.key == name && v.extends() && v.hasAll(text) && (strings.HasPrefix(text, v.separator) || strings.HasSuffix(text, v.separator)) {
				return true
			}
		}
	}
	return false
}
