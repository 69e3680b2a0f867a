package doctor

// Whether edits are staged as their templates ask, and how the staged ones are doing.

import (
	"context"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/staging"
	"github.com/injector/injector/pkg/fleet"
	"github.com/injector/injector/pkg/templates"
)

func (d *doctor) checkController(ctx context.Context) (string, error) {
	if d.Staging == nil {
		for _, t := range d.Chain.Policy.Injector.Templates.All() {
			if t.Rollout != nil {
				d.report(Warning, "set the Helm value controller.enabled to true",
					"the template %s has rollout, but there is no controller, so its text and every edit of it are live at once", t.Name)
			}
		}
		return "", nil
	}
	logs := "kubectl -n " + d.Namespace + " logs -l " + fleet.NameLabel + "=injector-controller --tail=50"
	if d.Staging.Fault != nil {
		d.report(Warning, "a running controller writes it again; see "+logs, "%v", d.Staging.Fault)
	} else {
		d.reportPhases()
	}
	lease, err := d.client.CoordinationV1().Leases(d.Namespace).Get(ctx, staging.ControllerName(d.Name()), metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return "", cluster.Failed(err, "get", "leases", d.Namespace)
	}
	// A leader renews every two seconds. The rest is for clocks that differ.
	const stale = time.Minute
	spec := lease.Spec
	if spec.HolderIdentity == nil || *spec.HolderIdentity == "" || spec.RenewTime == nil || d.now.Sub(spec.RenewTime.Time) > stale {
		d.report(Warning, "see "+logs, "no controller is running, so staged edits reach no pod and nothing is rolled back")
	}
	return "it is running, and its record is sound", nil
}

func (d *doctor) reportPhases() {
	for _, name := range d.Staging.Record.Names() {
		entry, progress := d.Staging.Record.Templates[name], d.Staging.Record.Progress(name)
		switch {
		case entry.WentLive:
			d.report(Warning, "check its pods with injector status -A, and give it rollout again", "the template %s: %s", name, progress.Reason)
		case progress.Phase == staging.RolledBack && entry.RolledBack:
			d.report(Warning, "correct the template, or run injector rollout retry "+name, "an edit of the template %s was rolled back: %s", name, progress.Reason)
		case progress.Phase == staging.Paused:
			d.report(Warning, "see injector rollout status", "the template %s is paused: %s", name, progress.Reason)
		}
	}
}

// checkRevisions finds an allow-list that admits only one of a template's two revisions. Helm applies it at once.
func (d *doctor) checkRevisions(ctx context.Context) (string, error) {
	if d.Staging == nil || len(d.Settings.AllowedImages) == 0 || len(d.Staging.Served.Candidates()) == 0 {
		return "", nil
	}
	served := d.Staging.Served
	unreported := map[string]*templates.Set{"the stable templates": served.Stable}
	for _, name := range served.Candidates() {
		unreported["the candidate of "+name] = served.With(name)
	}
	chain := d.Chain
	level := Error
	if chain.Policy.WarnOnly {
		chain.Policy.WarnOnly, level = false, Warning
	}
	visit := func(w drift.Workload) error {
		for _, which := range slices.Sorted(maps.Keys(unreported)) {
			why, err := drift.RefusedImage(ctx, chain.With(unreported[which]), w)
			if err != nil {
				return err
			}
			if why != "" {
				delete(unreported, which)
				d.report(level, "keep the images of both revisions in allowedImages until the template is stable",
					"allowedImages does not admit %s, as in %s: %s", which, w.ID, why)
			}
		}
		return nil
	}
	return "allowedImages admits both revisions", d.client.Survey(ctx, cluster.Scope{Namespace: d.only}, cluster.Visitor{Workload: visit})
}
