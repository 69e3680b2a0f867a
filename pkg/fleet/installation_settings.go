package fleet

// The server publishes its settings in a ConfigMap. An older release does not,
// and neither has one that has never been ready: for those, they are read from
// the Deployment's arguments and variables.

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/internal/settings"
	"github.com/injector/injector/pkg/inject"
)

func (in *Installation) readSettings(ctx context.Context, client cluster.Client, hints Hints) error {
	if err := in.readDeployment(ctx, client); err != nil {
		return err
	}
	found, err := in.published(ctx, client)
	if err != nil {
		return err
	}
	if found == nil {
		found = in.scraped()
	}
	found.Prefix = cmp.Or(hints.Prefix, found.Prefix, in.Settings.Prefix, inject.DefaultPrefix)
	found.Label = cmp.Or(hints.Label, found.Label, inject.DefaultLabel)
	in.Settings = *found
	in.Chain.Policy, err = found.Policy()
	return err
}

// published lists where a get would do, since listing is a permission that the templates need anyway.
func (in *Installation) published(ctx context.Context, client cluster.Client) (*settings.Settings, error) {
	name := settings.ConfigMapName(cmp.Or(in.Configuration, in.deploymentName()))
	found, err := client.CoreV1().ConfigMaps(in.Namespace).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + name})
	if err != nil || len(found.Items) == 0 {
		return nil, cluster.Failed(err, "list", "configmaps", in.Namespace)
	}
	read, err := settings.Read(&found.Items[0])
	if err != nil {
		in.Notes = append(in.Notes, fmt.Sprintf("the server's settings are taken from its Deployment, as %v", err))
	}
	return read, nil
}

func (in *Installation) deploymentName() string {
	if in.Deployment == nil {
		return "injector"
	}
	return in.Deployment.Name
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

func (in *Installation) scraped() *settings.Settings {
	var server corev1.Container
	if in.Deployment != nil {
		containers := in.Deployment.Spec.Template.Spec.Containers
		server = containers[slices.IndexFunc(containers, serves)]
	}
	if permission, lacking := cluster.Lacks(in.Unread.Deployment); lacking {
		in.Notes = append(in.Notes, "the server's settings are taken to be the defaults, as this needs the permission to "+permission)
	}
	found, configFile := settingsOf(server)
	if configFile != "" {
		in.Notes = append(in.Notes, "the server has not published its settings, and those in its file "+configFile+" are not known here; pass --prefix and --label if it sets them")
	}
	if in.Deployment == nil {
		found.CASecret = ""
	}
	found.ExcludeNamespaces = append(found.ExcludeNamespaces, in.Namespace)
	return &found
}

// settingsOf reads a container's arguments as the server does, and its variables for the flags that those do not set.
func settingsOf(server corev1.Container) (found settings.Settings, configFile string) {
	flags := pflag.NewFlagSet("serve", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.SetOutput(io.Discard)
	flags.StringVar(&configFile, "config", "", "")
	flags.StringVar(&found.Prefix, "prefix", "", "")
	flags.StringVar(&found.Label, "label", "", "")
	flags.StringSliceVar(&found.ExcludeNamespaces, "exclude-namespaces", podspec.SystemNamespaces(), "")
	flags.StringSliceVar(&found.AllowedImages, "allowed-images", nil, "")
	flags.StringVar(&found.AllowedImagesMode, "allowed-images-mode", "deny", "")
	flags.StringVar(&found.TemplatesPath, "templates", "", "")
	flags.StringVar(&found.CASecret, "ca-secret", "injector-ca", "")
	flags.BoolVar(&found.Controller, "controller", false, "")
	certDir := flags.String("cert-dir", "", "")

	// A server does not start with a flag or variable that is malformed, and doctor must still run beside it.
	_ = flags.Parse(slices.Concat(server.Command, server.Args))
	for _, variable := range server.Env {
		name, isOurs := strings.CutPrefix(variable.Name, "INJECTOR_")
		flag := flags.Lookup(strings.ToLower(strings.ReplaceAll(name, "_", "-")))
		if isOurs && flag != nil && !flag.Changed && variable.Value != "" {
			_ = flag.Value.Set(variable.Value)
		}
	}
	if *certDir != "" {
		found.CASecret = ""
	}
	return found, configFile
}
