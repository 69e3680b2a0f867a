package staging

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Progress is what `injector rollout status` says of a template.
type Progress struct {
	Template string `json:"template"`
	Phase    Phase  `json:"phase"`
	Percent  int    `json:"percent"`
	Reason   string `json:"reason"`
	// Staged is false for a template without rollout.
	Staged bool `json:"staged"`
	// Updated of Affected workloads have only pods of the candidate.
	Updated  int `json:"updated"`
	Affected int `json:"affected"`
	// Busy means that the controller has more to do without anyone's help.
	Busy       bool     `json:"busy"`
	Restarting []string `json:"restarting,omitempty"`
	Failed     Notes    `json:"failed,omitempty"`
	Unhealthy  Notes    `json:"unhealthy,omitempty"`
	GivenUp    Notes    `json:"givenUp,omitempty"`
}

// Report describes each template that is written or recorded. The record may be nil.
func Report(record *Record, texts Texts) []Progress {
	entries := map[string]*Entry{}
	for name := range texts.Templates {
		entries[name] = &Entry{Phase: Stable}
	}
	if record != nil {
		maps.Copy(entries, record.Templates)
	}
	all := []Progress{}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		text, isWritten := texts.Templates[name]
		if isWritten || entries[name].Change != nil {
			all = append(all, entries[name].progress(name, text, isWritten))
		}
	}
	return all
}

// HasUnseenEdit reports whether the controller has yet to take up the text of a template with rollout.
func (r *Record) HasUnseenEdit(name string, texts Texts) bool {
	return cmp.Or(r.Templates[name], &Entry{}).lagsBehind(texts.Templates[name])
}

func (e *Entry) lagsBehind(text Text) bool {
	return text.Plan != nil && !e.Latest().same(text.Revision) && e.Reason != reasonTooLarge
}

func (e *Entry) progress(name string, text Text, isWritten bool) Progress {
	p := Progress{
		Template: name, Phase: e.Phase, Percent: e.Percent(), Reason: e.Reason, Staged: e.Plan != nil || text.Plan != nil,
		Busy:   (e.Change != nil && e.Phase != Paused) || (e.Phase == Waiting && e.Reason != reasonTooLarge),
		Failed: e.Failed, Unhealthy: e.Unhealthy, GivenUp: e.GivenUp,
	}
	if e.Change != nil {
		p.Updated, p.Affected = e.Change.Updated, e.Change.Affected
		for _, flight := range e.Change.InFlight {
			p.Restarting = append(p.Restarting, flight.Workload)
		}
	}
	switch {
	case e.lagsBehind(text):
		p.Reason, p.Busy = "the controller has not taken up the latest edit yet", true
		if e.Change.Threshold() == 0 {
			p.Phase, p.Percent = Waiting, 0
		}
	case isWritten && text.Revision == nil:
		p.Reason = strings.TrimSuffix("its text does not load, so that edit reaches no pod; "+p.Reason, "; ")
	case p.Busy && p.Reason == "": // A subcommand leaves no reason, and the controller's next round gives one.
		p.Reason = "the controller has not acted on it yet; injector doctor says whether one is running"
	case !p.Staged && p.Reason == "":
		p.Reason = "it has no rollout, so its edits are live at once"
	}
	return p
}
