package server

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/record"

	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/internal/watch"
	"github.com/injector/injector/pkg/templates"
)

// configMapTemplates is the templates in a namespace's labelled ConfigMaps.
type configMapTemplates struct {
	*loadedTemplates
	client    kubernetes.Interface
	config    Config
	namespace string
	mirror    *watch.Mirror[*corev1.ConfigMap]
	changed   chan struct{}
	events    record.EventRecorder
}

// newConfigMapTemplates follows the labelled ConfigMaps of a namespace, once started.
// Errors are posted as Events.
func newConfigMapTemplates(client kubernetes.Interface, config Config, namespace string, events record.EventRecorder, observers loadObservers) *configMapTemplates {
	changed := make(chan struct{}, 1)
	return &configMapTemplates{
		loadedTemplates: newLoadedTemplates(observers),
		client:          client,
		config:          config,
		namespace:       namespace,
		mirror:          watch.New(client.CoreV1().ConfigMaps(namespace), &corev1.ConfigMap{}, watch.Options{LabelSelector: source.TemplatesSelector(config.Prefix), Changed: changed}),
		changed:         changed,
		events:          events,
	}
}

// Start loads the templates at every change, until ctx ends.
func (c *configMapTemplates) Start(ctx context.Context) error {
	var watch errgroup.Group
	watch.Go(func() error { return c.mirror.Start(ctx) })
	for {
		select {
		case <-ctx.Done():
			return watch.Wait()
		case <-c.changed:
			configMaps := c.mirror.List()
			postFaults(c.events, configMaps, c.update(source.InConfigMaps(configMaps...)))
		}
	}
}

// Ready returns nil if there is a set in use, and otherwise why not.
func (c *configMapTemplates) Ready() error {
	if err := c.mirror.Ready(); err != nil {
		return fmt.Errorf("ConfigMaps %w", err)
	}
	return c.loadedTemplates.Ready()
}

// postFaults puts one Event on each ConfigMap that has errors. A fault of no one file, such as a team's limit, goes on the first.
func postFaults(events record.EventRecorder, configMaps []*corev1.ConfigMap, faults templates.Errors) {
	for at, configMap := range configMaps {
		own := slices.DeleteFunc(slices.Clone(faults), func(fault *templates.Error) bool {
			isOwn := strings.HasPrefix(fault.File, configMap.Name+"/") || (fault.File == "" && at == 0)
			return !isOwn
		})
		if len(own) > 0 {
			events.Eventf(configMap, corev1.EventTypeWarning, "TemplateInvalid", "%.1000s", describeFaults(own...))
		}
	}
}

// Check returns the errors that replacing old, which may be nil, with proposed
// would bring about among the ConfigMaps in use. It passes one in another
// namespace, and any until it knows the others. Without old, it takes proposed
// to replace the ConfigMap of that name, if there is one.
func (c *configMapTemplates) Check(ctx context.Context, proposed, old *corev1.ConfigMap) error {
	if proposed.Namespace != c.namespace || c.mirror.Ready() != nil {
		return nil //nolint:nilerr // The check must never block an installation.
	}
	if old == nil {
		old, _ = c.mirror.Get(c.namespace + "/" + proposed.Name)
	}
	result, err := checkConfigMap(ctx, templates.Load, proposed, old, c.others(proposed))
	if err != nil || proposed.Name == c.config.releaseConfigMap() {
		return err
	}
	return refuseAvoidable(ctx, c.client, c.config.Configuration, result.edited)
}

// FilesWith returns the files that there would be if proposed were stored.
func (c *configMapTemplates) FilesWith(proposed *corev1.ConfigMap) []templates.File {
	return source.InConfigMaps(append(c.others(proposed), proposed)...)
}

func (c *configMapTemplates) others(proposed *corev1.ConfigMap) []*corev1.ConfigMap {
	return slices.DeleteFunc(c.mirror.List(), func(other *corev1.ConfigMap) bool { return other.Name == proposed.Name })
}
