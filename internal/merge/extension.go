package merge

import (
	"iter"
	"slices"
	"strings"

	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/podspec"
)

// An extension is text that a template joins to a variable. This file is about text alone.
type extension struct {
	mode            podspec.Mode
	separator, text string
	isRequired      bool
}

// items splits a text at the separator.
func (x *extension) items(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for item := range strings.SplitSeq(text, x.separator) {
			item = strings.TrimSpace(item)
			if item != "" && !yield(item) {
				return
			}
		}
	}
}

func (x *extension) keyOf(item string) string {
	if x.mode != podspec.ModePairs {
		return item
	}
	key, _, _ := strings.Cut(item, "=")
	return strings.TrimSpace(key)
}

func (x *extension) keys(text string) map[string]bool {
	keys := map[string]bool{}
	for item := range x.items(text) {
		keys[x.keyOf(item)] = true
	}
	return keys
}

// lackedBy returns as much of the text as a value lacks.
func (x *extension) lackedBy(value string) string {
	if !x.mode.IsList() {
		if strings.Contains(x.separator+value+x.separator, x.separator+x.text+x.separator) {
			return ""
		}
		return x.text
	}
	seen := x.keys(value)
	var lacked []string
	for item := range x.items(x.text) {
		if !seen[x.keyOf(item)] {
			seen[x.keyOf(item)] = true
			lacked = append(lacked, item)
		}
	}
	return strings.Join(lacked, x.separator)
}

// lacking is lackedBy for a value that the later edits may have been made to already. After -a was appended with a
// space and b with a comma, "-a,b" has no item "-a", and yet a second call must not append that again.
func (x *extension) lacking(value string, later itemEdits) string {
	value = x.countedPart(value, later)
	for _, earlier := range x.valuesBefore(value, later) {
		if x.lackedBy(earlier) == "" {
			return ""
		}
	}
	return x.lackedBy(value)
}

// countedPart returns the part of a value in which the text has its effect. Of two pairs with one key, programs take the later.
// So a required pair counts only after the author's last reference: in "tier=web,$(MORE)", MORE may bring another tier.
func (x *extension) countedPart(value string, later itemEdits) string {
	if !x.isRequired || x.mode != podspec.ModePairs || !strings.Contains(value, "$(") {
		return value
	}
	isOurs := referencedIn(x.text)
	for _, e := range later {
		for _, name := range references(e.Want.StrAt("value")) {
			isOurs[name] = isOurs[name] || e.By.Required
		}
	}
	counted := value
	for at, name := range references(value) {
		if !isOurs[name] {
			counted = value[at+len(reference(name)):]
		}
	}
	if len(counted) < len(value) {
		_, counted, _ = strings.Cut(counted, x.separator)
	}
	return counted
}

func referencedIn(text string) map[string]bool {
	names := map[string]bool{}
	for _, name := range references(text) {
		names[name] = true
	}
	return names
}

// joinedTo returns a value with what it lacks of the text, and the span of what was added, with its separator.
func (x *extension) joinedTo(value string, later itemEdits) (string, annotation.Span) {
	addition, at := x.lacking(value, later), len(value)
	switch {
	case addition == "" || value == "":
	case x.goesFirst(value):
		addition, at = addition+x.separator, 0
	case !x.mode.IsList() || !strings.HasSuffix(value, x.separator):
		addition = x.separator + addition
	}
	return value[:at] + addition + value[at:], annotation.Span{At: at, Length: len(addition), Sum: annotation.Checksum(addition)}
}

// goesFirst also puts pairs before a reference, whose keys cannot be seen: in "tier=web,$(MORE)", a tier in MORE wins.
func (x *extension) goesFirst(value string) bool {
	if x.mode != podspec.ModePairs || x.isRequired {
		return x.mode == podspec.ModePrepend
	}
	for item := range x.items(value) {
		for range references(x.keyOf(item)) {
			return true
		}
	}
	return false
}

// maxValuesBefore is enough for any variable with a few separators.
const maxValuesBefore = 32

// valuesBefore returns what a value may have been before the later edits. Where they all have this separator, that does not matter.
func (x *extension) valuesBefore(value string, later itemEdits) []string {
	if !x.meetsOtherSeparator(later) {
		return nil
	}
	values := []string{value}
	for _, e := range slices.Backward(later) {
		if e.extension == nil {
			continue
		}
		if e.extension.mode != podspec.ModePrepend {
			values = e.extension.withCuts(values, strings.CutSuffix, slices.Backward[[]string])
		}
		if e.extension.mode == podspec.ModePrepend || e.extension.mode == podspec.ModePairs {
			values = e.extension.withCuts(values, strings.CutPrefix, slices.All[[]string])
		}
	}
	return values
}

func (x *extension) meetsOtherSeparator(later itemEdits) bool {
	return slices.ContainsFunc(later, func(e *Edit) bool { return e.extension != nil && e.extension.separator != x.separator })
}

// withCuts adds each value without the text, where that is at one end. fromThatEnd gives the order in which its items come off.
func (x *extension) withCuts(values []string, cut func(value, part string) (string, bool), fromThatEnd func([]string) iter.Seq2[int, string]) []string {
	parts := []string{x.text}
	if x.mode.IsList() {
		parts = slices.Collect(x.items(x.text))
	}
	for _, part := range fromThatEnd(parts) {
		for _, value := range values {
			rest, hasPart := cut(value, part)
			rest, hasSeparator := cut(rest, x.separator)
			if hasPart && hasSeparator && len(values) < maxValuesBefore && !slices.Contains(values, rest) {
				values = append(values, rest)
			}
		}
	}
	return values
}

// costOfSearch is the bytes that lacking may read.
func costOfSearch(e *Edit, value string, later itemEdits) int {
	cost := len(value) + len(e.extension.text)
	if e.extension.meetsOtherSeparator(later) {
		cost *= maxValuesBefore
		for _, other := range later {
			cost += maxValuesBefore * other.Want.Size()
		}
	}
	if e.extension.mode.IsList() {
		cost *= bytesPerStep
	}
	return cost + len(later)
}

// isContradictedBy reports whether a value has one of the pairs' keys with another value.
func (x *extension) isContradictedBy(value string) bool {
	if x.mode != podspec.ModePairs {
		return false
	}
	wanted := map[string]string{}
	for item := range x.items(x.text) {
		if wanted[x.keyOf(item)] == "" {
			wanted[x.keyOf(item)] = item
		}
	}
	for item := range x.items(value) {
		if ours := wanted[x.keyOf(item)]; ours != "" && ours != item {
			return true
		}
	}
	return false
}

// hasAll reports whether a part of a value is made of the extension's text alone.
func (x *extension) hasAll(part string) bool {
	own := &extension{mode: podspec.ModeUnion, separator: x.separator, text: part}
	return own.lackedBy(x.text) == ""
}
