package fleet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/injector/injector/internal/core/apitype"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/policy"
)

const (
	nameLabel        = "app.kubernetes.io/name"
	defaultNamespace = "injector"
)

// Installation is an injector as the cluster has it.
type Installation struct {
	Namespace string
	// Policy has the server's settings. Its templates are for the caller to load from ConfigMaps.
	Policy     policy.Policy
	ConfigMaps []*corev1.ConfigMap
	// Notes say what could not be read, and what is assumed instead.
	Notes []string

	configuration        string // "" if there is none
	mutating, validating []webhook
	others               []webhook // those of other mutating configurations
	deployment           *appsv1.Deployment
	allowedImages        []string
}

// Hints are what the user says of an installation. The rest is found out.
type Hints struct {
	Namespace, Prefix, Label string
}

// Find reads an installation from its webhook configurations, its Deployment and its ConfigMaps.
func Find(ctx context.Context, client kubernetes.Interface, hints Hints) (*Installation, error) {
	configurations, err := client.AdmissionregistrationV1().MutatingWebhookConfigurations().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, failed(err, "list", "mutatingwebhookconfigurations", "")
	}
	in := &Installation{Namespace: hints.Namespace}
	if err := in.choose(configurations.Items, hints); err != nil {
		return nil, err
	}
	if in.Namespace == "" {
		in.Namespace = namespaceWithTemplates(ctx, client, cmp.Or(hints.Prefix, in.Policy.Injector.Prefix, inject.DefaultPrefix))
	}
	if err := in.readSettings(ctx, client, hints); err != nil {
		return nil, err
	}
	configMaps, err := client.CoreV1().ConfigMaps(in.Namespace).List(ctx, metav1.ListOptions{LabelSelector: in.Policy.Injector.Prefix + "/templates=true"})
	if err != nil {
		return nil, failed(err, "list", "configmaps", in.Namespace)
	}
	for i := range configMaps.Items {
		in.ConfigMaps = append(in.ConfigMaps, &configMaps.Items[i])
	}
	if in.configuration == "" && len(in.ConfigMaps) == 0 {
		return nil, fmt.Errorf("found no injector in the namespace %s; install the chart, or name another with --injector-namespace", in.Namespace)
	} else if in.configuration == "" {
		in.Notes = append(in.Notes, "the injector has no MutatingWebhookConfiguration, so nothing is injected; the chart's default selectors are assumed")
		return in, nil
	}
	return in, in.readValidating(ctx, client)
}

// choose picks our configuration. One made by hand may have a URL, and then no namespace to know it by.
func (in *Installation) choose(all []admissionv1.MutatingWebhookConfiguration, hints Hints) error {
	byService, byURL := map[string][]webhook{}, map[string][]webhook{}
	for _, c := range all {
		for _, w := range c.Webhooks {
			hook := newWebhook(c.Name, w.Name, w.ClientConfig, w.Rules, w.NamespaceSelector, w.ObjectSelector, w.FailurePolicy)
			hook.conditions, hook.reinvoked = w.MatchConditions, w.ReinvocationPolicy != nil && *w.ReinvocationPolicy == admissionv1.IfNeededReinvocationPolicy
			in.others = append(in.others, hook)
			named := c.Labels[nameLabel] == "injector" || c.Name == "injector" || strings.HasSuffix(w.Name, cmp.Or(hints.Prefix, inject.DefaultPrefix))
			switch service := w.ClientConfig.Service; {
			case service == nil:
				if w.ClientConfig.URL != nil && strings.HasSuffix(*w.ClientConfig.URL, "/mutate") && (named || strings.Contains(c.Name, "injector")) {
					byURL[c.Name] = append(byURL[c.Name], hook)
				}
			case service.Path == nil || *service.Path != "/mutate":
			case service.Namespace == hints.Namespace && hints.Prefix == "",
				named && cmp.Or(hints.Namespace, service.Namespace) == service.Namespace && (hints.Prefix == "" || strings.HasSuffix(w.Name, "."+hints.Prefix)):
				byService[c.Name] = append(byService[c.Name], hook)
			}
		}
	}
	if len(byService) == 0 {
		byService = byURL
	}
	if len(byService) > 1 {
		return fmt.Errorf("there are several injectors (%s); choose one with --injector-namespace or --prefix", strings.Join(slices.Sorted(maps.Keys(byService)), ", "))
	}
	for name, hooks := range byService {
		in.configuration, in.mutating = name, hooks
		if service := hooks[0].client.Service; service != nil {
			in.Namespace = service.Namespace
		}
		_, in.Policy.Injector.Prefix, _ = strings.Cut(hooks[0].name, "by-namespace.pods.")
	}
	in.others = slices.DeleteFunc(in.others, func(w webhook) bool { return w.configuration == in.configuration })
	return nil
}

// namespaceWithTemplates guesses, so a failure is no error.
func namespaceWithTemplates(ctx context.Context, client kubernetes.Interface, prefix string) string {
	found, err := client.CoreV1().ConfigMaps("").List(ctx, metav1.ListOptions{LabelSelector: prefix + "/templates=true", Limit: pageSize})
	if err != nil || len(found.Items) == 0 || slices.ContainsFunc(found.Items, func(c corev1.ConfigMap) bool { return c.Namespace != found.Items[0].Namespace }) {
		return defaultNamespace
	}
	return found.Items[0].Namespace
}

func (in *Installation) readSettings(ctx context.Context, client kubernetes.Interface, hints Hints) error {
	found, err := client.AppsV1().Deployments(in.Namespace).List(ctx, metav1.ListOptions{LabelSelector: nameLabel + "=injector"})
	if err = in.tolerate(failed(err, "list", "deployments", in.Namespace), "the server's settings are taken to be the defaults"); err != nil {
		return err
	}
	for i, d := range found.Items {
		if in.deployment == nil || d.Name == in.configuration {
			in.deployment = &found.Items[i]
		}
	}
	injector := &in.Policy.Injector
	injector.Prefix = cmp.Or(hints.Prefix, in.setting("prefix"), injector.Prefix, inject.DefaultPrefix)
	injector.Label = cmp.Or(hints.Label, in.setting("label"), inject.DefaultLabel)
	injector.ExcludeNamespaces = append(strings.Split(cmp.Or(in.setting("exclude-namespaces"), strings.Join(apitype.SystemNamespaces(), ",")), ","), in.Namespace)
	in.allowedImages = strings.FieldsFunc(in.setting("allowed-images"), func(r rune) bool { return r == ',' })
	in.Policy.WarnOnly = in.setting("allowed-images-mode") == "warn"
	in.Policy.Images, err = policy.ParseAllowList(in.allowedImages)
	return err
}

// setting returns one of the server's flags, from its arguments or else its variables.
func (in *Installation) setting(name string) string {
	if in.deployment == nil {
		return ""
	}
	var value string
	for _, c := range in.deployment.Spec.Template.Spec.Containers {
		if !slices.Contains(c.Args, "serve") {
			continue
		}
		for _, variable := range c.Env {
			if variable.Name == "INJECTOR_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_")) {
				value = variable.Value
			}
		}
		for i, arg := range c.Args {
			if given, found := strings.CutPrefix(arg, "--"+name+"="); found {
				value = given
			} else if arg == "--"+name && i+1 < len(c.Args) {
				value = c.Args[i+1]
			}
		}
	}
	return value
}

func (in *Installation) readValidating(ctx context.Context, client kubernetes.Interface) error {
	c, err := client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Get(ctx, in.configuration, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return in.tolerate(failed(err, "get", "validatingwebhookconfigurations", ""), "denials by validation may be missed")
	}
	for _, w := range c.Webhooks {
		in.validating = append(in.validating, newWebhook(c.Name, w.Name, w.ClientConfig, w.Rules, w.NamespaceSelector, w.ObjectSelector, w.FailurePolicy))
	}
	return nil
}

// tolerate turns a lacking permission into a note.
func (in *Installation) tolerate(err error, consequence string) error {
	if !apierrors.IsForbidden(err) {
		return err
	}
	lacking, _, _ := strings.Cut(err.Error(), ":")
	in.Notes = append(in.Notes, consequence+", as "+lacking)
	return nil
}
