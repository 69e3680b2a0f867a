package main

import (
	"github.com/spf13/cobra"

	"github.com/injector/injector/pkg/inject"
)

func newUninjectCommand() *cobra.Command {
	var (
		manifests manifestOptions
		injector  inject.Injector
	)
	cmd := &cobra.Command{
		Use:   "uninject -f FILE",
		Short: "Take an injection out of manifests",
		Long: `Print manifests without what their status annotations list as injected. This
needs no templates. A value that a template replaced stays, with a warning.`,
		Example: `  injector uninject -f injected.yaml
  kubectl get pod web -o yaml | injector uninject -f -`,
		Args: noArgsButFilenames,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return manifests.rewrite(cmd, inject.Cluster{Injector: injector}.UndoObjects)
		},
	}
	manifests.bind(cmd)
	bindPrefix(cmd, &injector.Prefix)
	return cmd
}
