package main

import (
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/injector/injector/internal/lint"
	"github.com/injector/injector/internal/source"
)

type lintOptions struct {
	offlineOptions
	manifests []string
	output    string
	strict    bool
}

func newLintCommand() *cobra.Command {
	var o lintOptions
	cmd := &cobra.Command{
		Use:   "lint PATH...",
		Short: "Check templates",
		Long: `Report every error for which a template would be refused, and warn of what can
cause trouble later. A template accepts a rule by name, under lint.accept.

A PATH is what --templates takes, or - for standard input. Single templates of
one folder are checked together, and any other PATH on its own. To check paths
that are laid over each other, repeat --templates instead.`,
		Example: `  injector lint templates/
  injector lint values.yaml -f deploy/ --strict
  injector lint --templates templates/ --templates production.yaml
  helm template injector charts/injector -f values.yaml | injector lint -`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			groups := source.Groups(paths)
			if len(paths) == 0 && len(o.templates) > 0 {
				groups = [][]string{o.templates}
			}
			findings, err := o.check(cmd, groups)
			if err != nil {
				return err
			}
			return o.report(cmd, findings)
		},
	}
	o.bind(cmd)
	bindFilenames(cmd, &o.manifests)
	bindChoice(cmd, &o.output, "output", "o", "output `format`", "text", "json")
	cmd.Flags().BoolVar(&o.strict, "strict", false, "fail on warnings too")
	return cmd
}

func (o *lintOptions) check(cmd *cobra.Command, groups [][]string) ([]lint.Finding, error) {
	defer paceGarbageCollector()()
	paths := slices.Concat(groups...)
	var stdin []byte
	var err error
	switch fromStdin := slices.Contains(paths, "-"); {
	case len(paths) == 0:
		return nil, usageErrorf("name the templates to check")
	case fromStdin && slices.Contains(o.manifests, "-"):
		return nil, usageErrorf("standard input can hold the templates or the manifests, not both")
	case fromStdin:
		stdin, err = io.ReadAll(cmd.InOrStdin())
	}
	if err != nil {
		return nil, err
	}
	_, objects, err := source.Manifests(o.manifests, cmd.InOrStdin())
	if err != nil {
		return nil, err
	}
	cluster, err := o.withoutTemplates(objects)
	if err != nil {
		return nil, err
	}
	return lint.Run(cmd.Context(), lint.Job{Groups: groups, Stdin: stdin, Cluster: cluster, InjectorFor: o.injectorFor, Objects: objects})
}

func (o *lintOptions) report(cmd *cobra.Command, findings []lint.Finding) error {
	out, counts := newPrinter(cmd), map[string]int{}
	for _, f := range findings {
		counts[f.Severity]++
		if o.output == "json" {
			continue
		}
		severity, rule := out.paint(red, f.Severity), ""
		if f.Severity == lint.Warning {
			severity = out.paint(yellow, f.Severity)
		}
		if f.Rule != "" {
			rule = " [" + f.Rule + "]"
		}
		out.linef("%s: %s: %s%s", out.paint(bold, f.Place()), severity, f.Message, rule)
		if f.Source != "" {
			out.linef("%5d | %s", f.Line, f.Source)
		}
	}
	if o.output == "json" {
		out.encode(o.output, list[lint.Finding]{findings})
	} else {
		cmd.PrintErrf("%s, %s\n", count(counts[lint.Error], "error"), count(counts[lint.Warning], "warning"))
	}
	return out.finish(counts[lint.Error] > 0 || (o.strict && len(findings) > 0))
}
