package reload

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/record"

	"github.com/injector/injector/internal/watch"
	"github.com/injector/injector/pkg/templates"
)

// ConfigMaps is the templates in a namespace's labelled ConfigMaps. NewConfigMaps makes one.
type ConfigMaps struct {
	*current
	namespace string
	mirror    *watch.Mirror[*corev1.ConfigMap]
	changed   chan struct{}
	events    record.EventRecorder
}

// NewConfigMaps follows the ConfigMaps on which label is "true", once started.
// Errors are posted as Events unless events is nil.
func NewConfigMaps(client kubernetes.Interface, namespace, label string, events record.EventRecorder, observers Observers) *ConfigMaps {
	if client == nil {
		return new(ConfigMaps)
	}
	changed := make(chan struct{}, 1)
	return &ConfigMaps{
		current:   newCurrent(observers),
		namespace: namespace,
		mirror:    watch.New(client.CoreV1().ConfigMaps(namespace), &corev1.ConfigMap{}, watch.Options{LabelSelector: label + "=true", Changed: changed}),
		changed:   changed,
		events:    events,
	}
}

// Start loads the templates at every change, until ctx ends.
func (c *ConfigMaps) Start(ctx context.Context) error {
	if c.mirror == nil {
		return errNoSource
	}
	var watch errgroup.Group
	watch.Go(func() error { return c.mirror.Start(ctx) })
	for {
		select {
		case <-ctx.Done():
			return watch.Wait()
		case <-c.changed:
			configMaps := c.mirror.List()
			c.post(configMaps, c.update(Files(configMaps...)))
		}
	}
}

// Ready returns nil if there is a set in use, and otherwise why not.
func (c *ConfigMaps) Ready() error {
	if c.mirror == nil {
		return errNoSource
	}
	if err := c.mirror.Ready(); err != nil {
		return fmt.Errorf("ConfigMaps %w", err)
	}
	return c.current.Ready()
}

// WatchFailure returns since when and why the watch has been failing, or a nil error.
func (c *ConfigMaps) WatchFailure() (since time.Time, cause error) {
	if c.mirror == nil {
		return time.Time{}, errNoSource
	}
	return c.mirror.WatchFailure()
}

// post puts one Event on each ConfigMap that has errors.
func (c *ConfigMaps) post(configMaps []*corev1.ConfigMap, faults templates.Errors) {
	for _, configMap := range configMaps {
		own := slices.DeleteFunc(slices.Clone(faults), func(fault *templates.Error) bool {
			return !strings.HasPrefix(fault.File, configMap.Name+"/")
		})
		if len(own) > 0 && c.events != nil {
			c.events.Eventf(configMap, corev1.EventTypeWarning, "TemplateInvalid", "%.1000s", describe(own...))
		}
	}
}

// Check returns the errors that replacing old, which may be nil, with proposed
// would bring about among the ConfigMaps in use. It passes one in another
// namespace, and any until it knows the others. Without old, it takes proposed
// to replace the ConfigMap of that name, if there is one.
func (c *ConfigMaps) Check(proposed, old *corev1.ConfigMap) error {
	if c.mirror == nil || proposed.Namespace != c.namespace || c.mirror.Ready() != nil {
		return nil //nolint:nilerr // The check must never block an installation.
	}
	if old == nil {
		old, _ = c.mirror.Get(c.namespace + "/" + proposed.Name)
	}
	return check(proposed, old, c.others(proposed))
}

// FilesWith returns the files that there would be if proposed were stored.
func (c *ConfigMaps) FilesWith(proposed *corev1.ConfigMap) []templates.File {
	return Files(append(c.others(proposed), proposed)...)
}

func (c *ConfigMaps) others(proposed *corev1.ConfigMap) []*corev1.ConfigMap {
	if c.mirror == nil {
		return nil
	}
	return slices.DeleteFunc(c.mirror.List(), func(other *corev1.ConfigMap) bool { return other.Name == proposed.Name })
}

// Files returns the template files in ConfigMaps. Their paths are CONFIGMAP/KEY.
func Files(configMaps ...*corev1.ConfigMap) []templates.File {
	var files []templates.File
	for _, configMap := range configMaps {
		add := func(key string, text []byte) {
			if templates.IsFile(key) {
				files = append(files, templates.File{Name: key, Path: configMap.Name + "/" + key, Text: text})
			}
		}
		for key, text := range configMap.Data {
			add(key, []byte(text))
		}
		// kubectl puts a file here if it is not UTF-8.
		for key, text := range configMap.BinaryData {
			add(key, text)
		}
	}
	slices.SortFunc(files, func(a, b templates.File) int { return cmp.Compare(a.Path, b.Path) })
	return files
}
