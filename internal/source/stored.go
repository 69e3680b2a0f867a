package source

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/injector/injector/pkg/templates"
)

// TemplatesLabel returns the label that is "true" on the ConfigMaps that hold an installation's templates.
func TemplatesLabel(prefix string) string { return prefix + "/templates" }

// TemplatesSelector selects those ConfigMaps.
func TemplatesSelector(prefix string) string { return TemplatesLabel(prefix) + "=true" }

// InConfigMaps returns the template files in ConfigMaps that were read from a cluster. Their paths are CONFIGMAP/KEY.
func InConfigMaps(configMaps ...*corev1.ConfigMap) []templates.File {
	var files []templates.File
	for _, configMap := range configMaps {
		add := func(key string, text []byte) {
			if templates.IsFile(key) {
				files = append(files, templates.File{Name: key, Path: configMap.Name + "/" + key, Text: text})
			}
		}
		for key, text := range configMap.Data {
			add(key, []byte(text))
		}
		// kubectl puts a file here if it is not UTF-8.
		for key, text := range configMap.BinaryData {
			add(key, text)
		}
	}
	slices.SortFunc(files, func(a, b templates.File) int { return cmp.Compare(a.Path, b.Path) })
	return files
}
