package staging

import (
	"cmp"
	"maps"
	"slices"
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
	// Together names the other templates of its change.
	Together []string `json:"together,omitempty"`
	Findings
}

// IsSuccess reports whether the template is stable, and no workload has failed or was given up on the way.
func (p Progress) IsSuccess() bool { return p.Phase == Stable && len(p.Failed)+len(p.GivenUp) == 0 }

const (
	reasonNoRoom   = "the edit is not staged, since the record has no room for it: a ConfigMap holds 700 KiB of compressed templates"
	reasonWentLive = "its rollout was taken away, so a text that had not been staged went live at once"
)

// Report describes each template that is written, or whose removal has more to say. The record may be nil.
func Report(record *Record, texts Texts) []Progress {
	record = cmp.Or(record, &Record{})
	names := slices.AppendSeq(record.Names(), maps.Keys(texts.Templates))
	slices.Sort(names)
	all := []Progress{}
	for _, name := range slices.Compact(names) {
		text, isWritten := texts.Templates[name]
		p := record.Progress(name)
		p.Staged = p.Staged || text.Plan != nil
		switch {
		case record.HasUnseenEdit(name, texts):
			p.Reason, p.Busy = "the controller has not taken up the latest edit yet", true
			if p.Phase == Stable || p.Percent == 0 {
				p.Phase, p.Percent = Waiting, 0
			}
		case !isWritten && p.Phase == Stable && p.isEmpty():
			continue
		case isWritten && text.Revision == nil:
			p.Reason = clauses("its text does not load, so that edit reaches no pod", p.Reason)
		case p.Busy && p.Reason == "": // A subcommand leaves no reason, and the controller's next round gives one.
			p.Reason = "the controller has not acted on it yet; injector doctor says whether one is running"
		case !p.Staged && p.Reason == "":
			p.Reason = "it has no rollout, so its edits are live at once"
		}
		all = append(all, p)
	}
	return all
}

// HasUnseenEdit reports whether the controller has yet to take up the text or the removal of a template with rollout.
func (r *Record) HasUnseenEdit(name string, texts Texts) bool {
	entry := cmp.Or(r.Templates[name], &Entry{})
	text, isWritten := texts.Templates[name]
	if !isWritten {
		return entry.Plan != nil && entry.Latest() != nil
	}
	return text.Plan != nil && !entry.Latest().same(text.Revision) && !entry.NoRoom
}

// Progress describes a template by the record alone.
func (r *Record) Progress(name string) Progress {
	entry := cmp.Or(r.Templates[name], &Entry{})
	change := cmp.Or(r.ChangeOf(name), &Change{Phase: Stable})
	p := Progress{
		Template: name, Phase: change.Phase, Percent: change.Percent(), Reason: change.Reason, Staged: entry.Plan != nil,
		Busy:     change.Phase == Waiting || (change.Run != nil && change.Phase != Paused),
		Together: slices.DeleteFunc(slices.Clone(change.Templates), func(other string) bool { return other == name }),
		Findings: change.Findings,
	}
	switch {
	case change.Run != nil:
		p.Updated, p.Affected = change.Run.Updated, change.Run.Affected
		for _, flight := range change.Run.InFlight {
			p.Restarting = append(p.Restarting, flight.Workload)
		}
	case entry.NoRoom:
		p.Phase, p.Percent, p.Reason = Waiting, 0, reasonNoRoom
	case entry.WentLive:
		p.Reason = reasonWentLive
	}
	return p
}
