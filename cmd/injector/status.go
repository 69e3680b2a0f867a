package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/injector/injector/pkg/fleet"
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
them now. The exit status is 1 if any is outdated, missing or failing.`,
		Example: `  injector status -A
  injector status -n shop -l app=web -o json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, workloads, err := scope.status(cmd)
			if err != nil {
				return err
			}
			out := newPrinter(cmd)
			if isEncoded(output) {
				out.encode(output, list[*fleet.Workload]{workloads})
			} else if len(workloads) > 0 {
				out.table(statusRows(workloads, scope.all, output == "wide"))
			}
			return out.finish(slices.ContainsFunc(workloads, func(w *fleet.Workload) bool { return w.State.IsFinding() }))
		},
	}
	scope.bind(cmd)
	bindChoice(cmd, &output, "output", "o", "output `format`", "wide", "json", "yaml")
	return cmd
}

func statusRows(workloads []*fleet.Workload, withNamespace, wide bool) [][]string {
	rows := [][]string{{"NAMESPACE", "WORKLOAD", "UP-TO-DATE", "TEMPLATES", "STATE", "REASON", "OBSTACLE"}}
	for _, w := range workloads {
		rows = append(rows, []string{
			w.Namespace, strings.ToLower(w.Kind) + "/" + w.Name, fmt.Sprintf("%d/%d", w.Pods-w.StalePods, w.Pods),
			cmp.Or(strings.Join(w.Templates, ","), "<none>"), string(w.State), w.Reason, w.Obstacle,
		})
	}
	for i := range rows {
		if !wide {
			rows[i] = rows[i][:len(rows[i])-1]
		}
		if !withNamespace {
			rows[i] = rows[i][1:]
		}
	}
	return rows
}
