// Package charts gives the binary the recipes of the Helm chart. Its tests render the chart with the real Helm.
package charts

import (
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/injector/injector/internal/message"
)

const recipeFolder = "injector/recipes"

//go:embed injector/recipes/*.yaml
var recipeFiles embed.FS

// RecipeNames returns the names of the recipes, in order.
func RecipeNames() []string {
	entries, _ := recipeFiles.ReadDir(recipeFolder) // The compiler has checked that it is there.
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = strings.TrimSuffix(entry.Name(), ".yaml")
	}
	return names
}

// Recipe returns the text of a recipe, which is a template file.
func Recipe(name string) ([]byte, error) {
	if names := RecipeNames(); !slices.Contains(names, name) {
		return nil, fmt.Errorf("no recipe is named %q (there are: %s)%s", name, strings.Join(names, ", "), message.DidYouMean(name, names))
	}
	return recipeFiles.ReadFile(recipeFolder + "/" + name + ".yaml")
}
