// Package diff previews a change of templates on the next pod of every workload. It changes nothing.
package diff

import (
	"context"
	"slices"
	"strings"

	"github.com/injector/injector/internal/app/admission"
	"github.com/injector/injector/internal/app/cluster"
	"github.com/injector/injector/internal/app/drift"
	"github.com/injector/injector/internal/app/poddiff"
	"github.com/injector/injector/internal/app/workload"
	"github.com/injector/injector/pkg/templates"
)

// Preview is what other templates would do to the next pod of every workload.
type Preview struct {
	Changes   []*Change `json:"changes"`
	Denied    []Denied  `json:"denied"`
	Unchanged int       `json:"unchanged"`
	// Warnings are what else to know before the change, such as what could not be checked.
	Warnings []string `json:"warnings,omitempty"`
}

// Change is one difference, and the workloads that would have it.
type Change struct {
	Diff      []string      `json:"diff"`
	Count     int           `json:"count"`
	Workloads []workload.ID `json:"workloads"`
}

// Denied is a workload that could make no pod.
type Denied struct {
	workload.ID
	// By is ByInjector or ByServer.
	By     string `json:"by"`
	Reason string `json:"reason"`
	// Already means that it fails with the installed templates too.
	Already bool `json:"already,omitempty"`
}

// Who denies a pod.
const (
	ByInjector = "injector"
	ByServer   = "server"
)

// Options say what to preview.
type Options struct {
	Scope cluster.Scope
	// Proposed take the place of all installed templates.
	Proposed *templates.Set
	// ServerDryRun also asks the API server about each pod that would change.
	ServerDryRun bool
	// Staged is nil without the controller.
	Staged *Staged
}

// Run previews a change to the templates of an installation's chain.
func Run(ctx context.Context, client cluster.Client, installed admission.Chain, o Options) (*Preview, error) {
	p := newPreviewer(installed, o.Proposed)
	meanwhile := p.stage(o.Staged)
	visit := func(w workload.Workload) error {
		if err := p.checkStable(ctx, meanwhile, w); err != nil {
			return err
		}
		changed, err := p.add(ctx, w)
		if err != nil || changed == nil || !o.ServerDryRun {
			return err
		}
		return p.tryOnServer(ctx, client, w, *changed)
	}
	if err := client.Survey(ctx, o.Scope, cluster.Visitor{Workload: visit}); err != nil {
		return nil, err
	}
	slices.SortStableFunc(p.Changes, func(a, b *Change) int { return b.Count - a.Count })
	slices.SortFunc(p.Denied, func(a, b Denied) int { return a.Compare(b.ID) })
	return &p.Preview, ctx.Err()
}

// A previewer groups workloads by their difference.
type previewer struct {
	Preview
	installed, proposed admission.Chain
	byDiff              map[string]*Change
}

func newPreviewer(installed admission.Chain, proposed *templates.Set) *previewer {
	return &previewer{
		Preview:   Preview{Changes: []*Change{}, Denied: []Denied{}},
		installed: installed, proposed: installed.With(proposed),
		byDiff: map[string]*Change{},
	}
}

// A pair is a workload's next pod with the installed templates and with the proposed ones.
type pair struct{ before, after drift.Next }

// add returns the workload's two pods if they differ, and the second is not denied.
func (p *previewer) add(ctx context.Context, w workload.Workload) (*pair, error) {
	before, err := drift.NextOf(ctx, p.installed, w)
	if err != nil {
		return nil, err
	}
	after, err := drift.NextOf(ctx, p.proposed, w)
	if err != nil {
		return nil, err
	}
	if after.Failure != "" {
		p.Denied = append(p.Denied, Denied{ID: w.ID, By: ByInjector, Reason: after.Failure, Already: before.Failure != ""})
		return nil, nil
	}
	lines := poddiff.Lines(poddiff.Between(before.Pod, after.Pod, p.installed.Policy.Injector.StatusKey()), after.Own)
	if before.Failure != "" {
		lines = append(lines, "  (denied until now)")
	}
	if len(lines) == 0 {
		p.Unchanged++
		return nil, nil
	}
	p.group(w.ID, append(lines, newNotes(before, after)...))
	return &pair{before, after}, nil
}

func (p *previewer) group(id workload.ID, lines []string) {
	key := strings.Join(lines, "\n")
	change := p.byDiff[key]
	if change == nil {
		change = &Change{Diff: lines}
		p.byDiff[key] = change
		p.Changes = append(p.Changes, change)
	}
	change.Workloads = append(change.Workloads, id)
	change.Count++
}

// newNotes returns the warnings and notes that only the proposed templates give.
func newNotes(before, after drift.Next) []string {
	known := notesOf(before)
	return slices.DeleteFunc(notesOf(after), func(note string) bool { return slices.Contains(known, note) })
}

func notesOf(next drift.Next) []string {
	var notes []string
	for _, warning := range next.Warnings {
		notes = append(notes, "  warning: "+warning.String())
	}
	return notes
}
