// Package charts gives the binary the Helm chart, for its recipes and to check values files. Its tests render the chart with the real Helm.
package charts

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/injector/injector/internal/message"
)

const recipeFolder = "injector/recipes"

//go:embed all:injector
var chartFiles embed.FS

// RecipeNames returns the names of the recipes, in order.
func RecipeNames() []string {
	names, _ := fs.Glob(chartFiles, recipeFolder+"/*.yaml") // The pattern is valid.
	for i, name := range names {
		names[i] = strings.TrimSuffix(path.Base(name), ".yaml")
	}
	return names
}

// Recipe returns the text of a recipe, which is a template file.
func Recipe(name string) ([]byte, error) {
	if names := RecipeNames(); !slices.Contains(names, name) {
		return nil, fmt.Errorf("no recipe is named %q (there are: %s)%s", name, strings.Join(names, ", "), message.DidYouMean(name, names))
	}
	return chartFiles.ReadFile(recipeFolder + "/" + name + ".yaml")
}
