package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/injector/injector/internal/app/source"
	"github.com/injector/injector/pkg/fleet"
)

func newDiffCommand() *cobra.Command {
	var (
		scope        scopeOptions
		path, output string
		dryRun       bool
	)
	cmd := &cobra.Command{
		Use:   "diff --templates PATH",
		Short: "Preview a change of templates on the cluster's workloads",
		Long: `Show what the next pod of every workload would gain and lose if the given templates
took the place of all installed ones. This changes nothing. The exit status is 1
if any workload would be denied.`,
		Example: `  injector diff -A --templates values.yaml --server-dry-run`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			proposed, err := source.Load(path)
			if err != nil {
				return err
			}
			c, scope, err := scope.connect(cmd)
			if err != nil {
				return err
			}
			if c.broken != nil {
				cmd.PrintErrf("warning: these installed templates count as absent:\n%v\n", c.broken)
			}
			preview, err := c.Diff(cmd.Context(), scope, proposed, dryRun)
			if err != nil {
				return err
			}
			out := newPrinter(cmd)
			if isEncoded(output) {
				out.encode(output, preview)
			} else {
				printPreview(out, preview, output == "wide")
			}
			return out.finish(len(preview.Denied) > 0)
		},
	}
	scope.bind(cmd)
	bindTemplates(cmd, &path)
	cobra.CheckErr(cmd.MarkFlagRequired("templates"))
	cmd.Flags().BoolVar(&dryRun, "server-dry-run", false, "also try each changed pod on the API server, for Pod Security and quota")
	bindChoice(cmd, &output, "output", "o", "output `format`", "wide", "json", "yaml")
	return cmd
}

func printPreview(out *printer, preview *fleet.Preview, wide bool) {
	const shown = 5
	changed := 0
	for _, change := range preview.Changes {
		var names []string
		for _, id := range change.Workloads {
			names = append(names, id.String())
		}
		if !wide && len(names) > shown {
			names = append(names[:shown], "... (-o wide lists all)")
		}
		out.linef("%s: %s", out.paint(bold, count(change.Count, "workload")), strings.Join(names, ", "))
		out.block(strings.Join(change.Diff, "\n"))
		changed += change.Count
	}
	for _, denied := range preview.Denied {
		verb := "would be denied by the " + denied.By
		if denied.Already {
			verb = "would still be denied by the " + denied.By
		}
		out.linef("%s %s: %s", denied.ID, out.paint(red, verb), denied.Reason)
	}
	out.linef("%d changed, %d denied, %d unchanged", changed, len(preview.Denied), preview.Unchanged)
}
