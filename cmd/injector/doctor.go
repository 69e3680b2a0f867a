package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/injector/injector/internal/doctor"
)

func newDoctorCommand() *cobra.Command {
	var (
		options clusterOptions
		output  string
	)
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check an installation, and say how to fix it",
		Long: `Check the injector's endpoints, certificates, permissions, selectors and templates,
and send a pod through the API server as a dry run, in the namespace of -n or in
any that is injected. The exit status is 1 on an error, and 0 with only warnings.
What you lack the permission to check is a warning.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := options.connect(cmd)
			if err != nil {
				return err
			}
			c.progress.showf("Checking...")
			diagnoses := doctor.Run(cmd.Context(), c.client, c.Installation, options.overrides.Context.Namespace)
			c.progress.clear()
			out := newPrinter(cmd)
			if isEncoded(output) {
				out.encode(output, list[doctor.Diagnosis]{diagnoses})
			} else {
				printDiagnoses(out, diagnoses)
			}
			return out.finish(slices.ContainsFunc(diagnoses, func(f doctor.Diagnosis) bool { return f.Level == doctor.Error }))
		},
	}
	options.bind(cmd)
	options.bindImages(cmd, imageOptions{})
	bindChoice(cmd, &output, "output", "o", "output `format`", "wide", "json", "yaml")
	return cmd
}

func printDiagnoses(out *printer, diagnoses []doctor.Diagnosis) {
	colours := map[doctor.Level]style{doctor.OK: green, doctor.Warning: yellow, doctor.Error: red}
	for _, f := range diagnoses {
		out.linef("%s %s: %s", out.paint(colours[f.Level], fmt.Sprintf("%-7s", f.Level)), f.Check, f.Message)
		if f.Fix != "" {
			out.linef("        fix: %s", f.Fix)
		}
	}
}
