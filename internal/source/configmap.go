package source

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/injector/injector/pkg/manifest"
	"github.com/injector/injector/pkg/templates"
)

// fromConfigMaps reads the ConfigMaps that are labelled as templates or, if
// none is, all of them.
func fromConfigMaps(file *manifest.File) ([]templates.File, error) {
	objects, err := file.Objects()
	if err != nil {
		return nil, err
	}
	objects = slices.DeleteFunc(objects, func(o *manifest.Object) bool { return o.Kind != "ConfigMap" })
	if len(objects) == 0 {
		return nil, fmt.Errorf("%s: this manifest has no ConfigMap to take templates from", file.Name)
	}
	anyLabelled := slices.ContainsFunc(objects, isLabelled)
	var files []templates.File
	for _, configMap := range objects {
		if anyLabelled && !isLabelled(configMap) {
			continue
		}
		for _, field := range []string{"data", "binaryData"} {
			found, err := filesUnder(configMap, field)
			if err != nil {
				return nil, err
			}
			files = append(files, found...)
		}
	}
	return files, nil
}

// isLabelled looks for the label PREFIX/templates with any prefix.
func isLabelled(configMap *manifest.Object) bool {
	labels := configMap.Get("metadata", "labels")
	return slices.ContainsFunc(labels.Keys(), func(key string) bool {
		return strings.HasSuffix(key, "/templates") && labels.Get(key).Str() == "true"
	})
}

func filesUnder(configMap *manifest.Object, field string) ([]templates.File, error) {
	data := configMap.Get(field)
	if !data.IsNull() && !data.IsMap() {
		return nil, errorAt(configMap.File, data, "%s: expected a map", field)
	}
	var files []templates.File
	for _, name := range data.Keys() {
		if !templates.IsFile(name) {
			continue
		}
		text := data.Get(name)
		if !text.IsString() {
			return nil, errorAt(configMap.File, text, "%s: a ConfigMap holds text; write %q", field, name+": |")
		}
		file := embedded(name, configMap.File, text)
		if field == "binaryData" { // Where kubectl puts a file that was saved as UTF-16.
			var err error
			file.Text, err = base64.StdEncoding.DecodeString(text.Str())
			if err != nil {
				return nil, errorAt(configMap.File, text, "%s: %s: %v", field, name, err)
			}
		}
		files = append(files, file)
	}
	return files, nil
}
