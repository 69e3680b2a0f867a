package source

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	helmyaml "sigs.k8s.io/yaml"

	"github.com/injector/injector/charts"
	"github.com/injector/injector/pkg/manifest"
	"github.com/injector/injector/pkg/templates"
)

// helmMap is a map as Helm holds values.
type helmMap = map[string]any

// recipeFiles does what the chart's _recipes.tpl does, to the byte, on Kubernetes 1.30 and later.
func recipeFiles(path string, chosen *manifest.Node) ([]templates.File, error) {
	if !chosen.IsNull() && !chosen.IsMap() {
		return nil, errorAt(path, chosen, "recipes: expected a map of recipes by name")
	}
	var files []templates.File
	for _, name := range chosen.Keys() {
		at := chosen.Get(name)
		text, err := charts.Recipe(name)
		if err != nil {
			return nil, errorAt(path, at, "recipes: %v", err)
		}
		changes := helmMap{}
		switch switched := string(at.JSON()); {
		case switched == "null" || switched == "false" || string(at.Get("enabled").JSON()) == "false":
			continue
		case switched != "true" && json.Unmarshal(at.JSON(), &changes) != nil:
			return nil, errorAt(path, at, "recipes.%s: expected true, false or a map", name)
		}
		delete(changes, "enabled")
		fault := func(format string, args ...any) error { return errorAt(path, at, "recipes."+name+format, args...) }
		text, err = adjust(text, changes, fault)
		if err != nil {
			return nil, err
		}
		files = append(files, templates.File{Name: name + ".yaml", Path: path, Text: text, Lines: []int{at.Line()}})
	}
	return files, nil
}

func adjust(text []byte, changes helmMap, fault func(format string, args ...any) error) ([]byte, error) {
	var recipe helmMap
	if err := helmyaml.Unmarshal(text, &recipe); err != nil {
		return nil, err
	}
	for _, section := range []string{"params", "values"} {
		known, _ := recipe[section].(helmMap)
		given, _ := changes[section].(helmMap)
		for _, key := range slices.Sorted(maps.Keys(given)) {
			if _, found := known[key]; !found {
				return nil, fault(".%s.%s is unknown; there are: %s", section, key, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
			}
			_, isMap := given[key].(helmMap)
			if section == "params" && !isMap {
				given[key] = helmMap{"default": given[key]}
			}
		}
	}
	overlay(recipe, changes)
	values, _ := recipe["values"].(helmMap)
	changedValues, _ := changes["values"].(helmMap)
	removeValues(values, changedValues, true)
	params, _ := recipe["params"].(helmMap)
	for _, name := range slices.Sorted(maps.Keys(params)) {
		param, _ := params[name].(helmMap)
		if recipe["apply"] != "onRequest" && param["required"] == true && param["default"] == nil {
			return nil, fault(" applies to every pod, so it needs params.%s", name)
		}
	}
	if len(changes) == 0 {
		return text, nil
	}
	return helmyaml.Marshal(recipe)
}

// overlay merges maps, replaces anything else, and passes over null.
func overlay(base, changes helmMap) {
	for key, change := range changes {
		inner, wasMap := base[key].(helmMap)
		over, isMap := change.(helmMap)
		if wasMap && isMap {
			overlay(inner, over)
		} else if change != nil {
			base[key] = change
		}
	}
}

// removeValues takes out of values what is null in changes. At the top a map or a list is
// emptied instead, since a recipe prints those whole and a missing value cannot be printed.
func removeValues(values, changes helmMap, isTop bool) {
	for key, change := range changes {
		innerValues, isMap := values[key].(helmMap)
		_, isList := values[key].([]any)
		switch {
		case change != nil:
			innerChanges, _ := change.(helmMap)
			removeValues(innerValues, innerChanges, false)
		case isTop && isMap:
			values[key] = helmMap{}
		case isTop && isList:
			values[key] = []any{}
		default:
			delete(values, key)
		}
	}
}
