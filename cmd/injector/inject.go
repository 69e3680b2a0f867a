package main

import (
	"github.com/spf13/cobra"

	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/manifest"
)

func newInjectCommand() *cobra.Command {
	var (
		manifests manifestOptions
		cluster   offlineOptions
	)
	cmd := &cobra.Command{
		Use:   "inject --templates PATH -f FILE",
		Short: "Inject manifests without a cluster",
		Long: `Print manifests with what the webhook would add to them, as if their namespace
were enabled. An older injection is replaced. Comments and layout are kept.`,
		Example: `  injector inject --templates templates/ -f app.yaml -o diff
  helm template shop ./chart | injector inject --templates values.yaml -n shop -f -`,
		Args: noArgsButFilenames,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return manifests.rewrite(cmd, func(objects []*manifest.Object) ([]inject.Note, error) {
				cluster, err := cluster.build(cmd.Context(), objects)
				if err != nil {
					return nil, err
				}
				if len(cluster.Injector.Templates.All()) == 0 {
					cmd.PrintErrln("warning: --templates holds no template")
				}
				return cluster.InjectObjects(cmd.Context(), objects)
			})
		},
	}
	manifests.bind(cmd)
	cluster.bind(cmd)
	cobra.CheckErr(cmd.MarkFlagRequired("templates"))
	return cmd
}
