package main

import (
	"github.com/spf13/cobra"

	"github.com/injector/injector/internal/lint"
	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/pkg/fleet"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/manifest"
	"github.com/injector/injector/pkg/templates"
)

// offlineDiffOptions are the flags of a diff that needs no cluster.
type offlineDiffOptions struct {
	base, manifests []string
	namespaceFile   string
}

func (o *offlineDiffOptions) bind(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&o.base, "base", nil, "`path` of the templates before the change, which may be repeated as --templates may; with it, no cluster is asked")
	bindFilenames(cmd, &o.manifests)
	bindNamespaceFile(cmd, &o.namespaceFile)
	for _, needsCluster := range []string{"overlay", "server-dry-run"} {
		cmd.MarkFlagsMutuallyExclusive("base", needsCluster)
	}
}

func (o *diffOptions) runOffline(cmd *cobra.Command) error {
	if len(o.offline.manifests) == 0 {
		return usageErrorf("--base needs manifests: name them with --filename")
	}
	_, objects, err := source.Manifests(o.offline.manifests, cmd.InOrStdin())
	if err != nil {
		return err
	}
	// The base only has to load, so that a change which mends an error of lint's can be shown.
	base, err := o.environment(o.offline.base, objects, func(b source.Bundle) (*templates.Set, error) { return templates.Load(b.Files) })
	if err != nil {
		return err
	}
	proposed, err := o.environment(o.proposal.Paths, objects, func(b source.Bundle) (*templates.Set, error) { return lint.Load(cmd.Context(), b) })
	if err != nil {
		return err
	}
	preview, err := fleet.DiffManifests(cmd.Context(), objects, base, proposed)
	if err != nil {
		return err
	}
	if len(preview.Changes)+len(preview.Denied)+preview.Unchanged == 0 {
		cmd.PrintErrln("warning: these manifests have no pod, and no object of a kind that a template is for")
	}
	return o.print(cmd, preview)
}

func (o *diffOptions) environment(paths []string, objects []*manifest.Object, load func(source.Bundle) (*templates.Set, error)) (fleet.Environment, error) {
	bundle, err := source.ReadAll(paths)
	if err != nil {
		return fleet.Environment{}, err
	}
	set, err := load(bundle)
	if err != nil {
		return fleet.Environment{}, err
	}
	options := offlineOptions{namespaceFile: o.offline.namespaceFile, images: *o.images, cluster: inject.Cluster{
		Namespace: o.overrides.Context.Namespace,
		Injector:  inject.Injector{Prefix: o.hints.Prefix, Label: o.hints.Label},
	}}
	cluster, err := options.with(bundle, set, objects)
	if err != nil {
		return fleet.Environment{}, err
	}
	environment := fleet.Environment{Cluster: cluster}
	images, err := bundle.AllowedImages()
	if images != nil {
		environment.Images = *images
	}
	return environment, err
}
