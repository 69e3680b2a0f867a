package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/explain"
	"github.com/injector/injector/internal/lint"
	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/pkg/manifest"
)

type explainOptions struct {
	clusterOptions
	offline   offlineOptions
	manifests []string
	output    string
}

func newExplainCommand() *cobra.Command {
	var o explainOptions
	cmd := &cobra.Command{
		Use:   "explain (-f FILE | KIND/NAME)",
		Short: "Say what happens to a pod, and why",
		Long: `Show for each template whether it applies and why, its parameters, and each thing
that it adds or leaves. With both -f and --templates this needs no cluster.
Otherwise it also evaluates the webhook's selectors, and uses the installed
templates unless --templates names others. The exit status is 1 for a denial.`,
		Example: `  injector explain --templates values.yaml -f app.yaml
  injector explain -n shop deployment/web`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if (len(args) == 1) == (len(o.manifests) > 0) {
				return usageErrorf("name either a manifest with -f, or an object such as pod/NAME")
			}
			accounts, err := o.accounts(cmd, args)
			if err != nil {
				return err
			}
			out := newPrinter(cmd)
			if isEncoded(o.output) {
				out.encode(o.output, list[explain.Account]{accounts})
			} else {
				printAccounts(out, accounts)
			}
			return out.finish(slices.ContainsFunc(accounts, explain.Account.Fails))
		},
	}
	o.bind(cmd)
	cmd.ValidArgsFunction = completingOne(o.workloadNames)
	o.bindImages(cmd, imageOptions{})
	bindFilenames(cmd, &o.manifests)
	bindTemplates(cmd, &o.offline.templates)
	bindNamespaceFile(cmd, &o.offline.namespaceFile)
	bindExcluded(cmd, &o.offline.cluster.Injector)
	bindChoice(cmd, &o.output, "output", "o", "output `format`", "text", "json", "yaml")
	return cmd
}

func (o *explainOptions) accounts(cmd *cobra.Command, args []string) ([]explain.Account, error) {
	if len(args) == 1 {
		account, err := o.ofObject(cmd, args[0])
		return []explain.Account{account}, err
	}
	_, objects, err := source.Manifests(o.manifests, cmd.InOrStdin())
	if err != nil {
		return nil, err
	}
	if len(o.offline.templates) > 0 {
		return o.withoutCluster(cmd, objects)
	}
	live, namespace, err := o.live(cmd)
	if err != nil {
		return nil, err
	}
	return live.Manifests(cmd.Context(), namespace, objects)
}

func (o *explainOptions) ofObject(cmd *cobra.Command, kindAndName string) (explain.Account, error) {
	kind, name, err := drift.ParseName(kindAndName)
	if err != nil {
		return explain.Account{}, usageErrorf("%w, or name a manifest with -f", err)
	}
	live, namespace, err := o.live(cmd)
	if err != nil {
		return explain.Account{}, err
	}
	return live.Object(cmd.Context(), drift.ID{Namespace: namespace, Kind: kind.Name, Name: name})
}

func (o *explainOptions) withoutCluster(cmd *cobra.Command, objects []*manifest.Object) ([]explain.Account, error) {
	o.offline.cluster.Namespace = o.overrides.Context.Namespace
	o.offline.cluster.Injector.Prefix = o.hints.Prefix
	o.offline.cluster.Injector.Label = o.hints.Label
	o.offline.images = *o.images
	offline, err := o.offline.build(cmd.Context(), objects)
	if err != nil {
		return nil, err
	}
	return explain.Manifests(cmd.Context(), offline, objects)
}

// live returns the cluster, with the templates of --templates or else the installed ones, and the namespace that is meant.
func (o *explainOptions) live(cmd *cobra.Command) (explain.Live, string, error) {
	c, err := o.connect(cmd)
	if err != nil {
		return explain.Live{}, "", err
	}
	if len(o.offline.templates) == 0 {
		return explain.Live{Client: c.client, Chain: c.Chain}, c.namespace, c.needTemplates(cmd)
	}
	bundle, err := source.ReadAll(o.offline.templates)
	if err != nil {
		return explain.Live{}, "", err
	}
	set, err := lint.Load(cmd.Context(), bundle)
	return explain.Live{Client: c.client, Chain: c.Chain.With(set)}, c.namespace, err
}
