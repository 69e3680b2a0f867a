package main

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/pkg/fleet"
)

type rolloutOptions struct {
	scopeOptions
	templates       []string
	limit, parallel int
	timeout         time.Duration
	yes, dryRun     bool
	inPlace         bool
	output          string
}

func newRolloutCommand() *cobra.Command {
	var o rolloutOptions
	cmd := &cobra.Command{
		Use:   "rollout",
		Short: "Restart the workloads whose injection is missing or outdated",
		Long: `Restart Deployments, StatefulSets, DaemonSets and Argo Rollouts, a few at a
time, and wait for each. It tries each one's next pod as a dry run first,
and restarts none whose pod is refused. It stops at the first restart that fails,
never deletes a pod, and is safe to interrupt and run again: a restart that has
not finished must do so before another begins.

With --in-place it restarts no application. It gives new images to the sidecars of
running pods, one pod first, and puts the old image back if the new one fails.`,
		Example: `  injector rollout -A --template logs --limit 1
  injector rollout -A --yes
  injector rollout -A --template envoy --in-place`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	cmd.AddCommand(newStagingCommands()...)
	o.bind(cmd)
	o.bindImages(cmd, imageOptions{judgesPods: true})
	flags := cmd.Flags()
	flags.StringSliceVar(&o.templates, "template", nil, "only workloads in which a template of this `name` is missing or outdated")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("template", completing(o.templateNames)))
	flags.IntVar(&o.limit, "limit", 0, "take at most this many workloads; 0 is all")
	flags.IntVar(&o.parallel, "parallel", fleet.DefaultParallel, "how many workloads are worked on at a time")
	flags.DurationVar(&o.timeout, "timeout", fleet.DefaultTimeout, "how long to wait for each workload, or with --in-place for each pod")
	flags.BoolVar(&o.inPlace, "in-place", false, "replace the images of sidecars in running pods, and restart nothing else")
	flags.BoolVarP(&o.yes, "yes", "y", false, "do not ask")
	flags.BoolVar(&o.dryRun, "dry-run", false, "only show the plan")
	bindChoice(cmd, &o.output, "output", "o", "output `format`", "wide", "json", "yaml")
	return cmd
}

// rolloutReport is the machine-readable output. Without a run it has only the plan.
type rolloutReport struct {
	fleet.RestartPlan
	*fleet.Summary
}

func (o *rolloutOptions) run(cmd *cobra.Command) error {
	if o.limit < 0 || o.parallel < 1 || o.timeout <= 0 {
		return usageErrorf("--parallel and --timeout must be above 0, and --limit must not be negative")
	}
	if o.inPlace {
		return o.runInPlace(cmd)
	}
	c, workloads, err := o.status(cmd)
	if err != nil {
		return err
	}
	if err := o.checkTemplateNames(cmd.Context(), c, workloads); err != nil {
		return err
	}
	out, text := o.printers(cmd)
	report := rolloutReport{RestartPlan: fleet.NewPlan(workloads, o.templates, o.limit)}
	printPlan(text, report.RestartPlan)
	if len(report.Restart) > 0 && !o.dryRun {
		if !o.yes && !confirm(cmd, "Restart them?") {
			return errors.New("nothing was restarted; answer y, or pass --yes")
		}
		report.Summary, err = o.restart(cmd, c, report.Restart, text)
		if err != nil {
			return err
		}
	}
	if isEncoded(o.output) {
		out.encode(o.output, report)
	}
	return out.finish(report.Summary != nil && len(report.Done) < len(report.Restart))
}

// printers returns one for the result, and one for the plan and the steps. Those go to standard error if the result is JSON or YAML.
func (o *rolloutOptions) printers(cmd *cobra.Command) (out, text *printer) {
	if isEncoded(o.output) {
		return newPrinter(cmd), &printer{out: cmd.ErrOrStderr()}
	}
	return newPrinter(cmd), newPrinter(cmd)
}

// checkTemplateNames keeps a misspelling from passing for a fleet with nothing to do.
func (o *rolloutOptions) checkTemplateNames(ctx context.Context, c *connection, workloads []*drift.Report) error {
	known := c.templatesIn(ctx, c.namespace)
	for _, name := range o.templates {
		if !slices.Contains(known, name) && !slices.ContainsFunc(workloads, func(w *drift.Report) bool { return slices.Contains(w.Templates, name) }) {
			return usageErrorf("--template: %q is neither installed nor on any pod%s", name, message.DidYouMean(name, known))
		}
	}
	return nil
}

func printPlan(out *printer, plan fleet.RestartPlan) {
	section := func(title string, workloads []*drift.Report, why func(*drift.Report) string) {
		var rows [][]string
		for _, w := range workloads {
			rows = append(rows, []string{"  " + w.String(), string(w.State), why(w)})
		}
		printTitledTable(out, title, rows)
	}
	section("Cannot be fixed by a restart:", plan.CannotFix, func(w *drift.Report) string { return w.Obstacle })
	section("To restart:", plan.Restart, whyRestart)
	if len(plan.Restart) == 0 {
		out.linef("Nothing to restart.")
	} else if len(plan.Later) > 0 {
		out.linef("--limit leaves %s for later.", count(len(plan.Later), "workload"))
	}
}

func printTitledTable(out *printer, title string, rows [][]string) {
	if len(rows) > 0 {
		out.linef("%s", out.paint(bold, title))
		out.table(rows)
	}
}

func whyRestart(r *drift.Report) string {
	var parts []string
	if r.Reason != "" {
		parts = append(parts, r.Reason)
	}
	if r.Unfinished {
		parts = append(parts, "its last restart has not finished, and goes first")
	}
	if r.Downtime {
		parts = append(parts, "it will have downtime")
	}
	if r.Unstick != "" {
		parts = append(parts, "if it waits for a pod that is not ready: "+r.Unstick)
	}
	return strings.Join(parts, "; ")
}

func confirm(cmd *cobra.Command, question string) bool {
	cmd.PrintErr(question + " [y/N] ")
	answer, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n') // No answer is no.
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}

// follow runs a rollout of some workloads until it ends or the user interrupts it, and prints each step.
func (o *rolloutOptions) follow(cmd *cobra.Command, c *connection, ids []fleet.ID, out *printer,
	run func(context.Context, fleet.Rollout) (fleet.Summary, error),
) (summary fleet.Summary, interrupted bool, err error) {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	printStep := func(id fleet.ID, step string) {
		c.progress.clear()
		out.linef("[%d/%d] %s: %s", slices.Index(ids, id)+1, len(ids), id, step)
		c.progress.showf("Waiting; Ctrl-C is safe...")
	}
	summary, err = run(ctx, fleet.Rollout{Fleet: c.Fleet, Parallel: o.parallel, Timeout: o.timeout, Progress: printStep})
	c.progress.clear()
	if err == nil {
		out.linef("%d done, %d stopped, %d not started", len(summary.Done), len(summary.Failed), len(summary.NotStarted))
	}
	return summary, ctx.Err() != nil, err
}

func (o *rolloutOptions) restart(cmd *cobra.Command, c *connection, workloads []*drift.Report, out *printer) (*fleet.Summary, error) {
	var ids []fleet.ID
	for _, w := range workloads {
		ids = append(ids, w.ID)
	}
	summary, interrupted, err := o.follow(cmd, c, ids, out, func(ctx context.Context, rollout fleet.Rollout) (fleet.Summary, error) {
		return rollout.Run(ctx, workloads)
	})
	switch {
	case err != nil:
		return nil, err
	case interrupted:
		cmd.PrintErrln("Interrupted. Run this command again to go on; it restarts nothing twice.")
	case len(summary.Failed) > 0:
		first := summary.Failed[0]
		cmd.PrintErrf("The lines above say why. Where a restart began, see more with: kubectl -n %s describe %s\n", first.Namespace, first.Short())
		cmd.PrintErrln("Fix it or the template, or leave it out with -l, and run this command again. It begins no restart while another is unfinished.")
	}
	return &summary, nil
}
