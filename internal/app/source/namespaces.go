package source

import (
	"fmt"
	"os"

	"github.com/injector/injector/pkg/manifest"
	"github.com/injector/injector/pkg/templates"
)

// NameLabel is the label that the API server gives every namespace.
const NameLabel = "kubernetes.io/metadata.name"

// Namespaces returns the Namespace objects in a manifest, by name.
func Namespaces(path string) (map[string]templates.Namespace, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := manifest.Parse(path, data)
	if err != nil {
		return nil, err
	}
	objects, err := file.Objects()
	if err != nil {
		return nil, err
	}
	namespaces, err := NamespacesAmong(objects)
	if err == nil && len(namespaces) == 0 && len(objects) > 0 {
		err = fmt.Errorf("%s: this manifest has no Namespace", path)
	}
	return namespaces, err
}

// NamespacesAmong returns the objects that are Namespaces, by name, as the API
// server would store them.
func NamespacesAmong(objects []*manifest.Object) (map[string]templates.Namespace, error) {
	namespaces := map[string]templates.Namespace{}
	for _, o := range objects {
		if o.Kind != "Namespace" || o.Group() != "" {
			continue
		}
		labels, err := stringMap(o, "labels")
		if err != nil {
			return nil, err
		}
		annotations, err := stringMap(o, "annotations")
		if err != nil {
			return nil, err
		}
		labels[NameLabel] = o.Name
		namespaces[o.Name] = templates.Namespace{Name: o.Name, Labels: labels, Annotations: annotations}
	}
	return namespaces, nil
}

func stringMap(o *manifest.Object, field string) (map[string]string, error) {
	members := o.Get("metadata", field)
	if !members.IsNull() && !members.IsMap() {
		return nil, errorAt(o.File, members, "metadata.%s: expected a map", field)
	}
	values := map[string]string{}
	for _, key := range members.Keys() {
		value := members.Get(key)
		if !value.IsString() && !value.IsNull() {
			return nil, errorAt(o.File, value, "metadata.%s: %s: expected a string; put it in quotes", field, key)
		}
		values[key] = value.Str()
	}
	return values, nil
}
