package fleet

// The server publishes its settings in a ConfigMap as soon as it has started, so
// nothing here needs to know whether they came from flags, variables or a file.

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/internal/settings"
	"github.com/injector/injector/pkg/inject"
)

// readSettings fills in what the server has published, or else the defaults. The user's hints win over both.
func (in *Installation) readSettings(ctx context.Context, client cluster.Client, hints Hints) error {
	configMap, err := in.configMapNamed(ctx, client, settings.ConfigMapName(in.Name()))
	if err != nil {
		return err
	}
	var found *settings.Settings
	unknown := errors.New("no replica has published them; injector doctor says whether one is running")
	if configMap != nil {
		found, err = settings.Read(configMap)
		unknown = cmp.Or(err, unknown)
	}
	if found == nil {
		in.Notes = append(in.Notes, "the server's settings are taken to be the defaults, as "+unknown.Error())
		found = &settings.Settings{ExcludeNamespaces: append(podspec.SystemNamespaces(), in.Namespace)}
	}
	found.Prefix = cmp.Or(hints.Prefix, found.Prefix, in.Settings.Prefix, inject.DefaultPrefix)
	found.Label = cmp.Or(hints.Label, found.Label, inject.DefaultLabel)
	in.Settings = *found
	return nil
}

// configMapNamed returns nil if there is none. It lists where a get would do, since the templates need that permission anyway.
func (in *Installation) configMapNamed(ctx context.Context, client cluster.Client, name string) (*corev1.ConfigMap, error) {
	found, err := client.CoreV1().ConfigMaps(in.Namespace).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + name})
	if err != nil || len(found.Items) == 0 {
		return nil, cluster.Failed(err, "list", "configmaps", in.Namespace)
	}
	return &found.Items[0], nil
}

// Name is what the names of the installation's objects start with.
func (in *Installation) Name() string {
	if in.Configuration == "" && in.Deployment != nil {
		return in.Deployment.Name
	}
	return cmp.Or(in.Configuration, "injector")
}

func (in *Installation) readDeployment(ctx context.Context, client cluster.Client) error {
	found, err := client.AppsV1().Deployments(in.Namespace).List(ctx, metav1.ListOptions{LabelSelector: NameLabel + "=injector"})
	err = cluster.Failed(err, "list", "deployments", in.Namespace)
	if _, lacking := cluster.Lacks(err); lacking {
		in.Unread.Deployment = err
		return nil
	}
	if err != nil {
		return err
	}
	for i, d := range found.Items {
		if slices.ContainsFunc(d.Spec.Template.Spec.Containers, serves) && (in.Deployment == nil || d.Name == in.Configuration) {
			in.Deployment = &found.Items[i]
		}
	}
	return nil
}

func serves(c corev1.Container) bool {
	return slices.Contains(slices.Concat(c.Command, c.Args), "serve")
}

// chartConfigMap names the ConfigMap in which the chart keeps its templates.
func (in *Installation) chartConfigMap() string { return in.Name() + "-templates" }
