package main

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/injector/injector/pkg/fleet"
)

// inPlaceReport is the machine-readable output. Without a run it has only the plan.
type inPlaceReport struct {
	fleet.PatchPlan
	*fleet.Summary
}

func (o *rolloutOptions) runInPlace(cmd *cobra.Command) error {
	var report inPlaceReport
	c, workloads, err := o.survey(cmd, func(c *connection, scope fleet.Scope) (_ []*fleet.Report, err error) {
		report.PatchPlan, err = c.PlanInPlace(cmd.Context(), scope, o.templates, o.limit)
		return report.Reports, err
	})
	if err != nil {
		return err
	}
	if err := o.checkTemplateNames(cmd.Context(), c, workloads); err != nil {
		return err
	}
	out, text := o.printers(cmd)
	printPatchPlan(text, report.PatchPlan)
	if len(report.Patch) > 0 && !o.dryRun {
		if !o.yes && !confirm(cmd, "Patch them?") {
			return errors.New("nothing was patched; answer y, or pass --yes")
		}
		report.Summary, err = o.patch(cmd, c, report.Patch, text)
		if err != nil {
			return err
		}
	}
	if isEncoded(o.output) {
		out.encode(o.output, report)
	}
	return out.finish(report.Summary != nil && len(report.Done) < len(report.Patch))
}

func printPatchPlan(out *printer, plan fleet.PatchPlan) {
	var refused, patched [][]string
	for _, w := range plan.CannotFix {
		refused = append(refused, []string{"  " + w.String(), count(len(w.Pods), "pod"), w.Reason})
	}
	for _, w := range plan.Patch {
		patched = append(patched, []string{"  " + w.String(), count(len(w.Pods), "pod"), describePatch(w)})
	}
	printTitledTable(out, "Cannot be patched in place:", refused)
	printTitledTable(out, "To patch in place:", patched)
	if len(plan.Patch) == 0 {
		out.linef("Nothing to patch.")
	} else if len(plan.Later) > 0 {
		out.linef("--limit leaves %s for later.", count(len(plan.Later), "workload"))
	}
}

// describePatch names each change once, however many pods have it.
func describePatch(w *fleet.WorkloadPatch) string {
	var parts []string
	for _, pod := range w.Pods {
		for _, change := range pod.Images {
			if !slices.Contains(parts, change.String()) {
				parts = append(parts, change.String())
			}
		}
		if pod.Begun {
			parts = append(parts, "the patch of "+pod.Pod+" has not finished, and goes first")
		}
	}
	return strings.Join(parts, "; ")
}

func (o *rolloutOptions) patch(cmd *cobra.Command, c *connection, workloads []*fleet.WorkloadPatch, out *printer) (*fleet.Summary, error) {
	var ids []fleet.ID
	for _, w := range workloads {
		ids = append(ids, w.ID)
	}
	summary, interrupted, err := o.follow(cmd, c, ids, out, func(ctx context.Context, rollout fleet.Rollout) (fleet.Summary, error) {
		return rollout.RunInPlace(ctx, workloads)
	})
	switch {
	case err != nil:
		return nil, err
	case interrupted:
		cmd.PrintErrln("Interrupted. Run this command again to go on; it first waits for the pods that have the new images, and takes those back if they fail.")
	case len(summary.Failed) > 0:
		cmd.PrintErrln("The lines above say why. Put that right, or leave the workload out with -l, and run this command again.")
		cmd.PrintErrln("If the new image is at fault, correct the template now, since new pods get that image too.")
	}
	return &summary, nil
}
