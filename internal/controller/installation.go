package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/settings"
	"github.com/injector/injector/internal/staging"
	"github.com/injector/injector/internal/watch"
	"github.com/injector/injector/pkg/fleet"
)

// An installation is the webhook's settings, selectors and templates at one moment.
type installation struct {
	// version tells it from another.
	version string
	// settingsVersion does so for all but the templates.
	settingsVersion string
	chain           drift.Chain
	written         staging.Written
	texts           staging.Texts
	// teams is nil while team templates are off. Their edits do not change the version, since each concerns only one namespace.
	teams *watch.Teams
}

// installationSource reads the installation from the cache.
type installationSource struct {
	config Config
	cache  client.Reader
	// changed is sent to when the installation or the record may have changed.
	changed    chan struct{}
	last       installation
	teamSource teamSource
	// published are the last settings that could be read.
	published *settings.Settings
}

// narrowToInstallation keeps the cache to the objects that the controller's account may read.
func narrowToInstallation(options *cache.Options, config Config) {
	named := cache.ByObject{Field: fields.OneTermEqualSelector("metadata.name", config.Configuration)}
	options.ByObject[&admissionv1.MutatingWebhookConfiguration{}] = named
	options.ByObject[&admissionv1.ValidatingWebhookConfiguration{}] = named
	options.ByObject[&corev1.ConfigMap{}] = cache.ByObject{Namespaces: map[string]cache.Config{config.Namespace: {}}}
}

func watchInstallation(ctx context.Context, watched cache.Cache, config Config, record *keeper) (*installationSource, []toolscache.InformerSynced, error) {
	source := &installationSource{config: config, cache: watched, changed: make(chan struct{}, 1)}
	announce := func(client.Object, bool) {
		select {
		case source.changed <- struct{}{}:
		default:
		}
	}
	mutating, mutatingErr := handle(ctx, watched, &admissionv1.MutatingWebhookConfiguration{}, announce)
	validating, validatingErr := handle(ctx, watched, &admissionv1.ValidatingWebhookConfiguration{}, announce)
	configMaps, configMapsErr := handle(ctx, watched, &corev1.ConfigMap{}, func(configMap *corev1.ConfigMap, exists bool) {
		record.see(configMap)
		announce(configMap, exists)
	})
	accounts, accountsErr := handle(ctx, watched, metadataOnly("ServiceAccount"), record.seeAccount)
	filled := []toolscache.InformerSynced{mutating, validating, configMaps, accounts}
	return source, filled, errors.Join(mutatingErr, validatingErr, configMapsErr, accountsErr)
}

func (s *installationSource) read(ctx context.Context) (installation, error) {
	var (
		mutating   admissionv1.MutatingWebhookConfiguration
		validating admissionv1.ValidatingWebhookConfiguration
		configMaps corev1.ConfigMapList
	)
	name := client.ObjectKey{Name: s.config.Configuration}
	err := errors.Join(
		s.cache.Get(ctx, name, &mutating),
		client.IgnoreNotFound(s.cache.Get(ctx, name, &validating)),
		s.cache.List(ctx, &configMaps, client.InNamespace(s.config.Namespace), client.UnsafeDisableDeepCopy),
	)
	if err != nil {
		return installation{}, fmt.Errorf("reading the installation: %w", err)
	}
	published, err := s.settings(configMaps.Items)
	if err != nil {
		return installation{}, err
	}

	in, err := fleet.Assemble(*published, drift.MutatingEntries(&mutating), drift.ValidatingEntries(&validating), configMaps.Items)
	if err != nil {
		return installation{}, err
	}

	settingsVersion := fmt.Sprint("webhooks ", mutating.UID, mutating.Generation, validating.UID, validating.Generation, *published)
	versions := []string{settingsVersion}
	for _, configMap := range in.ConfigMaps {
		versions = append(versions, configMap.Name+"@"+configMap.ResourceVersion)
	}
	slices.Sort(versions)
	version := strings.Join(versions, " ")
	if version == s.last.version {
		return s.last, nil
	}

	if err := s.teamSource.follow(ctx, s.config.Cluster, *published); err != nil {
		return installation{}, err
	}
	if s.teamSource.teams != nil {
		in.Chain.Teams = s.teamSource.teams.Templates
	}
	written := staging.LoadWritten(s.last.written.Set, in.Files())
	s.last = installation{version: version, settingsVersion: settingsVersion, written: written, texts: written.Texts(), chain: in.Chain, teams: s.teamSource.teams}
	return s.last, nil
}

// settings returns what the server has published, so that the two cannot be set up differently.
// While that is deleted or damaged it keeps to the last, so that a rollback can go on.
func (s *installationSource) settings(configMaps []corev1.ConfigMap) (*settings.Settings, error) {
	name := settings.ConfigMapName(s.config.Configuration)
	at := slices.IndexFunc(configMaps, func(configMap corev1.ConfigMap) bool { return configMap.Name == name })
	var (
		published *settings.Settings
		err       error
	)
	if at >= 0 {
		published, err = settings.Read(&configMaps[at])
	}
	s.published = cmp.Or(published, s.published)
	switch {
	case s.published != nil:
		return s.published, nil
	case err != nil:
		return nil, err
	}
	return nil, fmt.Errorf("waiting for a replica of the webhook to publish its settings in the ConfigMap %s", name)
}
