package doctor

// Whether the templates are there, load, and are the ones that namespaces ask for.

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

func (d *doctor) checkTemplates(ctx context.Context) (string, error) {
	set := d.Chain.Policy.Injector.Templates
	if d.Staging != nil {
		// The chain has the stable revisions, which lack a new template until its last step has ended.
		set = templates.NewSet(append(d.Staging.Written.Set.All(), set.All()...)...)
	}
	if d.ServesFiles() {
		d.report(Warning, "run injector lint on those files", "could not check the templates, which the server reads from the path %s", d.Settings.TemplatesPath)
		return "", nil
	}
	if d.Broken != nil {
		d.reportBroken()
	} else if len(set.All()) == 0 {
		return "", d.reportNone(ctx)
	}
	healthy := fmt.Sprintf("all %d load", len(set.All()))
	if set.HasRequired() {
		return healthy, d.checkEnforcement()
	}
	return healthy, nil
}

func (d *doctor) reportBroken() {
	fix := "correct it and apply it again; until then running replicas keep its last good version, and new ones "
	if d.Known() == nil {
		fix += "fail it for the pods that it is for"
	} else {
		fix += "stay unready"
	}
	for line := range strings.SplitSeq(d.Broken.Error(), "\n") {
		d.report(Error, fix, "%s", line)
	}
}

// reportNone tells templates that have vanished from an installation that has never had any.
func (d *doctor) reportNone(ctx context.Context) error {
	const effect = "all templates have vanished, so pods start uninjected"
	restore := "restore them; the chart's come back with " + d.upgrade()
	selector := source.TemplatesSelector(d.Settings.Prefix)
	// The chart makes one even if it is empty.
	if len(d.ConfigMaps) == 0 {
		d.report(Error, restore, "%s: no ConfigMap in %s has the label %s", effect, d.Namespace, selector)
		return nil
	}
	pod, err := d.someInjectedPod(ctx)
	if pod != "" {
		d.report(Error, restore, "%s: there is no template, although the pod %s was injected", effect, pod)
	} else {
		d.report(Warning, "add one under the Helm values templates or recipes", "there is no template")
	}
	return err
}

func (d *doctor) someInjectedPod(ctx context.Context) (string, error) {
	namespaces, err := d.injectedNamespaces(ctx)
	for _, namespace := range namespaces {
		pod, err := d.client.SomePodWith(ctx, namespace.Name, d.Chain.Policy.Injector.StatusKey())
		if err != nil {
			return "", err
		}
		if pod != "" {
			return namespace.Name + "/" + pod, nil
		}
	}
	return "", err
}

func (d *doctor) checkEnforcement() error {
	validated := slices.ContainsFunc(d.Chain.Validating, func(w drift.Webhook) bool { return w.OnPods })
	if slices.ContainsFunc(d.Chain.Mutating, drift.Webhook.LetsPodsOptOut) || (!validated && d.Unread.Validating == nil) {
		d.report(Error, "set the Helm value webhook.externalRequiredTemplates to true", "a template is required, but a pod can avoid the webhooks")
	}
	return d.Unread.Validating
}

func (d *doctor) checkConfigMaps(ctx context.Context) (string, error) {
	found, err := d.client.LabelledConfigMaps(ctx, source.TemplatesSelector(d.Settings.Prefix))
	checked := map[string]bool{}
	for _, configMap := range found {
		namespace := configMap.Namespace
		switch {
		case namespace == d.Namespace || d.hostsAnotherInjector(namespace):
		case d.Chain.Teams == nil || slices.Contains(d.Settings.ExcludeNamespaces, namespace):
			d.report(Warning, "move it to the namespace "+d.Namespace+"; or, for a team's own templates in an injected namespace, set the Helm value teamTemplates.enabled",
				"the ConfigMap %s/%s is labelled as templates, and is ignored there", namespace, configMap.Name)
		case !checked[namespace]:
			checked[namespace] = true
			err = cmp.Or(err, d.checkTeam(ctx, namespace))
		}
	}
	return "no template ConfigMap is in a namespace where it is ignored", err
}

func (d *doctor) hostsAnotherInjector(namespace string) bool {
	return slices.ContainsFunc(d.Others, func(w drift.Webhook) bool {
		return w.Client.Service != nil && w.Client.Service.Namespace == namespace && strings.HasSuffix(w.Name, "."+d.Settings.Prefix)
	})
}

// injectedNamespaces returns those whose pods can reach the injector, the
// labelled ones first. Who may not list them gets the one that they have named.
func (d *doctor) injectedNamespaces(ctx context.Context) ([]templates.Namespace, error) {
	all, err := d.client.Namespaces(ctx, "")
	if _, lacking := cluster.Lacks(err); lacking && d.only != "" {
		all, err = d.client.Namespaces(ctx, d.only)
	}
	return d.injectedAmong(all), err
}

func (d *doctor) injectedAmong(all map[string]templates.Namespace) []templates.Namespace {
	var labelled, others []templates.Namespace
	probe := d.probePod()
	for _, name := range slices.Sorted(maps.Keys(all)) {
		switch namespace := all[name]; {
		case !d.Chain.Sends(namespace, probe) || slices.Contains(d.Settings.ExcludeNamespaces, name):
		case namespace.Labels[d.Settings.Label] == "enabled":
			labelled = append(labelled, namespace)
		default:
			others = append(others, namespace)
		}
	}
	return append(labelled, others...)
}

func (d *doctor) checkNamespaces(ctx context.Context) (string, error) {
	if d.Known() != nil {
		return "", nil
	}
	namespaces, err := d.injectedNamespaces(ctx)
	if err != nil {
		return "", err
	}
	return "no namespace's annotations get its pods denied", d.judgeNamespaces(ctx, namespaces)
}

// judgeNamespaces blames a namespace for a denial that a plain pod would not get without its annotations.
func (d *doctor) judgeNamespaces(ctx context.Context, namespaces []templates.Namespace) error {
	chain := d.Chain
	chain.Accounts = nil // The probe's account is not the one that real pods have.
	for _, namespace := range namespaces {
		annotated, err := chain.Inject(ctx, drift.Creation(d.probePod(), namespace))
		if err != nil {
			return err
		}
		if annotated.Denial == nil {
			continue
		}
		namespace.Annotations = nil
		plain, err := chain.Inject(ctx, drift.Creation(d.probePod(), namespace))
		if err != nil {
			return err
		}
		if plain.Denial != nil && annotated.Denial.Reason != inject.ReasonUnknownTemplate {
			continue
		}
		fix := "bring the template back, or correct the annotation: kubectl edit namespace " + namespace.Name
		if chain.Sends(namespace, jsontree.Object()) {
			d.report(Error, fix, "pods in the namespace %s are denied: %s", namespace.Name, annotated.Denial)
		} else {
			d.report(Warning, fix, "a pod that opts in by its own label in the namespace %s would be denied: %s", namespace.Name, annotated.Denial)
		}
	}
	return nil
}
