package merge

import (
	"iter"
	"slices"
	"strings"

	"github.com/injector/injector/internal/podspec"
)

// An extension is text that a template joins to a variable.
type extension struct {
	mode            podspec.Mode
	separator, text string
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

// lackedBy returns as much of the text as a value lacks.
func (x *extension) lackedBy(value string) string {
	if !x.mode.IsList() {
		if strings.Contains(x.separator+value+x.separator, x.separator+x.text+x.separator) {
			return ""
		}
		return x.text
	}
	seen := map[string]bool{}
	for item := range x.items(value) {
		seen[x.keyOf(item)] = true
	}
	var lacked []string
	for item := range x.items(x.text) {
		if !seen[x.keyOf(item)] {
			seen[x.keyOf(item)] = true
			lacked = append(lacked, item)
		}
	}
	return strings.Join(lacked, x.separator)
}

// join returns text with the separator that it needs beside a value, and where in the value that goes.
func (x *extension) join(value, text string) (addition string, at int) {
	switch {
	case value == "":
		return text, 0
	case x.mode == podspec.ModePrepend:
		return text + x.separator, 0
	case x.mode.IsList() && strings.HasSuffix(value, x.separator):
		return text, len(value)
	}
	return x.separator + text, len(value)
}

// isIn reports whether a value has the text, or had it until later edits joined theirs with another separator.
// In "-a,b", the appended "-a" is no whole item, and yet a second call must not append it again.
func (x *extension) isIn(value string, later itemEdits) bool {
	return slices.ContainsFunc(x.earlierValues(value, later), func(earlier string) bool { return x.lackedBy(earlier) == "" })
}

// maxEarlierValues is enough for any variable with a few separators.
const maxEarlierValues = 32

// earlierValues returns a value, and what it may have been before the later edits.
func (x *extension) earlierValues(value string, later itemEdits) []string {
	values := []string{value}
	if !slices.ContainsFunc(later, func(e *Edit) bool { return e.extension != nil && e.extension.separator != x.separator }) {
		return values
	}
	for _, e := range slices.Backward(later) {
		if e.extension != nil {
			values = e.extension.withCuts(values)
		}
	}
	return values
}

// withCuts adds each value without the text, where that is at the end that the extension joins it to.
func (x *extension) withCuts(values []string) []string {
	parts := []string{x.text}
	if x.mode.IsList() {
		parts = slices.Collect(x.items(x.text))
	}
	cut := strings.CutSuffix
	if x.mode == podspec.ModePrepend {
		cut = strings.CutPrefix
	}
	for _, part := range slices.Backward(parts) {
		for _, value := range values {
			rest, hasPart := cut(value, part)
			rest, hasSeparator := cut(rest, x.separator)
			if hasPart && hasSeparator && len(values) < maxEarlierValues && !slices.Contains(values, rest) {
				values = append(values, rest)
			}
		}
	}
	return values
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
