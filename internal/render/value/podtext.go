package value

import (
	"encoding/json"
	"sort"

	"github.com/injector/injector/internal/message"
)

// A PodText is text of which some parts were typed by whoever wrote a pod, its namespace or its
// account. In --team={{ .Params.team }}, the part after the = is such a one. It is never empty.
type PodText struct {
	text  string
	spans []Span
}

// A Span is a part of a PodText that the template did not write. Spans are in order and do not overlap.
type Span struct {
	Start, End int
	From       Source
}

// A Source is the parameter, label or annotation that a text came from.
type Source struct {
	Owner, Kind, Name string // such as "the pod's", "annotation" and "team"
}

func (s Source) String() string { return s.Owner + " " + s.Kind + " " + message.Excerpt(s.Name) }

// WithSpans returns a PodText, or the text itself if there are no spans.
func WithSpans(text string, spans ...Span) any {
	if len(spans) == 0 || text == "" {
		return text
	}
	return &PodText{text: text, spans: spans}
}

// SpansOf returns the spans of a PodText. Any other value has none.
func SpansOf(value any) []Span {
	if t, isPodText := value.(*PodText); isPodText {
		return t.spans
	}
	return nil
}

// Substring returns a part of a text, with the spans that it has there.
func Substring(value any, start, end int) any {
	text, _ := Text(value)
	// A text may be cut into as many pieces as it has spans, so each piece must not look at them all.
	spans := SpansOf(value)
	first := sort.Search(len(spans), func(i int) bool { return spans[i].End > start })
	var within []Span
	for _, span := range spans[first:] {
		if span.Start >= end {
			break
		}
		within = append(within, Span{Start: max(span.Start, start) - start, End: min(span.End, end) - start, From: span.From})
	}
	return WithSpans(text[start:end], within...)
}

func (t *PodText) String() string { return t.text }

// MarshalJSON gives the text alone.
func (t *PodText) MarshalJSON() ([]byte, error) { return json.Marshal(t.text) }
