package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/injector/injector/internal/app/offline"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/manifest"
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
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return manifests.rewrite(cmd, func(objects []*manifest.Object) error {
				return uninjectAll(cmd, injector, objects)
			})
		},
	}
	manifests.bind(cmd)
	bindPrefix(cmd, &injector.Prefix)
	return cmd
}

func uninjectAll(cmd *cobra.Command, injector inject.Injector, objects []*manifest.Object) error {
	var failures []error
	for _, object := range objects {
		removals, err := offline.Uninject(injector, object)
		failures = append(failures, err)
		for _, r := range removals {
			if r.Unreadable {
				failures = append(failures, r.Message("cannot tell what was injected: the annotation "+injector.Prefix+"/status is damaged"))
			}
			warnUnrestored(cmd, r.Target, r.Unrestored)
		}
	}
	return errors.Join(failures...)
}

func warnUnrestored(cmd *cobra.Command, target offline.Target, values []string) {
	for _, value := range values {
		cmd.PrintErrln(target.Message("warning: cannot restore " + value + ", which a template replaced"))
	}
}
