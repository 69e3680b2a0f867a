package render

import (
	"maps"
	"slices"
	"strings"

	"github.com/injector/injector/internal/render/value"
)

// A pod's text must reach its program as it was typed, so the render keeps track of it on its
// way through functions and helpers. With the parameter team set to $(TOKEN):
//
//	{{ printf "%s-$(POD)" .Params.team | upper }}    gives    $(TOKEN)-$(POD)
//	                                                          ^^^^^^^^ the pod's
//
// Such a text is a value.PodText. This file makes them, and podtext.go has the rules that they
// must keep in a container. Where a function mixes texts so that they cannot be told apart
// again, all of its result counts as the pod's, which is the safe side.

// A tracker follows the pod's texts through one render.
type tracker struct {
	// everything is set where even a plain word may do harm: it may be decoded, or hold an unusual separator.
	everything bool
	// found and passedOver say whether any text of the pod's has been marked, or was too plain for that.
	found, passedOver bool
	// keys has the texts of the pod's that have become keys of a map, which can only be ordinary strings.
	keys map[string]any
}

// isPlain reports whether a text means nothing to the kubelet, to a shell or in a list of pairs.
// Nearly all labels and parameters are plain, so that nearly all renders have nothing to track.
func isPlain(text string) bool { return hasOnly(text, "-_./") }

// hasOnly reports whether a text has only ASCII letters, digits and some signs.
func hasOnly(text, signs string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		isAlphanumeric := (r >= 'a' && r <= 'z') || (r >= 'A' && r <= 'Z') || (r >= '0' && r <= '9')
		return !isAlphanumeric && !strings.ContainsRune(signs, r)
	})
}

// mark returns a scalar as the pod's text, and reports whether that is another value.
func (t *tracker) mark(scalar any, from value.Source) (marked any, changed bool) {
	text, _ := scalar.(string)
	if text == "" {
		return scalar, false
	}
	if !t.everything && isPlain(text) {
		t.passedOver = true
		return scalar, false
	}
	t.found = true
	return value.WithSpans(text, value.Span{End: len(text), From: from}), true
}

// markMetadata marks the labels, annotations and owner references in a map that was made for this render.
func (t *tracker) markMetadata(metadata any, owner string) {
	fields, _ := metadata.(map[string]any)
	if references := fields["ownerReferences"]; references != nil {
		from := value.Source{Owner: owner, Kind: "field", Name: "ownerReferences"}
		fields["ownerReferences"], _ = value.Replace(references, func(text any) (any, bool) { return t.mark(text, from) })
	}
	for _, kind := range [...]struct{ field, name string }{{"labels", "label"}, {"annotations", "annotation"}} {
		texts, _ := fields[kind.field].(map[string]any)
		for key, text := range texts {
			if marked, changed := t.mark(text, value.Source{Owner: owner, Kind: kind.name, Name: key}); changed {
				texts[key] = marked
			}
		}
	}
}

// markParams returns the parameters with some of them marked.
func (t *tracker) markParams(params map[string]any, names []string) map[string]any {
	for _, name := range names {
		from := value.Source{Owner: "the", Kind: "parameter", Name: name}
		if marked, changed := value.Replace(params[name], func(item any) (any, bool) { return t.mark(item, from) }); changed {
			params = maps.Clone(params)
			params[name] = marked
		}
	}
	return params
}

// noteKey remembers a key of a new map, if it is a PodText.
func (t *tracker) noteKey(key any) {
	if text, isPodText := key.(*value.PodText); isPodText {
		if t.keys == nil {
			t.keys = map[string]any{}
		}
		t.keys[text.String()] = text
	}
}

// restoreKeys makes a PodText again of each text within a value that was such a key, as after a range over the map.
func (t *tracker) restoreKeys(v any) any {
	if len(t.keys) == 0 {
		return v
	}
	restored, _ := value.Replace(v, t.restoreKey)
	return restored
}

func (t *tracker) restoreKey(scalar any) (any, bool) {
	text, _ := scalar.(string)
	if key := t.keys[text]; key != nil {
		return key, true
	}
	return scalar, false
}

// eachText calls visit for each scalar and each key within a value, in a fixed order.
func (t *tracker) eachText(v any, visit func(scalar any)) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			t.eachText(item, visit)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			restored, _ := t.restoreKey(key)
			visit(restored)
			t.eachText(v[key], visit)
		}
	default:
		visit(v)
	}
}

// firstSource returns where the first text of the pod's within a value came from.
func (t *tracker) firstSource(v any) (from value.Source, found bool) {
	if !t.found {
		return from, false
	}
	t.eachText(v, func(scalar any) {
		if spans := value.SpansOf(scalar); !found && len(spans) > 0 {
			from, found = spans[0].From, true
		}
	})
	return from, found
}

// A derivation marks the result of one call that was given some text of the pod's.
type derivation struct {
	*tracker
	from value.Source
	// given has the texts among the arguments. One that comes back unchanged, as from sortAlpha, stays what it was.
	given map[string]any
	// subject is the argument that a function such as trim or splitList cuts its result from, and rest is where the next piece may start.
	subject any
	rest    int
}

func (t *tracker) derive(args []any, subject any, from value.Source) *derivation {
	d := &derivation{tracker: t, from: from, given: map[string]any{}, subject: subject}
	t.eachText(args, func(scalar any) {
		text, _ := value.Text(scalar)
		if _, isPodText := d.given[text].(*value.PodText); !isPodText {
			d.given[text] = scalar
		}
	})
	return d
}

// all marks a whole result. A text that occurs twice in the subject may be either's, so it counts as the pod's.
func (d *derivation) all(result any) any {
	subject, _ := value.Text(d.subject)
	if text, isText := result.(string); isText && strings.Index(subject, text) != strings.LastIndex(subject, text) {
		d.subject = nil
	}
	return d.result(result)
}

// result returns a function's result with each text in it marked.
func (d *derivation) result(v any) any {
	switch v := v.(type) {
	case string:
		return d.text(v)
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = d.result(item)
		}
		return list
	case map[string]any:
		entries := make(map[string]any, len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if !isPlain(key) {
				d.noteKey(d.text(key))
			}
			entries[key] = d.result(v[key])
		}
		return entries
	}
	return v
}

func (d *derivation) text(text string) any {
	if same, wasGiven := d.given[text]; wasGiven {
		return value.WithSpans(text, value.SpansOf(same)...)
	}
	subject, _ := value.Text(d.subject)
	if at := strings.Index(subject[d.rest:], text); at >= 0 {
		start := d.rest + at
		d.rest = start + len(text)
		return value.Substring(d.subject, start, d.rest)
	}
	d.rest = len(subject) // or each further text would be looked for in all of it
	return d.betweenOwnEnds(text)
}

// betweenOwnEnds marks a text that a function has changed, but for the template's own start and end of the subject, where it still has
// those. So "team=" stays the template's in regexReplaceAll " " (print "team=" .Params.team) "", and the pod's text is still within an item.
func (d *derivation) betweenOwnEnds(text string) any {
	subject, _ := value.Text(d.subject)
	middle, start := text, 0
	if spans := value.SpansOf(d.subject); len(spans) > 0 {
		middle = strings.TrimPrefix(middle, subject[:spans[0].Start])
		start = len(text) - len(middle)
		middle = strings.TrimSuffix(middle, subject[spans[len(spans)-1].End:])
	}
	if _, isMarked := d.mark(middle, d.from); !isMarked {
		return text
	}
	return value.WithSpans(text, value.Span{Start: start, End: start + len(middle), From: d.from})
}
