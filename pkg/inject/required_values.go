package inject

import "github.com/injector/injector/internal/jsontree"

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
	r.eachBody(func(template string, body *jsontree.Node) {
		for _, field := range []string{"labels", "annotations"} {
			for _, item := range body.Get("metadata", field).Items() {
				values = append(values, RequiredValue{Template: template, Field: field, Key: item.Key(), Value: item.Str()})
			}
		}
	})
	return values
}

// Image returns the image that a required template now gives the container of a name, or "" if none adds it.
func (r Requirements) Image(name string) string {
	var image string
	r.eachBody(func(_ string, body *jsontree.Node) {
		for _, list := range []string{"initContainers", "containers"} {
			for _, container := range body.Get("spec", list).Items() {
				if container.Get("name").Str() == name {
					image = container.Get("image").Str()
				}
			}
		}
	})
	return image
}

func (r Requirements) eachBody(visit func(template string, body *jsontree.Node)) {
	if r.call == nil {
		return
	}
	for _, t := range r.call.job.Templates {
		if t.Required {
			visit(t.Name, t.Body)
		}
	}
}
