package server

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"

	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/internal/watch"
	"github.com/injector/injector/internal/webhook"
	"github.com/injector/injector/pkg/templates"
)

// teamTemplates is webhook.Teams.
type teamTemplates struct {
	*watch.Teams
	client   kubernetes.Interface
	prefix   string
	platform webhook.Source
	// readsImages means that some registry is listed.
	readsImages bool
}

// addTeams makes the parts serve team templates, if those are on.
func (p *parts) addTeams(config Config, log *slog.Logger, metrics prometheus.Registerer) error {
	loads := promauto.With(metrics).NewCounterVec(prometheus.CounterOpts{
		Name: "injector_team_template_loads_total", Help: "Loads of the templates of one team's namespace.",
	}, []string{"result"})
	good, bad := loads.WithLabelValues("ok"), loads.WithLabelValues("error")
	if !config.TeamTemplates {
		return nil
	}
	names, err := metadata.NewForConfig(p.cluster)
	if err != nil {
		return err
	}
	cache := watch.NewTeams(p.client.CoreV1(), names, config.Prefix, func(configMaps []*corev1.ConfigMap, faults templates.Errors) {
		if len(faults) == 0 {
			good.Inc()
			return
		}
		bad.Inc()
		log.Warn("a team's templates do not load", "namespace", configMaps[0].Namespace, "error", fmt.Sprintf("%.1000s", describeFaults(faults...)))
		postFaults(p.events, configMaps, faults)
	})
	p.teams = teamTemplates{Teams: cache, client: p.client, prefix: config.Prefix, platform: p.templates, readsImages: len(config.ImageRegistries) > 0}
	p.caches = append(p.caches, namedFollower{neverAwaited{cache}, "team templates"})
	p.watches["team-configmaps"] = cache
	return nil
}

func (t teamTemplates) Has(namespace string) bool { return t.Version(namespace) != "" }

// Check is for a team what Source.Check and Options.Lint are for the platform.
func (t teamTemplates) Check(ctx context.Context, proposed, old *corev1.ConfigMap) ([]string, error) {
	if old != nil && slices.EqualFunc(source.InConfigMaps(proposed), source.InConfigMaps(old), sameFile) {
		return nil, nil // A finalizer must be able to go, whatever state the namespace is in.
	}
	stored, err := source.TeamConfigMaps(ctx, t.client.CoreV1().ConfigMaps(proposed.Namespace), t.prefix)
	if err != nil {
		return []string{"the templates were not checked, as the namespace's other ConfigMaps could not be read"}, nil //nolint:nilerr // The check fails open.
	}
	others := slices.DeleteFunc(stored, func(other *corev1.ConfigMap) bool { return other.Name == proposed.Name })

	// Templates that are too slow are refused. Without an answer in time they would be admitted.
	loading, cancel := withHalfTheTime(ctx)
	defer cancel()
	load := func(files []templates.File) (*templates.Set, error) { return templates.CheckTeam(loading, files) }
	result, err := checkConfigMap(ctx, load, proposed, old, others)
	if err != nil {
		return nil, err
	}
	if err := t.platform.Templates().RefuseNames(result.edited); err != nil {
		return nil, err
	}
	return lintFindings(ctx, result.all, proposed.Name, t.readsImages), nil
}
