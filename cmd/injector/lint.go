package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/injector/injector/internal/app/lint"
	"github.com/injector/injector/internal/app/source"
	"github.com/injector/injector/pkg/templates"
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
		Use:   "lint [--templates] PATH",
		Short: "Check templates",
		Long: `Report every error that would keep a template from loading, and warn of what
causes trouble later. A template accepts a warning by name, under lint.accept.`,
		Example: `  injector lint templates/
  injector lint values.yaml -f deploy/ --strict`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				o.templates = args[0]
			}
			if o.templates == "" {
				return usageErrorf("name the templates to check")
			}
			findings, err := o.check(cmd)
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

func (o *lintOptions) check(cmd *cobra.Command) ([]lint.Finding, error) {
	var set *templates.Set
	files, err := source.Read(o.templates)
	if err == nil {
		set, err = templates.Load(files)
	}
	findings, placed := lint.Faults(err)
	if !placed {
		return nil, err
	}
	if len(findings)+len(set.All()) == 0 {
		return nil, fmt.Errorf("%s holds no template", o.templates)
	}
	_, objects, err := source.Manifests(o.manifests, cmd.InOrStdin())
	if err != nil {
		return nil, err
	}
	cluster, err := o.with(set, objects)
	if err != nil {
		return nil, err
	}
	if len(findings) > 0 {
		objects = nil // They may ask for a template that did not load.
	}
	warnings, err := lint.Check(cmd.Context(), cluster, objects)
	findings = append(append([]lint.Finding{}, findings...), warnings...)
	lint.Sort(findings)
	showSources(findings)
	return findings, err
}

// showSources leaves a finding without its line if the file cannot be read again, as standard input cannot.
func showSources(findings []lint.Finding) {
	files := map[string][]string{}
	for i, f := range findings {
		if _, read := files[f.File]; !read {
			data, _ := os.ReadFile(f.File)
			text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(data))
			files[f.File] = strings.Split(text, "\n")
		}
		if lines := files[f.File]; f.Line > 0 && f.Line <= len(lines) {
			findings[i].Source = fmt.Sprintf("%.200s", strings.TrimRight(lines[f.Line-1], " \r"))
		}
	}
}

func (o *lintOptions) report(cmd *cobra.Command, findings []lint.Finding) error {
	out, counts := newPrinter(cmd), map[string]int{}
	for _, f := range findings {
		if counts[f.Severity]++; o.output == "json" {
			continue
		}
		place, severity, rule := f.File, out.paint(red, f.Severity), ""
		if f.Line > 0 {
			place = fmt.Sprintf("%s:%d", f.File, f.Line)
		}
		if f.Severity == lint.Warning {
			severity, rule = out.paint(yellow, f.Severity), " ["+f.Rule+"]"
		}
		out.linef("%s: %s: %s%s", out.paint(bold, place), severity, f.Message, rule)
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
