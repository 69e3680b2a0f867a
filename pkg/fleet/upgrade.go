package fleet

// An upgrade of the injector changes pods in two ways. The new version may merge the same templates
// by other rules, and its chart brings new texts for the recipes. A preview of an upgrade has both:
// this binary makes each running pod again, with the recipes that are built into it.

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/injector/injector/charts"
	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/pkg/templates"
)

// UpgradedFiles returns the installed template files, with this binary's text for each recipe that is switched on.
//
// An installed recipe does not tell the user's settings from the old chart's defaults, so the
// settings are read from the Helm release. Without one it returns an error that says what to pass.
func (f Fleet) UpgradedFiles(ctx context.Context) ([]templates.File, error) {
	client, _, err := f.connect()
	if err != nil {
		return nil, err
	}
	if f.ServesFiles() {
		return nil, fmt.Errorf("%w; name a copy of those templates with --templates", f.Known())
	}
	installed := f.Files()
	at := slices.IndexFunc(installed, func(file templates.File) bool {
		_, err := charts.Recipe(stem(file))
		return err == nil
	})
	if at < 0 {
		return installed, nil
	}
	values, err := f.helmValues(ctx, client)
	if err != nil {
		return nil, fmt.Errorf("%s may be a recipe, and its settings are in your Helm values; name the file of those with --templates, as %w", stem(installed[at]), err)
	}
	recipes := values.Get("recipes")
	if recipes.Len() == 0 {
		return installed, nil
	}
	bundle, err := source.ReadWithStdin([]string{"-"}, jsontree.Object(recipes.Copy().As("recipes")).JSON())
	if err != nil {
		return nil, fmt.Errorf("this version's chart would refuse the release's values: %w", err)
	}
	return lay(installed, bundle.Files), nil
}

// helmValues returns the values of the release that the installation belongs to.
func (f Fleet) helmValues(ctx context.Context, client cluster.Client) (*jsontree.Node, error) {
	for _, configMap := range f.ConfigMaps {
		release := configMap.Annotations["meta.helm.sh/release-name"]
		if release == "" || configMap.Name != f.chartConfigMap() {
			continue
		}
		text, err := client.HelmValues(ctx, f.Namespace, release)
		if err != nil {
			return nil, err
		}
		if text != nil {
			return jsontree.Parse(text, nil)
		}
	}
	return nil, errors.New("this installation has no Helm release to read them from")
}

// DiffUpgrade lists the workloads whose next pod this binary would deny, or would make differently from their running
// pods. It changes nothing. Proposed are the templates after the upgrade, such as those of UpgradedFiles.
func (f Fleet) DiffUpgrade(ctx context.Context, o DiffOptions) (*Preview, error) {
	client, installed, err := f.connect()
	if err != nil {
		return nil, err
	}
	p := o.previewer(installed)
	forecasts := map[ID]*forecast{}
	err = client.Survey(ctx, o.Scope, cluster.Visitor{
		Count: f.Surveying,
		Workload: func(w drift.Workload) error {
			judge, err := drift.NewJudge(ctx, p.proposed, w)
			if err != nil {
				return err
			}
			forecasts[w.ID] = &forecast{judge: judge, Forecast: drift.Forecast{Failure: judge.NextFailure()}}
			if w.Object != nil && w.Progress().Wanted == 0 {
				forecasts[w.ID].trialPod = drift.TrialPod(installed, w).Copy()
			}
			return nil
		},
		Pod: func(owner ID, pod *jsontree.Node) error { return forecasts[owner].add(ctx, pod) },
	})
	if err != nil {
		return nil, err
	}

	var unchecked []ID
	for _, id := range slices.SortedFunc(maps.Keys(forecasts), ID.Compare) {
		found := forecasts[id]
		if err := found.tryIdle(ctx, client, id.Namespace); err != nil {
			return nil, err
		}
		switch {
		case found.Failure != "":
			p.Denied = append(p.Denied, Denied{ID: id, By: ByInjector, Reason: found.Failure})
		case len(found.Diff) > 0:
			p.group(id, found.Diff)
		case !found.hasPod:
			unchecked = append(unchecked, id)
		default:
			p.Unchanged++
		}
	}
	if len(unchecked) > 0 {
		p.Warnings = append(p.Warnings, someOf(unchecked)+" would not be denied, but may change: there is no running pod to compare with, and no dry run of one was possible")
	}
	return p.conclude(), ctx.Err()
}

// A forecast is that of the first of a workload's pods that would be denied, or else of the first that would change.
type forecast struct {
	drift.Forecast
	judge  *drift.Judge
	hasPod bool
	// trialPod is the next pod of a workload that may have none now, such as a CronJob.
	trialPod *jsontree.Node
}

func (f *forecast) add(ctx context.Context, pod *jsontree.Node) error {
	f.hasPod = true
	if f.Failure != "" {
		return nil
	}
	one, err := f.judge.Forecast(ctx, pod)
	if one.Failure != "" || len(f.Diff) == 0 {
		f.Forecast = one
	}
	return err
}

// tryIdle lets the installed version make a pod of a workload that has none, as a dry run, so that there is one to compare with.
func (f *forecast) tryIdle(ctx context.Context, client cluster.Client, namespace string) error {
	if f.hasPod || f.Failure != "" || f.trialPod == nil {
		return nil
	}
	answer, _ := client.DryRun(ctx, namespace, f.trialPod) // A workload with no answer is named as unchecked.
	if answer.Pod == nil {
		return nil
	}
	return f.add(ctx, answer.Pod)
}
