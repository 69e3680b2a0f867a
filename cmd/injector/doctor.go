package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/injector/injector/pkg/fleet"
)

func newDoctorCommand() *cobra.Command {
	var (
		cluster clusterOptions
		output  string
	)
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check an installation, and say how to fix it",
		Long: `Check the injector's endpoints, certificates, selectors and templates, and send a
pod through the API server as a dry run, in the namespace of -n or in any that
is injected. The exit status is 1 on an error, and 0 with only warnings.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := cluster.connect(cmd)
			if err != nil {
				return err
			}
			findings, out := c.Doctor(cmd.Context(), c.broken, cluster.overrides.Context.Namespace), newPrinter(cmd)
			if isEncoded(output) {
				out.encode(output, list[fleet.Finding]{findings})
			} else {
				printFindings(out, findings)
			}
			return out.finish(slices.ContainsFunc(findings, func(f fleet.Finding) bool { return f.Level == fleet.Error }))
		},
	}
	cluster.bind(cmd)
	bindChoice(cmd, &output, "output", "o", "output `format`", "wide", "json", "yaml")
	return cmd
}

func printFindings(out *printer, findings []fleet.Finding) {
	colours := map[fleet.Level]style{fleet.OK: green, fleet.Warning: yellow, fleet.Error: red}
	for _, f := range findings {
		out.linef("%s %s: %s", out.paint(colours[f.Level], fmt.Sprintf("%-7s", f.Level)), f.Check, f.Message)
		if f.Fix != "" {
			out.linef("        fix: %s", f.Fix)
		}
	}
}
