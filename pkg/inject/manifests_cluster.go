// A manifest often brings a part of its cluster along: Namespaces, ServiceAccounts, and the
// ConfigMaps and Secrets that envFrom reads. Its pods are injected as if those had been applied first.

package inject

import (
	"cmp"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/injector/injector/internal/merge"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/pkg/manifest"
	"github.com/injector/injector/pkg/templates"
)

// With returns a cluster that also has the Namespaces, ServiceAccounts, ConfigMaps and Secrets among some
// objects. Those that it had win. The error is a *manifest.Error.
func (c Cluster) With(objects []*manifest.Object) (Cluster, error) {
	namespaces, accounts := map[string]templates.Namespace{}, map[string]templates.ServiceAccount{}
	pullSecrets := map[string][]string{}
	for _, o := range objects {
		if o.Group() != "" || (o.Kind != "Namespace" && o.Kind != "ServiceAccount") {
			continue
		}
		labels, err := metadataStrings(o, "labels")
		if err != nil {
			return c, err
		}
		annotations, err := metadataStrings(o, "annotations")
		if err != nil {
			return c, err
		}
		if o.Kind == "Namespace" {
			labels[corev1.LabelMetadataName] = o.Name
			namespaces[o.Name] = templates.Namespace{Name: o.Name, Labels: labels, Annotations: annotations}
			continue
		}
		key := cmp.Or(o.Namespace, c.defaultNamespace()) + "/" + o.Name
		accounts[key] = templates.ServiceAccount{Name: o.Name, Labels: labels, Annotations: annotations}
		pullSecrets[key] = pullSecretsOf(o)
	}
	maps.Copy(pullSecrets, c.pullSecrets)
	c.pullSecrets = pullSecrets
	maps.Copy(namespaces, c.Namespaces)
	maps.Copy(accounts, c.ServiceAccounts)
	c.Namespaces, c.ServiceAccounts, c.sources = namespaces, accounts, c.sourcesWith(objects)
	return c, nil
}

// metadataStrings returns an object's labels or annotations.
func metadataStrings(o *manifest.Object, field string) (map[string]string, error) {
	members := o.Get("metadata", field)
	if !members.IsNull() && !members.IsMap() {
		return nil, &manifest.Error{File: o.File, Line: members.Line(), Cause: "metadata." + field + ": expected a map"}
	}
	values := map[string]string{}
	for _, key := range members.Keys() {
		value := members.Get(key)
		if !value.IsString() && !value.IsNull() {
			return nil, &manifest.Error{File: o.File, Line: value.Line(), Cause: fmt.Sprintf("metadata.%s: %s: expected a string; put it in quotes", field, key)}
		}
		values[key] = value.Str()
	}
	return values, nil
}

// namespaceOf counts a namespace as enabled unless it says otherwise. That label is made up, so
// selectors see it and templates do not: one that copies the namespace's labels would write it into the pod.
func (c Cluster) namespaceOf(o *manifest.Object) templates.Namespace {
	name := cmp.Or(o.Namespace, c.defaultNamespace())
	switch {
	case o.Kind == "Namespace" && o.Group() == "":
		name = o.Name // As in the API server's request.
	case podspec.IsClusterScoped(o.Group(), o.Kind):
		return templates.Namespace{}
	}
	labels := map[string]string{corev1.LabelMetadataName: name}
	maps.Copy(labels, c.Namespaces[name].Labels)
	assumed := map[string]string{cmp.Or(c.Injector.Label, DefaultLabel): "enabled"}
	return templates.Namespace{Name: name, Labels: labels, Annotations: c.Namespaces[name].Annotations, Assumed: assumed}
}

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
