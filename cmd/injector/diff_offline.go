package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/pkg/fleet"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/manifest"
)

// offlineDiffOptions are the flags of a diff that needs no cluster.
type offlineDiffOptions struct {
	base, namespaceFile string
	manifests           []string
}

func (o *offlineDiffOptions) bind(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.base, "base", "", "`path` of the templates before the change; with it, no cluster is asked")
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
	base, err := o.environment(o.offline.base, objects)
	if err != nil {
		return err
	}
	proposed, err := o.environment(o.proposal.Path, objects)
	if err != nil {
		return err
	}
	preview, err := fleet.DiffManifests(cmd.Context(), objects, base, proposed)
	if err != nil {
		return err
	}
	return o.print(cmd, preview)
}

func (o *diffOptions) environment(path string, objects []*manifest.Object) (fleet.Environment, error) {
	options := offlineOptions{templates: path, namespaceFile: o.offline.namespaceFile, images: *o.images, cluster: inject.Cluster{
		Namespace: o.overrides.Context.Namespace,
		Injector:  inject.Injector{Prefix: o.hints.Prefix, Label: cmp.Or(o.hints.Label, inject.DefaultLabel), ExcludeNamespaces: podspec.SystemNamespaces()},
	}}
	cluster, err := options.build(objects)
	if err != nil {
		return fleet.Environment{}, err
	}
	environment := fleet.Environment{Cluster: cluster}
	images, err := fleet.Proposal{Path: path}.AllowedImages()
	if images != nil {
		environment.Images = *images
	}
	return environment, err
}
