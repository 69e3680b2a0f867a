package source

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	helmyaml "sigs.k8s.io/yaml"

	"github.com/injector/injector/charts"
	"github.com/injector/injector/pkg/templates"
)

// recipeFiles does what the chart's _recipes.tpl does, to the byte, on Kubernetes 1.30 and later. overlays is templateValues.
func recipeFiles(chosen, overlays *value) ([]templates.File, error) {
	var files []templates.File
	for _, name := range chosen.keys() {
		given := chosen.get(name)
		text, err := charts.Recipe(name)
		if err != nil {
			return nil, given.errorf("recipes: %v", err)
		}
		switch {
		case given.isNull() || given.plain() == false || given.get("enabled").plain() == false:
			continue
		case !given.isMap() && given.plain() != true:
			return nil, given.errorf("recipes.%s: expected true, false or a map", name)
		}
		all := given
		if overlay := overlays.get(name); !isEmpty(overlay) {
			all = layered(given, withValues(overlay))
		}
		for _, path := range given.get("unset").texts() {
			all = layered(all, withValues(nullAt(strings.Split(path, "."), given.get("unset"))))
		}
		changes, _ := all.plain().(helmMap)
		delete(changes, "enabled")
		delete(changes, "unset")
		fault := func(at []string, format string, args ...any) error {
			return all.nearest(at).errorf("recipes."+name+format, args...)
		}
		text, err = adjust(text, changes, fault)
		if err != nil {
			return nil, err
		}
		files = append(files, templates.File{Name: name + ".yaml", Path: given.path, Text: text, Lines: []int{given.node.Line()}})
	}
	return files, nil
}

// nullAt returns maps that lead along a path to a null, as {a: {b: null}} does for a.b. They have the line of from.
func nullAt(path []string, from *value) *value {
	if len(path) == 0 {
		return &value{path: from.path}
	}
	return &value{path: from.path, node: from.node, members: map[string]*value{path[0]: nullAt(path[1:], from)}}
}

// adjust lays changes over a recipe. A bare value under params is a new default.
func adjust(text []byte, changes helmMap, fault func(at []string, format string, args ...any) error) ([]byte, error) {
	var recipe helmMap
	if err := helmyaml.Unmarshal(text, &recipe); err != nil {
		return nil, err
	}
	for _, section := range []string{"params", "values"} {
		known, _ := recipe[section].(helmMap)
		given, _ := changes[section].(helmMap)
		for _, key := range slices.Sorted(maps.Keys(given)) {
			if _, found := known[key]; !found {
				return nil, fault([]string{section, key}, ".%s.%s is unknown; %s", section, key, hintFor(recipe, section, key))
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
			return nil, fault(nil, " applies to every pod, so it needs params.%s", name)
		}
	}
	if len(changes) == 0 {
		return text, nil
	}
	return helmyaml.Marshal(recipe)
}

// hintFor says what to write in place of a key that a recipe's section, params or values, does not have.
func hintFor(recipe helmMap, section, key string) string {
	otherSection := "params"
	if section == "params" {
		otherSection = "values"
	}
	others, _ := recipe[otherSection].(helmMap)
	if _, found := others[key]; found {
		return "set it under the recipe's " + otherSection
	}
	known, _ := recipe[section].(helmMap)
	return "there are: " + cmp.Or(strings.Join(slices.Sorted(maps.Keys(known)), ", "), "none")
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
