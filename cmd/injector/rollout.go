package main

import (
	"bufio"
	"errors"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/injector/injector/internal/core/suggest"
	"github.com/injector/injector/pkg/fleet"
)

type rolloutOptions struct {
	scopeOptions
	templates       []string
	limit, parallel int
	timeout         time.Duration
	yes, dryRun     bool
	output          string
}

func newRolloutCommand() *cobra.Command {
	var o rolloutOptions
	cmd := &cobra.Command{
		Use:   "rollout",
		Short: "Restart the workloads whose injection is missing or outdated",
		Long: `Restart Deployments, StatefulSets and DaemonSets as kubectl rollout restart does, a
few at a time, and wait for each. It stops at the first failure, never deletes a
pod, and is safe to interrupt and run again.`,
		Example: `  injector rollout -A --template logs --limit 1
  injector rollout -A --yes`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	o.bind(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&o.templates, "template", nil, "only workloads in which a template of this `name` is missing or outdated")
	flags.IntVar(&o.limit, "limit", 0, "restart at most this many workloads; 0 is all")
	flags.IntVar(&o.parallel, "parallel", 2, "how many workloads restart at a time")
	flags.DurationVar(&o.timeout, "timeout", 10*time.Minute, "how long to wait for each workload")
	flags.BoolVarP(&o.yes, "yes", "y", false, "do not ask")
	flags.BoolVar(&o.dryRun, "dry-run", false, "only show the plan")
	bindChoice(cmd, &o.output, "output", "o", "output `format`", "wide", "json", "yaml")
	return cmd
}

// rolloutReport is the machine-readable output. Without a run it has only the plan.
type rolloutReport struct {
	fleet.Plan
	*fleet.Outcome
}

func (o *rolloutOptions) run(cmd *cobra.Command) error {
	if o.limit < 0 || o.parallel < 1 || o.timeout <= 0 {
		return usageErrorf("--parallel and --timeout must be above 0, and --limit must not be negative")
	}
	c, workloads, err := o.status(cmd)
	if err != nil {
		return err
	}
	if err := o.checkTemplateNames(c, workloads); err != nil {
		return err
	}
	out, text := newPrinter(cmd), newPrinter(cmd)
	if isEncoded(o.output) {
		text = &printer{out: cmd.ErrOrStderr()}
	}
	report := rolloutReport{Plan: fleet.NewPlan(workloads, o.templates, o.limit)}
	printPlan(text, report.Plan)
	if len(report.Restart) > 0 && !o.dryRun {
		if !o.yes && !confirm(cmd) {
			return errors.New("nothing was restarted; answer y, or pass --yes")
		}
		if report.Outcome, err = o.restart(cmd, c, report.Restart, text); err != nil {
			return err
		}
	}
	if isEncoded(o.output) {
		out.encode(o.output, report)
	}
	return out.finish(report.Outcome != nil && len(report.Done) < len(report.Restart))
}

// checkTemplateNames keeps a misspelling from passing for a fleet with nothing to do.
func (o *rolloutOptions) checkTemplateNames(c *connection, workloads []*fleet.Workload) error {
	var known []string
	for _, t := range c.Policy.Injector.Templates.All() {
		known = append(known, t.Name)
	}
	for _, name := range o.templates {
		if !slices.Contains(known, name) && !slices.ContainsFunc(workloads, func(w *fleet.Workload) bool { return slices.Contains(w.Templates, name) }) {
			return usageErrorf("--template: %q is neither installed nor on any pod%s", name, suggest.Hint(name, known))
		}
	}
	return nil
}

func printPlan(out *printer, plan fleet.Plan) {
	section := func(title string, workloads []*fleet.Workload, why func(*fleet.Workload) string) {
		if len(workloads) == 0 {
			return
		}
		var rows [][]string
		for _, w := range workloads {
			rows = append(rows, []string{"  " + w.String(), string(w.State), why(w)})
		}
		out.linef("%s", out.paint(bold, title))
		out.table(rows)
	}
	section("Cannot be fixed by a restart:", plan.CannotFix, func(w *fleet.Workload) string { return w.Obstacle })
	section("To restart:", plan.Restart, func(w *fleet.Workload) string { return w.Reason })
	if len(plan.Restart) == 0 {
		out.linef("Nothing to restart.")
	} else if len(plan.Later) > 0 {
		out.linef("--limit leaves %s for later.", count(len(plan.Later), "workload"))
	}
}

func confirm(cmd *cobra.Command) bool {
	cmd.PrintErr("Restart them? [y/N] ")
	answer, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n') // No answer is no.
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}

func (o *rolloutOptions) restart(cmd *cobra.Command, c *connection, workloads []*fleet.Workload, out *printer) (*fleet.Outcome, error) {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	outcome, err := fleet.Rollout{
		Fleet: c.Fleet, Parallel: o.parallel, Timeout: o.timeout,
		Progress: func(w *fleet.Workload, step string) {
			out.linef("[%d/%d] %s: %s", slices.Index(workloads, w)+1, len(workloads), w.ID, step)
		},
	}.Run(ctx, workloads)
	if err != nil {
		return nil, err
	}
	out.linef("%d done, %d stopped, %d not started", len(outcome.Done), len(outcome.Failed), len(outcome.NotStarted))
	switch {
	case ctx.Err() != nil:
		cmd.PrintErrln("Interrupted. Run this command again to go on; it restarts nothing twice.")
	case len(outcome.Failed) > 0:
		first := outcome.Failed[0]
		cmd.PrintErrf("See why with: kubectl -n %s describe %s/%s\n", first.Namespace, strings.ToLower(first.Kind), first.Name)
		cmd.PrintErrln("Fix it or the template, or leave it out with -l, and run this command again. It goes on where it stopped.")
	}
	return &outcome, nil
}
