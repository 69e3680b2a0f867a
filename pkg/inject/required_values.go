package inject

import "github.com/injector/injector/internal/merge"

// RequiredValue is a label or an annotation that a required template gives a pod.
type RequiredValue struct {
	Template string
	// Field is "labels" or "annotations".
	Field      string
	Key, Value string
}

// Metadata returns the required labels and annotations.
func (r Requirements) Metadata() []RequiredValue {
	var values []RequiredValue
	for _, t := range r.templates() {
		if !t.Required {
			continue
		}
		for _, field := range []string{"labels", "annotations"} {
			for _, item := range t.Body.Get("metadata", field).Items() {
				values = append(values, RequiredValue{Template: t.Name, Field: field, Key: item.Key(), Value: item.Str()})
			}
		}
	}
	return values
}

// Image returns the image that a template now gives the container of a name, or "" if none adds it. A required template goes before the others.
func (r Requirements) Image(name string) string {
	var image string
	for _, t := range r.templates() {
		for _, list := range []string{"initContainers", "containers"} {
			for _, container := range t.Body.Get("spec", list).Items() {
				if container.StrAt("name") == name && (t.Required || image == "") {
					image = container.StrAt("image")
				}
			}
		}
	}
	return image
}

func (r Requirements) templates() []*merge.Template {
	if r.call == nil {
		return nil
	}
	return r.call.job.Templates
}
