package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/injector/injector/internal/app/offline"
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
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return manifests.rewrite(cmd, func(objects []*manifest.Object) error {
				cluster, err := cluster.build(objects)
				if err != nil {
					return err
				}
				return injectAll(cmd, cluster, objects)
			})
		},
	}
	manifests.bind(cmd)
	cluster.bind(cmd)
	cobra.CheckErr(cmd.MarkFlagRequired("templates"))
	return cmd
}

// injectAll goes on after a denial, to report them all at once.
func injectAll(cmd *cobra.Command, cluster offline.Cluster, objects []*manifest.Object) error {
	if len(cluster.Injector.Templates.All()) == 0 {
		cmd.PrintErrln("warning: --templates holds no template")
	}
	var failures []error
	for _, object := range objects {
		admissions, err := cluster.Inject(cmd.Context(), object)
		failures = append(failures, err)
		for _, a := range admissions {
			if a.Denial != nil {
				failures = append(failures, a.Message(a.Denial.String()))
			}
			if a.IsPod && a.Skipped != "" {
				cmd.PrintErrln(a.Message("not injected: " + string(a.Skipped)))
			}
			for _, warning := range a.Warnings {
				cmd.PrintErrln(a.Message("warning: " + warning.String()))
			}
			warnUnrestored(cmd, a.Target, a.Unrestored)
		}
	}
	return errors.Join(failures...)
}
