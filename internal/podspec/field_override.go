package podspec

import (
	"slices"
	"strings"

	"github.com/injector/injector/internal/message"
)

// CheckOverride returns why a template cannot list a path under override, or "".
// The keys of labels and other maps are for the caller to check.
func CheckOverride(path string) string {
	table, rest := tableOf(path)
	f := table.Root
	for rest != "" {
		key, below, _ := strings.Cut(rest, ".")
		known := f.memberNames()
		if len(known) == 0 {
			return "" // What is left is a key of a map.
		}
		if !slices.Contains(known, key) {
			return "unknown field" + message.DidYouMean(key, known)
		}
		row := f.rows[key]
		switch {
		case row != nil && row.Strategy == Containers:
			return "a pod's containers cannot be overridden; name a field under appContainers"
		case below != "" && (row == nil || row.Strategy == Whole || row.IsList()):
			return strings.TrimSuffix(path, "."+below) + " is kept or overridden as a whole"
		case row == nil:
			return ""
		}
		f, rest = row, below
	}
	if !strings.Contains(path, ".") {
		return "name a field within " + path
	}
	return ""
}

// memberNames lists the fields of a struct that a template can set. A map has none.
func (f *Field) memberNames() []string {
	switch f {
	case PodFields().Root:
		return []string{"metadata", "spec", appContainers}
	case PodFields().Named("metadata"):
		return []string{"labels", "annotations"}
	case ContainerFields().Root:
		return slices.DeleteFunc(slices.Clone(f.Type.Names()), func(name string) bool { return name == "name" || name == "restartPolicy" })
	}
	return f.Type.Names()
}

// FileAnnotationPrefix starts the key of an annotation that holds the content of one of a template's files.
const FileAnnotationPrefix = "files.sidecar.injector/"

// IsOverridden reports whether a template's override paths name an item, or something above it.
// A file's annotation always is, or a pod's author would choose what the file holds.
func IsOverridden(paths []string, inContainer bool, f *Field, key string) bool {
	if f.Name == "metadata.annotations" && strings.HasPrefix(key, FileAnnotationPrefix) {
		return true
	}
	if len(paths) == 0 {
		return false
	}
	item := f.Name
	if !f.IsList() {
		item = f.ItemName(key)
	}
	field := f.Name
	if inContainer {
		item, field = appContainers+"."+item, appContainers+"."+field
	}
	// A label's key may have dots, so only the field's name is matched by its start.
	return slices.ContainsFunc(paths, func(path string) bool { return path == item || strings.HasPrefix(field+".", path+".") })
}
