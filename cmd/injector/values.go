package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/injector/injector/internal/lint"
	"github.com/injector/injector/internal/source"
)

func newValuesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "values FOLDER",
		Short: "Print a folder of templates as Helm values",
		Long: `Print the templates, shared values and helpers of a folder as values for the chart.
Lay an environment's own values over them with a second file, under templateValues.`,
		Example: `  injector values templates/ | helm template injector charts/injector -f - -f production.yaml`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			bundle, err := source.ReadAll(args)
			if err != nil {
				return err
			}
			set, err := lint.Load(cmd.Context(), bundle)
			if err != nil {
				return err
			}
			// Values without templates would take every template out of the cluster.
			if len(set.All()) == 0 {
				return fmt.Errorf("%s holds no template", args[0])
			}
			text, err := source.AsHelmValues(bundle.Files)
			if err != nil {
				return err
			}
			_, err = forData(cmd.OutOrStdout()).Write(text)
			return err
		},
	}
}
