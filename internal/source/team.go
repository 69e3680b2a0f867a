package source

import (
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/injector/injector/pkg/templates"
)

// ConfigMapLister lists the ConfigMaps of one namespace.
type ConfigMapLister interface {
	List(ctx context.Context, options metav1.ListOptions) (*corev1.ConfigMapList, error)
}

// TeamConfigMaps reads the ConfigMaps with a namespace's templates, less their other keys. A namespace can
// hold any amount of them, so it reads a few at a time, and stops once the files are far beyond a team's limits.
func TeamConfigMaps(ctx context.Context, configMaps ConfigMapLister, prefix string) ([]*corev1.ConfigMap, error) {
	var found []*corev1.ConfigMap
	options := metav1.ListOptions{LabelSelector: TemplatesSelector(prefix), Limit: 8}
	for {
		page, err := configMaps.List(ctx, options)
		if err != nil {
			return nil, err
		}
		for _, configMap := range page.Items {
			maps.DeleteFunc(configMap.Data, func(key, _ string) bool { return !templates.IsFile(key) })
			maps.DeleteFunc(configMap.BinaryData, func(key string, _ []byte) bool { return !templates.IsFile(key) })
			configMap.Annotations, configMap.ManagedFields = nil, nil
			found = append(found, &configMap)
		}
		files := InConfigMaps(found...)
		if page.Continue == "" || len(files) > 4*templates.MaxTeamTemplates || templates.SizeOf(files) > 4*templates.MaxTeamSize {
			return found, nil
		}
		options.Continue = page.Continue
	}
}
