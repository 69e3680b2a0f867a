package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/injector/injector/charts"
	"github.com/injector/injector/pkg/templates"
)

func newRecipesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "recipes [NAME]",
		Short: "List the ready-made templates, or print one",
		Long:  `Switch a recipe on with the Helm value recipes.NAME, or start a template of your own from its text.`,
		Example: `  injector recipes
  injector recipes timezone > templates/timezone.yaml`,
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: charts.RecipeNames(),
		RunE: func(cmd *cobra.Command, args []string) error {
			out := newPrinter(cmd)
			if len(args) == 1 {
				text, err := charts.Recipe(args[0])
				if err != nil {
					return usageError{err}
				}
				out.linef("%s", strings.TrimSuffix(string(text), "\n"))
				return out.finish(false)
			}
			rows, err := recipeRows()
			if err != nil {
				return err
			}
			out.table(rows)
			return out.finish(false)
		},
	}
}

func recipeRows() ([][]string, error) {
	rows := [][]string{{"NAME", "APPLY", "DESCRIPTION"}}
	for _, name := range charts.RecipeNames() {
		text, err := charts.Recipe(name)
		if err != nil {
			return nil, err
		}
		set, err := templates.Load([]templates.File{{Name: name + ".yaml", Text: text}})
		if err != nil {
			return nil, fmt.Errorf("recipe %s: %w", name, err)
		}
		t, apply := set.Get(name), "always"
		if t.OnRequest() {
			apply = "onRequest"
		}
		rows = append(rows, []string{name, apply, t.Description})
	}
	return rows, nil
}
