package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/injector/injector/internal/drift"
)

func newStatusCommand() *cobra.Command {
	var (
		scope  scopeOptions
		output string
	)
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Find workloads with a missing or outdated injection",
		Long: `Compare each workload's running pods with what the installed templates would give
them now. The exit status is 1 if any is outdated, missing or failing.
-o wide also says what a restart would change, and what keeps a sidecar from running.`,
		Example: `  injector status -A
  injector status -n shop -l app=web -o json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, reports, err := scope.status(cmd)
			if err != nil {
				return err
			}
			// This takes a request for each ConfigMap and Secret, so the short form does without.
			if output != "" {
				if err := c.FindAbsent(cmd.Context(), reports); err != nil {
					return err
				}
			}
			out := newPrinter(cmd)
			if isEncoded(output) {
				out.encode(output, list[*drift.Report]{reports})
			} else if len(reports) > 0 {
				printReports(out, reports, scope.all, output == "wide")
			}
			return out.finish(slices.ContainsFunc(reports, func(r *drift.Report) bool { return r.State.IsFinding() }))
		},
	}
	scope.bind(cmd)
	bindChoice(cmd, &output, "output", "o", "output `format`", "wide", "json", "yaml")
	return cmd
}

func printReports(out *printer, reports []*drift.Report, withNamespace, wide bool) {
	rows := [][]string{{"NAMESPACE", "WORKLOAD", "UP-TO-DATE", "TEMPLATES", "STATE", "REASON", "OBSTACLE"}}
	for _, r := range reports {
		upToDate := fmt.Sprintf("%d/%d", r.Pods-r.StalePods, max(r.Pods, r.Wanted))
		templates := cmp.Or(strings.Join(templatesOf(r), ","), "<none>")
		rows = append(rows, []string{r.Namespace, r.Short(), upToDate, templates, string(r.State), r.Reason, r.Obstacle})
	}
	for i := range rows {
		if !wide {
			rows[i] = rows[i][:len(rows[i])-1]
		}
		if !withNamespace {
			rows[i] = rows[i][1:]
		}
	}
	out.table(rows)
	for _, r := range reports {
		details := detailsOf(r, wide)
		if len(details) > 0 {
			out.linef("\n%s", out.paint(bold, r.String()))
			out.block(strings.Join(details, "\n"))
		}
	}
}

// templatesOf marks the template whose candidate a workload gets.
func templatesOf(r *drift.Report) []string {
	names := slices.Clone(r.Templates)
	for i, name := range names {
		if r.Revisions[name] == "candidate" {
			names[i] += "(candidate)"
		}
	}
	return names
}

// detailsOf returns what is too long for a column. The short form has only what calls for action.
func detailsOf(r *drift.Report, wide bool) []string {
	var details []string
	if wide {
		details = slices.Concat(r.Changes, r.Problems)
	}
	if r.Unfinished {
		details = append(details, "its last restart has not finished")
	}
	switch {
	case r.Unstick != "" && r.Unfinished:
		details = append(details, "it waits for an outdated pod that is not ready; free it with: "+r.Unstick)
	case r.Unstick != "" && wide:
		details = append(details, "a restart would wait for an outdated pod that is not ready; replace that with: "+r.Unstick)
	}
	return details
}
