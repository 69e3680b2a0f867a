package main

import (
	"github.com/spf13/cobra"

	"github.com/injector/injector/internal/cases"
)

func newTestCommand() *cobra.Command {
	var (
		suite   cases.Suite
		offline offlineOptions
	)
	cmd := &cobra.Command{
		Use:   "test [PATH...]",
		Short: "Run example tests of templates",
		Long: `Inject the input of each test and compare the result with what it expects. Every
test also checks that a second call changes nothing.

A PATH is a test file, a folder of them, or a folder that has one named tests.
A test runs against the templates that it names, else --templates, else the
folder above its own.`,
		Example: `  injector test templates/
  injector test --templates values.yaml tests/ --update`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			suite.InjectorFor = offline.injectorFor
			results, err := suite.Run(cmd.Context(), paths, cmd.InOrStdin())
			if err != nil {
				return err
			}
			return printTestResults(newPrinter(cmd), results)
		},
	}
	bindTemplates(cmd, &suite.Templates)
	bindOverrides(cmd, &offline.cluster.Injector)
	offline.images.bind(cmd)
	cmd.Flags().BoolVar(&suite.Update, "update", false, "write each result into its test as the expected one")
	cmd.Flags().StringVar(&suite.JUnit, "junit", "", "also write a JUnit report to this `file`")
	return cmd
}

func printTestResults(out *printer, results []cases.Report) error {
	failed := 0
	for _, r := range results {
		switch {
		case r.Failure != nil:
			out.linef("%s %s: %s", out.paint(red, "FAIL"), r.Place(), r.Name)
			out.block(r.Failure.Error())
			failed++
		case r.Updated:
			out.linef("%s %s: %s", out.paint(yellow, "updated"), r.Place(), r.Name)
		}
	}
	out.linef("%d passed, %d failed", len(results)-failed, failed)
	return out.finish(failed > 0)
}
