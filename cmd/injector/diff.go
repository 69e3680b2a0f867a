package main

import (
	"github.com/spf13/cobra"

	"github.com/injector/injector/pkg/fleet"
)

type diffOptions struct {
	scopeOptions
	proposal fleet.Proposal
	dryRun   bool
	offline  offlineDiffOptions
	output   string
}

func newDiffCommand() *cobra.Command {
	var o diffOptions
	cmd := &cobra.Command{
		Use:   "diff (--templates PATH | --overlay FILE | --base PATH --templates PATH -f FILE)",
		Short: "Preview a change of templates on the cluster's workloads",
		Long: `Show what the next pod of every workload would gain and lose with other templates.
Those of --templates take the place of all installed ones, while --overlay
replaces or adds one file and keeps the rest. With --base it needs no cluster: it
compares two sets of templates on manifests. This changes nothing. The exit
status is 1 if any workload would be denied.`,
		Example: `  injector diff -A --templates values.yaml --server-dry-run
  injector diff -n shop --overlay logs.yaml
  injector diff --base main/values.yaml --templates values.yaml -f apps/ -o markdown`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	o.bind(cmd)
	o.bindImages(cmd)
	bindTemplates(cmd, &o.proposal.Paths)
	cmd.Flags().StringSliceVar(&o.proposal.Overlays, "overlay", nil, "template `file` to lay over the installed ones; may be repeated")
	cmd.MarkFlagsOneRequired("templates", "overlay")
	cmd.Flags().BoolVar(&o.dryRun, "server-dry-run", false, "also try each changed pod on the API server, for Pod Security and quota")
	o.offline.bind(cmd)
	bindChoice(cmd, &o.output, "output", "o", "output `format`", "wide", "markdown", "json", "yaml")
	return cmd
}

func (o *diffOptions) run(cmd *cobra.Command) error {
	if len(o.proposal.Paths) == 0 && len(o.proposal.Overlays) == 0 {
		return usageErrorf("--templates or --overlay must name a path")
	}
	if len(o.offline.base) > 0 {
		return o.runOffline(cmd)
	}
	if len(o.offline.manifests) > 0 {
		// No error, as it may come from settings that are shared with inject.
		cmd.PrintErrln("warning: --filename needs --base, the templates before the change; comparing with the cluster")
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
	proposed, err := edit.Load(cmd.Context(), c.Files())
	if err != nil {
		return err
	}
	images, err := edit.AllowedImages()
	if err != nil {
		return err
	}
	options := fleet.DiffOptions{Scope: scope, Proposed: proposed, Images: images, ServerDryRun: o.dryRun}
	preview, err := c.Diff(cmd.Context(), options)
	if err != nil {
		return err
	}
	return o.print(cmd, preview)
}
