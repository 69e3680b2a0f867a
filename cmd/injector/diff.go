package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/injector/injector/pkg/fleet"
)

type diffOptions struct {
	scopeOptions
	proposal fleet.Proposal
	dryRun   bool
	output   string
}

func newDiffCommand() *cobra.Command {
	var o diffOptions
	cmd := &cobra.Command{
		Use:   "diff (--templates PATH | --overlay FILE)",
		Short: "Preview a change of templates on the cluster's workloads",
		Long: `Show what the next pod of every workload would gain and lose with other templates.
Those of --templates take the place of all installed ones, while --overlay
replaces or adds one file and keeps the rest. This changes nothing. The exit
status is 1 if any workload would be denied.`,
		Example: `  injector diff -A --templates values.yaml --server-dry-run
  injector diff -n shop --overlay logs.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	o.bind(cmd)
	bindTemplates(cmd, &o.proposal.Path)
	cmd.Flags().StringSliceVar(&o.proposal.Overlays, "overlay", nil, "template `file` to lay over the installed ones; may be repeated")
	cmd.MarkFlagsOneRequired("templates", "overlay")
	cmd.Flags().BoolVar(&o.dryRun, "server-dry-run", false, "also try each changed pod on the API server, for Pod Security and quota")
	bindChoice(cmd, &o.output, "output", "o", "output `format`", "wide", "json", "yaml")
	return cmd
}

func (o *diffOptions) run(cmd *cobra.Command) error {
	if o.proposal.Path == "" && len(o.proposal.Overlays) == 0 {
		return usageErrorf("--templates or --overlay must name a path")
	}
	edit, err := o.proposal.Read()
	if err != nil {
		return err
	}
	c, scope, err := o.connect(cmd)
	if err != nil {
		return err
	}
	if err := c.Known(); err != nil {
		cmd.PrintErrf("warning: the change is shown from the templates that could be loaded, as %v\n", err)
	}
	proposed, err := edit.Load(c.Files())
	if err != nil {
		return err
	}
	images, err := o.proposal.AllowedImages()
	if err != nil {
		return err
	}
	options := fleet.DiffOptions{Scope: scope, Proposed: proposed, Images: images, ServerDryRun: o.dryRun}
	preview, err := c.Diff(cmd.Context(), options)
	if err != nil {
		return err
	}
	out := newPrinter(cmd)
	if isEncoded(o.output) {
		out.encode(o.output, preview)
	} else {
		printPreview(out, preview, o.output == "wide")
	}
	return out.finish(len(preview.Denied) > 0)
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
	for _, warning := range preview.Warnings {
		out.linef("%s: %s", out.paint(yellow, "warning"), warning)
	}
	out.linef("%d changed, %d denied, %d unchanged", changed, len(preview.Denied), preview.Unchanged)
}
