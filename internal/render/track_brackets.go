package render

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/injector/injector/internal/render/value"
)

// To learn where a function such as printf or toJson has put the pod's text, it is called a second
// time with that text in brackets:
//
//	printf "%s-$(POD)" "$(TOKEN)"      gives    $(TOKEN)-$(POD)
//	printf "%s-$(POD)" "[$(TOKEN)]"    gives    [$(TOKEN)]-$(POD)
//
// The second result counts only if it is the first one plus whole brackets. So a pod that types a
// bracket itself gains nothing: the results differ, and all of the text counts as the pod's.

// The brackets are hexagram symbols, which have no case and which no format escapes. Each source has an opening one of its own.
const (
	closeBracket = '\u4DC0'
	openOwnText  = '\u4DC1' // the template's own text within the pod's
	openPodText  = '\u4DC2'
	lastBracket  = '\u4DFF'
)

// brackets puts brackets into the arguments of one call, and reads them from its result.
type brackets struct {
	*tracker
	sources []value.Source
	count   int
}

// around returns a value with brackets around each text of the pod's within it.
func (b *brackets) around(v any) any {
	switch v := v.(type) {
	case *value.PodText:
		return b.aroundSpans(v.String(), value.SpansOf(v))
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = b.around(item)
		}
		return list
	case map[string]any:
		entries := make(map[string]any, len(v))
		for key, item := range v {
			entries[b.aroundSpans(key, value.SpansOf(b.keys[key]))] = b.around(item)
		}
		return entries
	}
	bare, _ := value.BareScalar(v)
	return bare
}

func (b *brackets) aroundSpans(text string, spans []value.Span) string {
	var out strings.Builder
	done := 0
	for _, span := range spans {
		out.WriteString(text[done:span.Start])
		out.WriteRune(b.opening(span.From))
		out.WriteString(text[span.Start:span.End])
		out.WriteRune(closeBracket)
		done = span.End
		b.count++
	}
	out.WriteString(text[done:])
	return out.String()
}

// opening returns the bracket of a source. When they run out, further sources share the last.
func (b *brackets) opening(from value.Source) rune {
	at := slices.Index(b.sources, from)
	if at < 0 && len(b.sources) <= lastBracket-openPodText {
		b.sources = append(b.sources, from)
	}
	if at < 0 {
		at = len(b.sources) - 1
	}
	return openPodText + rune(at)
}

// asOwn brackets the template's text that a function such as replace puts into the pod's.
func asOwn(text string) string { return string(openOwnText) + text + string(closeBracket) }

// read returns a text with the spans that its bracketed twin shows, and reports whether the two agree.
func (b *brackets) read(text, bracketed string) (marked any, agrees bool) {
	var spans []value.Span
	var open []rune
	opened, done := 0, 0
	for bracketed != "" {
		end := strings.IndexFunc(bracketed, func(r rune) bool { return r >= closeBracket && r <= lastBracket })
		if end < 0 {
			end = len(bracketed)
		}
		if !strings.HasPrefix(text[done:], bracketed[:end]) {
			return nil, false
		}
		if end > 0 && len(open) > 0 && open[len(open)-1] != openOwnText {
			spans = append(spans, value.Span{Start: done, End: done + end, From: b.sources[open[len(open)-1]-openPodText]})
		}
		done += end
		bracket, size := utf8.DecodeRuneInString(bracketed[end:])
		bracketed = bracketed[end+size:]
		switch {
		case size == 0:
		case bracket == closeBracket && len(open) > 0:
			open = open[:len(open)-1]
		case bracket == openOwnText:
			open = append(open, bracket)
		case bracket >= openPodText && int(bracket-openPodText) < len(b.sources):
			open = append(open, bracket)
			opened++
		default:
			return nil, false
		}
	}
	return value.WithSpans(text, spans...), done == len(text) && len(open) == 0 && opened >= b.count
}
