package main

import (
	"io"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/manifest"
)

// manifestOptions are the flags of a command that rewrites manifests.
type manifestOptions struct {
	paths  []string
	output string
}

func (o *manifestOptions) bind(cmd *cobra.Command) {
	bindFilenames(cmd, &o.paths)
	cobra.CheckErr(cmd.MarkFlagRequired("filename"))
	bindChoice(cmd, &o.output, "output", "o", "output `format`", "yaml", "json", "diff")
}

// rewrite reads the manifests, has them edited and prints the result. If
// anything fails it prints nothing, since the next in a pipe may be kubectl.
func (o *manifestOptions) rewrite(cmd *cobra.Command, edit func([]*manifest.Object) ([]inject.Note, error)) error {
	if len(o.paths) == 0 {
		return usageErrorf("--filename names no file")
	}
	defer paceGarbageCollector()()
	inputs, objects, err := source.Manifests(o.paths, cmd.InOrStdin())
	if err != nil {
		return err
	}
	files := make([]*manifest.File, len(inputs))
	for i, input := range inputs {
		files[i] = input.File
	}
	notes, err := edit(objects)
	for _, note := range notes {
		cmd.PrintErrln(note)
	}
	if err != nil {
		return err
	}

	var out string
	switch {
	case o.output == "json":
		out = manifest.JSON(objects)
	case o.output == "diff":
		out = unifiedDiff(files)
	case len(files) > 1, files[0].IsJSON() && (o.output == "yaml" || len(files[0].Documents()) > 1):
		out = manifest.YAML(files...)
	case files[0].Changed():
		out = files[0].Text()
	default:
		out = string(inputs[0].Data)
	}
	_, err = io.WriteString(forData(cmd.OutOrStdout()), out)
	return err
}

// unifiedDiff is against each file as it is saved, so that patch and git apply take it.
func unifiedDiff(files []*manifest.File) string {
	var out strings.Builder
	for _, file := range files {
		if file.Changed() {
			name := file.Name
			if strings.Contains(name, " ") {
				name += "\t" // Without it, patch ends the name at the space.
			}
			out.WriteString(udiff.Unified(name, name, file.Original(), file.TextAsSaved()))
		}
	}
	return out.String()
}
