package inject

import (
	"cmp"
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/templates"
)

// originalSuffix names the variable that takes over the source of one that we extend.
const originalSuffix = "_ORIGINAL"

// A variable is one that a template gives to app containers.
type variable struct {
	keyed
	mode, separator, value string
}

func readVariable(n *jsontree.Node) variable {
	v := variable{mode: n.Get("mode").Str(), separator: n.Get("separator").Str(), value: n.Get("value").Str()}
	if n.Get("mode") != nil {
		n = without(n, "mode", "separator")
	}
	if v.keyed = newKeyed(places().env, n); v.mode == "union" {
		v.separator = cmp.Or(v.separator, ",")
	}
	v.separator = cmp.Or(v.separator, " ")
	return v
}

func (v *variable) extends() bool {
	return v.mode == "append" || v.mode == "prepend" || v.mode == "union"
}

// items splits a text at the variable's separator.
func (v *variable) items(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, v.separator) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// addition returns what a value lacks, with the separator that joins it.
func (v *variable) addition(value string) string {
	text, separator := v.value, v.separator
	if v.mode == "union" {
		seen := map[string]bool{}
		for _, item := range v.items(value) {
			seen[item] = true
		}
		text = strings.Join(slices.DeleteFunc(v.items(text), func(item string) bool {
			defer func() { seen[item] = true }()
			return seen[item]
		}), separator)
		if strings.HasSuffix(value, separator) {
			return text
		}
	} else if strings.Contains(separator+value+separator, separator+text+separator) {
		return ""
	}
	switch {
	case text == "" || value == "":
		return text
	case v.mode == "prepend":
		return text + separator
	}
	return separator + text
}

func (m *merger) mergeVariable(c *container, v *variable) *Problem {
	i, have := c.env.item(v.key), c.variable(v.key)
	switch {
	case v.extends():
		return m.extend(c, v, have)
	case have == nil:
		c.pending.add(v.key, v.want.Copy(), m.step, v.value)
		m.claim(i, nil)
		m.did(ActionAdded, mark{item: i})
	case v.mode != "replace" && !m.step.Required:
		m.leave(i, have, v.want)
		m.claim(i, v.want)
	case i.equal(have, v.want):
		m.claim(i, nil)
		m.note(ActionPresent, i, nil)
	case m.step.Required && cmp.Or(m.claims.holder(m.document, i), m.step) != m.step:
		return m.standIn(i)
	case m.mayReplace(i, have):
		m.rewrite(c, v, have)
	}
	return nil
}

// A rewrite is a variable that a template replaced. Later templates may extend
// it to what it was, as they do on a second call, and then nothing has changed.
type rewrite struct {
	item
	by     *step
	before *jsontree.Node
	// trial means that the template is required and does not replace: the variable must come out as it was.
	trial bool
}

func (m *merger) rewrite(c *container, v *variable, have *jsontree.Node) {
	i := c.env.item(v.key)
	m.claim(i, nil)
	c.pending.edited(v.key, m.step, v.value)
	if c.pending.replace(v.key, v.want.Copy()) {
		return
	}
	if !m.rewrote(i) {
		m.rewrites = append(m.rewrites, rewrite{item: i, by: m.step, before: have.Copy(), trial: v.mode != "replace"})
		m.did(ActionReplaced, mark{item: i, replaced: replacedDigest(i, have)})
	}
	c.env.put(v.key, have, v.want.Copy())
}

func (m *merger) rewrote(i item) bool {
	return slices.ContainsFunc(m.rewrites, func(r rewrite) bool { return r.item == i })
}

func (m *merger) settleRewrites() *Problem {
	for _, r := range m.rewrites {
		in := m.holder(r.item)
		if now := in.find(r.key); r.equal(now, r.before) {
			in.put(r.key, now, r.before)
			m.forget(func(i item) bool { return i == r.item })
		} else if r.trial {
			m.step = r.by
			return m.standIn(r.item)
		}
	}
	return nil
}

// extend adds a template's text to a variable, which the container may lack.
func (m *merger) extend(c *container, v *variable, have *jsontree.Node) *Problem {
	i := c.env.item(v.key)
	if m.Templates.HasRequired() && !m.step.Required {
		if by := m.claims.holder(m.document, i); by != nil && by.Required {
			m.yield(i, by)
			return nil
		}
	}
	value, over := baseOf(v.key, have)
	text := v.addition(value)
	if text == "" || m.extendedBefore(i, value) || m.hiddenByOurText(i, v, value) {
		m.claim(i, nil)
		m.note(ActionPresent, i, nil)
		return nil
	}
	if len(value)+len(text) > templates.MaxEnvValue {
		return m.fail(ReasonLimit, "%s would be larger than the limit of 128 KiB for an env value", i)
	}
	if over == overSource {
		if obstacle := m.moveSource(c, i, have); obstacle != "" && m.step.Required {
			return m.fail(ReasonRequired, "%s cannot be extended, as %s", i, obstacle)
		} else if obstacle != "" {
			m.note(ActionKept, i, nil)
			m.warn(ReasonEnv, "%s is not extended, as %s", i, obstacle)
			return nil
		}
	}
	added := &span{at: len(value), length: len(text), sum: checksum(text), over: over}
	if v.mode == "prepend" {
		added.at = 0
	}
	m.setValue(c, v.key, have, value[:added.at]+text+value[added.at:])
	c.pending.edited(v.key, m.step, text)
	m.claim(i, nil)
	m.did(ActionExtended, mark{item: i, text: added})
	return nil
}

func (m *merger) setValue(c *container, name string, have *jsontree.Node, value string) {
	if have != nil {
		have.Set("value", jsontree.String(value))
		return
	}
	c.pending.add(name, jsontree.Object(jsontree.String(name).As("name"), jsontree.String(value).As("value")), m.step, value)
	if c.envFrom.node().Len() > 0 {
		m.warn(ReasonEnv, "%s is set, not extended; if the container's envFrom has it too, that value is hidden", c.env.item(name))
	}
}

// baseOf returns the text that a variable's value starts from.
func baseOf(name string, have *jsontree.Node) (string, base) {
	switch {
	case have == nil:
		return "", overNothing
	case have.Get("valueFrom") != nil:
		return reference(name + originalSuffix), overSource
	case have.Get("value") == nil:
		return "", overNoValue
	}
	return have.Get("value").Text(), overValue
}

// extendedBefore reports whether a value has the text that the status lists for
// the step at work, which may be that of an older template.
func (m *merger) extendedBefore(i item, value string) bool {
	return !m.step.Required && !m.rewrote(i) && slices.ContainsFunc(m.step.recorded.about(i), func(listed *mark) bool {
		return listed.text != nil && listed.text.find(value) >= 0
	})
}

// hiddenByOurText reports whether a value had a template's text as a whole run,
// until an earlier call joined more to it with another separator.
func (m *merger) hiddenByOurText(i item, v *variable, value string) bool {
	for _, s := range slices.Backward(m.steps) {
		for _, listed := range slices.Backward(s.recorded.about(i)) {
			if listed.text == nil {
				continue
			}
			at := listed.text.find(value)
			if at < 0 || (m.step.Required && (!s.Required || !joins(s.Body, i.key, value[at:at+listed.text.length]))) {
				continue
			}
			if value = value[:at] + value[at+listed.text.length:]; v.addition(value) == "" {
				return true
			}
		}
	}
	return false
}

// moveSource gives a variable's valueFrom to NAME_ORIGINAL, or says why it cannot.
func (m *merger) moveSource(c *container, i item, have *jsontree.Node) (obstacle string) {
	name, source := i.key+originalSuffix, have.Get("valueFrom")
	if slices.ContainsFunc(source.Items(), func(from *jsontree.Node) bool { return from.Get("optional").Bool() }) {
		return "its source is optional" // If that is absent, the reference would stay in the value as text.
	}
	original := jsontree.Object(jsontree.String(name).As("name"), source.Copy())
	switch taken := c.variable(name); {
	case taken != nil && (!m.rewrote(i) || !i.equal(taken, original)):
		return "the name " + quote(name) + " is taken"
	case taken != nil:
	case c.pending.find(i.key) != nil:
		c.pending.add(name, original, m.step, "")
		c.pending.edited(i.key, m.step, reference(name))
	default:
		c.env.insert(slices.Index(c.env.node().Items(), have), name, original)
	}
	have.Delete("valueFrom")
	return ""
}
