package main

import (
	"github.com/spf13/cobra"

	"github.com/injector/injector/pkg/fleet"
)

type diffOptions struct {
	scopeOptions
	proposal fleet.Proposal
	dryRun   bool
	upgrade  bool
	team     bool
	offline  offlineDiffOptions
	output   string
}

func newDiffCommand() *cobra.Command {
	var o diffOptions
	cmd := &cobra.Command{
		Use:   "diff (--templates PATH | --overlay FILE | --upgrade | --base PATH --templates PATH -f FILE)",
		Short: "Preview a change of templates on the cluster's workloads",
		Long: `Show what the next pod of every workload would gain and lose with other templates.
Those of --templates take the place of all installed ones, while --overlay
replaces or adds one file and keeps the rest. With --base it needs no cluster: it
compares two sets of templates on manifests. With --upgrade it compares running
pods with what this version of the injector would make of them, with its own
recipes. This changes nothing. The exit status is 1 if any workload would be denied.`,
		Example: `  injector diff -A --templates values.yaml --server-dry-run
  injector diff -n shop --overlay logs.yaml
  injector diff -n shop --team --templates ./sidecars
  injector diff -A --upgrade
  injector diff --base main/values.yaml --templates values.yaml -f apps/ -o markdown`,
		Args: noArgsButFilenames,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	o.bind(cmd)
	o.bindImages(cmd, imageOptions{})
	bindTemplates(cmd, &o.proposal.Paths)
	cmd.Flags().StringSliceVar(&o.proposal.Overlays, "overlay", nil, "template `file` to lay over the installed ones; may be repeated")
	cmd.Flags().BoolVar(&o.upgrade, "upgrade", false, "preview an upgrade of the installation to the version of this binary")
	cmd.Flags().BoolVar(&o.team, "team", false, "the templates are the namespace's own, and the platform's stay as they are")
	cmd.Flags().BoolVar(&o.dryRun, "server-dry-run", false, "also try each changed pod on the API server, for Pod Security and quota")
	o.offline.bind(cmd)
	cmd.MarkFlagsOneRequired("templates", "overlay", "upgrade")
	cmd.MarkFlagsMutuallyExclusive("upgrade", "base", "team")
	cmd.MarkFlagsMutuallyExclusive("team", "all-namespaces")
	cmd.MarkFlagsMutuallyExclusive("upgrade", "server-dry-run")
	bindChoice(cmd, &o.output, "output", "o", "output `format`", "wide", "markdown", "json", "yaml")
	return cmd
}

func (o *diffOptions) run(cmd *cobra.Command) error {
	if len(o.proposal.Paths) == 0 && len(o.proposal.Overlays) == 0 && !o.upgrade {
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
	if len(o.images.registries) == 0 {
		o.images.registries = edit.ImageRegistries()
	}
	c, scope, err := o.connect(cmd)
	if err != nil {
		return err
	}
	if err := c.Known(); err != nil {
		cmd.PrintErrf("warning: the change is shown from the templates that could be loaded, as %v\n", err)
	}
	if o.team {
		return o.runForTeam(cmd, c, scope, edit)
	}
	files, diff := c.Files(), c.Diff
	if o.upgrade {
		diff = c.DiffUpgrade
	}
	// With --templates the recipes are this binary's already.
	if o.upgrade && len(o.proposal.Paths) == 0 {
		files, err = c.UpgradedFiles(cmd.Context())
		if err != nil {
			return err
		}
	}
	proposed, err := edit.Load(cmd.Context(), files)
	if err != nil {
		return err
	}
	images, err := edit.AllowedImages()
	if err != nil {
		return err
	}
	options := fleet.DiffOptions{Scope: scope, Proposed: proposed, Images: images, ServerDryRun: o.dryRun}
	preview, err := diff(cmd.Context(), options)
	c.progress.clear()
	if err != nil {
		return err
	}
	return o.print(cmd, preview)
}

func (o *diffOptions) runForTeam(cmd *cobra.Command, c *connection, scope fleet.Scope, edit fleet.Edit) error {
	own, err := c.LoadTeam(cmd.Context(), scope.Namespace, edit)
	if err != nil {
		return err
	}
	preview, err := c.Diff(cmd.Context(), fleet.DiffOptions{Scope: scope, Team: own, ServerDryRun: o.dryRun})
	c.progress.clear()
	if err != nil {
		return err
	}
	return o.print(cmd, preview)
}
