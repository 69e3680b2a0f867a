package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/settings"
	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/internal/staging"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

const (
	// NameLabel is "injector" on the chart's objects.
	NameLabel        = "app.kubernetes.io/name"
	defaultNamespace = "injector"
)

// Installation is an injector as the cluster has it.
type Installation struct {
	Namespace string
	// Configuration names its webhook configurations. It is "" if there is no mutating one.
	Configuration string
	Settings      settings.Settings
	// Chain has no templates until Load is called.
	Chain      drift.Chain
	ConfigMaps []*corev1.ConfigMap
	// Broken has the faults of the templates, once Load has been called.
	Broken error
	// Staging is nil without the controller.
	Staging *Staging
	// leftRecord is a record that has outlived its controller, or nil.
	leftRecord *staging.Record
	// Others are the entries of the cluster's other mutating configurations.
	Others []drift.Webhook
	// Deployment is the server's. It is nil if there is none, or if Unread has why it was not read.
	Deployment *appsv1.Deployment
	Unread     Unread
	// Notes say what could not be read, and what is assumed instead.
	Notes []string
}

// Unread has the errors of what the user may not read, and the commands can do without.
type Unread struct{ Deployment, Validating error }

// Hints are what the user says of an installation. The rest is found out.
type Hints struct {
	Namespace, Prefix, Label string
}

// Find reads an installation from its webhook configurations, its settings and its ConfigMaps.
func Find(ctx context.Context, clientset kubernetes.Interface, hints Hints) (*Installation, error) {
	if clientset == nil {
		return nil, errNoClient
	}
	client := cluster.Client{Interface: clientset}
	configurations, err := client.AdmissionregistrationV1().MutatingWebhookConfigurations().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, cluster.Failed(err, "list", "mutatingwebhookconfigurations", "")
	}
	in := &Installation{Namespace: hints.Namespace}
	if err := in.choose(configurations.Items, hints); err != nil {
		return nil, err
	}
	if in.Namespace == "" {
		in.Namespace = namespaceWithTemplates(ctx, client, cmp.Or(hints.Prefix, in.Settings.Prefix, inject.DefaultPrefix))
	}
	if err := in.readDeployment(ctx, client); err != nil {
		return nil, err
	}
	if err := in.readSettings(ctx, client, hints); err != nil {
		return nil, err
	}
	if err := in.readTemplates(ctx, client); err != nil {
		return nil, err
	}
	if err := in.readRecord(ctx, client); err != nil {
		return nil, err
	}
	in.Chain.Accounts = (&cluster.Accounts{Client: client}).Get
	in.Chain.Teams = in.teams(client)
	if in.Configuration != "" {
		return in, in.readValidating(ctx, client)
	}
	if len(in.ConfigMaps) == 0 {
		return nil, fmt.Errorf("found no injector in the namespace %s; install the chart, or name another with --injector-namespace", in.Namespace)
	}
	in.Notes = append(in.Notes, "the injector has no MutatingWebhookConfiguration, so nothing is injected; the chart's default selectors are assumed")
	return in, nil
}

// Assemble makes an installation of objects that the caller has read, as the controller has them in its cache.
// configMaps may be all those of the injector's namespace.
func Assemble(published settings.Settings, mutating, validating []drift.Webhook, configMaps []corev1.ConfigMap) (*Installation, error) {
	in := &Installation{Settings: published, Chain: drift.Chain{Mutating: mutating, Validating: validating}}
	return in, in.assemble(configMaps)
}

// assemble picks out the ConfigMaps that hold templates, and gives the chain the rules of the settings.
func (in *Installation) assemble(configMaps []corev1.ConfigMap) (err error) {
	in.ConfigMaps = nil
	for i := range configMaps {
		if configMaps[i].Labels[source.TemplatesLabel(in.Settings.Prefix)] == "true" {
			in.ConfigMaps = append(in.ConfigMaps, &configMaps[i])
		}
	}
	in.Chain.Policy, err = in.Settings.Policy()
	return err
}

// namespaceWithTemplates guesses, so a failure is no error.
func namespaceWithTemplates(ctx context.Context, client cluster.Client, prefix string) string {
	found, err := client.LabelledConfigMaps(ctx, source.TemplatesSelector(prefix))
	if err != nil || len(found) == 0 || found[0].Namespace != found[len(found)-1].Namespace {
		return defaultNamespace
	}
	return found[0].Namespace
}

func (in *Installation) readTemplates(ctx context.Context, client cluster.Client) error {
	found, err := client.CoreV1().ConfigMaps(in.Namespace).List(ctx, metav1.ListOptions{LabelSelector: source.TemplatesSelector(in.Settings.Prefix)})
	if err != nil {
		return cluster.Failed(err, "list", "configmaps", in.Namespace)
	}
	return in.assemble(found.Items)
}

func (in *Installation) readValidating(ctx context.Context, client cluster.Client) error {
	c, err := client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Get(ctx, in.Configuration, metav1.GetOptions{})
	if err == nil {
		in.Chain.Validating = drift.ValidatingEntries(c)
	}
	if err == nil || apierrors.IsNotFound(err) {
		return nil
	}
	err = cluster.Failed(err, "get", "validatingwebhookconfigurations", "")
	permission, lacking := cluster.Lacks(err)
	if !lacking {
		return err
	}
	in.Unread.Validating = err
	in.Notes = append(in.Notes, "denials by validation may be missed, as this needs the permission to "+permission)
	return nil
}

// Files returns the installed template files.
func (in *Installation) Files() []templates.File { return source.InConfigMaps(in.ConfigMaps...) }

// Load gives the chain the installed templates, as a replica would have them that started now.
// Its error has their faults, and the other templates are loaded all the same.
func (in *Installation) Load() error {
	in.Chain.Policy.Injector.Templates, in.Broken = templates.Load(in.Files())
	if in.Staging != nil {
		in.stage()
	} else if in.leftRecord != nil {
		in.withhold()
	}
	return in.Broken
}

// Known returns an error unless the loaded templates tell what pods get. They do
// beside a broken optional template, which matters only to the pods that it is for.
func (in *Installation) Known() error {
	if in.ServesFiles() {
		return fmt.Errorf("the server reads its templates from the path %s and not from ConfigMaps, so what pods get is not known", in.Settings.TemplatesPath)
	}
	if served := in.served(); served != nil && served.Complete {
		return nil
	}
	faults, _ := errors.AsType[templates.Errors](in.Broken)
	if in.Broken == nil || (len(faults) > 0 && in.Chain.Policy.Injector.Templates.Confines(faults)) {
		return nil
	}
	return fmt.Errorf("the installed templates do not load, so what pods get is not known:\n%w", in.Broken)
}

// ServesFiles reports whether the templates are files that only the server can see. Beside
// labelled ConfigMaps, its files are taken to be those ConfigMaps as a volume.
func (in *Installation) ServesFiles() bool {
	return in.Settings.TemplatesPath != "" && len(in.ConfigMaps) == 0
}
