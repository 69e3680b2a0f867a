package inject

import (
	"cmp"
	"maps"

	"github.com/injector/injector/internal/merge"
	"github.com/injector/injector/pkg/manifest"
)

// A sourceID names a ConfigMap or a Secret, which a container's envFrom may read.
type sourceID struct{ namespace, kind, name string }

// sourcesWith returns the cluster's ConfigMaps and Secrets, and those among some objects. Only their keys are kept.
func (c Cluster) sourcesWith(objects []*manifest.Object) map[sourceID]map[string]bool {
	sources := map[sourceID]map[string]bool{}
	for _, o := range objects {
		if o.Group() != "" || (o.Kind != "ConfigMap" && o.Kind != "Secret") {
			continue
		}
		keys := map[string]bool{}
		for _, field := range [...]string{"data", "stringData"} { // The kubelet makes no variables of binaryData.
			for _, key := range o.Get(field).Keys() {
				keys[key] = true
			}
		}
		sources[sourceID{cmp.Or(o.Namespace, c.defaultNamespace()), o.Kind, o.Name}] = keys
	}
	maps.Copy(sources, c.sources)
	return sources
}

// manifestIn returns what a merge is to know of the input, for an object in a namespace.
func (c Cluster) manifestIn(namespace string) *merge.Manifest {
	if c.AsWebhook {
		return nil
	}
	return &merge.Manifest{Keys: func(kind, name string) map[string]bool { return c.sources[sourceID{namespace, kind, name}] }}
}
