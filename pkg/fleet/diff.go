package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/pkg/policy"
	"github.com/injector/injector/pkg/templates"
)

// Preview is what other templates would do to the next pod of every workload.
type Preview struct {
	Changes   []*DiffGroup `json:"changes"`
	Denied    []Denied     `json:"denied"`
	Unchanged int          `json:"unchanged"`
	// Warnings are what else to know before the change, such as what could not be checked.
	Warnings []string `json:"warnings,omitempty"`
}

// DiffGroup is one difference, and the workloads that would have it.
type DiffGroup struct {
	Diff      []string `json:"diff"`
	Count     int      `json:"count"`
	Workloads []ID     `json:"workloads"`
}

// Denied is a workload that could make no pod.
type Denied struct {
	ID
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

// DiffOptions say what to preview.
type DiffOptions struct {
	Scope Scope
	// Proposed take the place of all installed templates.
	Proposed *templates.Set
	// Team, if set, takes the place of the own templates of the scope's namespace. The platform's then stay, and Proposed is not used.
	Team *templates.Set
	// ServerDryRun also asks the API server about each pod that would change.
	ServerDryRun bool
	// Images, if set, takes the place of the installed allow-list.
	Images *policy.AllowList
}

// Diff previews a change of templates on the next pod of every workload. It changes nothing.
func (f Fleet) Diff(ctx context.Context, o DiffOptions) (*Preview, error) {
	client, installed, err := f.connect()
	if err != nil {
		return nil, err
	}
	p := o.previewer(installed)
	var meanwhile *drift.Chain
	if served := f.served(); served != nil && o.Team == nil {
		meanwhile = p.stage(served.Stable)
	}
	visit := func(w drift.Workload) error {
		if err := p.checkStable(ctx, meanwhile, w); err != nil {
			return err
		}
		changed, err := p.add(ctx, w)
		if err != nil || changed == nil || !o.ServerDryRun {
			return err
		}
		return p.tryOnServer(ctx, client, w, *changed)
	}
	if err := client.Survey(ctx, o.Scope, cluster.Visitor{Workload: visit, Count: f.Surveying}); err != nil {
		return nil, err
	}
	return p.conclude(), ctx.Err()
}

func (o DiffOptions) previewer(installed drift.Chain) *previewer {
	p := newPreviewer(installed, o.Proposed)
	if o.Team != nil {
		p.proposed = installed
		p.proposed.Teams = func(context.Context, string) (*templates.Set, error) { return o.Team, nil }
	}
	if o.Images != nil {
		p.proposed.Policy.Images = *o.Images
	}
	return p
}

// A previewer groups workloads by their difference.
type previewer struct {
	Preview
	installed, proposed drift.Chain
	byDiff              map[string]*DiffGroup
	// warned has, for each new warning, the workloads that get it although their pods stay the same.
	warned map[string][]ID
}

func newPreviewer(installed drift.Chain, proposed *templates.Set) *previewer {
	return &previewer{
		Preview:   Preview{Changes: []*DiffGroup{}, Denied: []Denied{}},
		installed: installed, proposed: installed.With(proposed),
		byDiff: map[string]*DiffGroup{}, warned: map[string][]ID{},
	}
}

// A podPair is a workload's next pod with the installed templates and with the proposed ones.
type podPair struct{ before, after drift.Next }

// add returns the workload's two pods if they differ, and the second is not denied.
func (p *previewer) add(ctx context.Context, w drift.Workload) (*podPair, error) {
	before, err := drift.NextOf(ctx, p.installed, w)
	if err != nil {
		return nil, err
	}
	after, err := drift.NextOf(ctx, p.proposed, w)
	if err != nil {
		return nil, err
	}
	if !p.compare(w.ID, before, after) {
		return nil, nil
	}
	return &podPair{before, after}, nil
}

// compare enters a workload in the preview, and reports whether its pod would change and not be denied.
func (p *previewer) compare(id ID, before, after drift.Next) bool {
	if after.Failure != "" {
		p.Denied = append(p.Denied, Denied{ID: id, By: ByInjector, Reason: after.Failure, Already: before.Failure != ""})
		return false
	}
	lines := drift.DiffLines(drift.Differences(before.Pod, after.Pod, p.installed.Policy.Injector.StatusKey()), after.Own)
	if before.Failure != "" {
		lines = append(lines, "  (denied until now)")
	}
	warnings := onlyAfter(warningsOf(before), warningsOf(after))
	if len(lines) == 0 {
		p.Unchanged++
		for _, warning := range warnings {
			p.warned[warning] = append(p.warned[warning], id)
		}
		return false
	}
	for _, warning := range warnings {
		lines = append(lines, "  warning: "+warning)
	}
	for _, note := range onlyAfter(notesOf(before), notesOf(after)) {
		lines = append(lines, "  note: "+note)
	}
	p.group(id, lines)
	return true
}

func (p *previewer) group(id ID, lines []string) {
	key := strings.Join(lines, "\n")
	change := p.byDiff[key]
	if change == nil {
		change = &DiffGroup{Diff: lines}
		p.byDiff[key] = change
		p.Changes = append(p.Changes, change)
	}
	change.Workloads = append(change.Workloads, id)
	change.Count++
}

func (p *previewer) conclude() *Preview {
	slices.SortStableFunc(p.Changes, func(a, b *DiffGroup) int { return b.Count - a.Count })
	slices.SortFunc(p.Denied, func(a, b Denied) int { return a.Compare(b.ID) })
	for _, warning := range slices.Sorted(maps.Keys(p.warned)) {
		p.Warnings = append(p.Warnings, someOf(p.warned[warning])+" would not change: "+warning)
	}
	return &p.Preview
}

// someOf names the first of some workloads, and counts the rest.
func someOf(ids []ID) string {
	if len(ids) == 1 {
		return ids[0].String()
	}
	return fmt.Sprintf("%s and %d more", ids[0], len(ids)-1)
}
