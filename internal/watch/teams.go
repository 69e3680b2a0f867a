// A cluster may have a thousand teams, whose compiled templates together would not fit in memory. So only
// the names and versions of their ConfigMaps are watched. The first pod of a namespace has its ConfigMaps read
// and compiled, and later pods use the result until one of those versions changes, or until it makes room for
// namespaces that were used more recently. Nothing that a team writes is read before its own pod needs it.

package watch

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"

	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/pkg/templates"
)

// maxTeamsWeight bounds the memory that compiled templates hold, in bytes.
const maxTeamsWeight = 32 << 20

// Teams is a cache of the templates that teams keep in their own namespaces. Start makes it follow their edits.
type Teams struct {
	*Mirror[*metav1.PartialObjectMetadata]
	configMaps corev1client.ConfigMapsGetter
	prefix     string
	loaded     func(configMaps []*corev1.ConfigMap, faults templates.Errors)
	maxWeight  int

	mu          sync.Mutex
	byNamespace map[string]*list.Element
	// recent has each *team, from the one that was used last.
	recent list.List
	weight int
}

// A team is the compiled templates of one namespace.
type team struct {
	namespace, version string
	set                *templates.Set
	weight             int
}

// NewTeams returns a cache of the ConfigMaps that are labelled under a prefix. It calls loaded whenever it has compiled a namespace's.
func NewTeams(
	configMaps corev1client.ConfigMapsGetter, names metadata.Interface, prefix string, loaded func([]*corev1.ConfigMap, templates.Errors),
) *Teams {
	return &Teams{
		Mirror: New(names.Resource(corev1.SchemeGroupVersion.WithResource("configmaps")), &metav1.PartialObjectMetadata{},
			Options{LabelSelector: source.TemplatesSelector(prefix), ByNamespace: true}),
		configMaps: configMaps, prefix: prefix, loaded: loaded, maxWeight: maxTeamsWeight,
		byNamespace: map[string]*list.Element{},
	}
}

// Version identifies a namespace's template ConfigMaps as the watch has seen them. It is empty if there are none.
func (t *Teams) Version(namespace string) string { return versionOf(t.InNamespace(namespace)) }

func versionOf[T metav1.Object](configMaps []T) string {
	var version strings.Builder
	for _, configMap := range configMaps {
		version.WriteString(configMap.GetResourceVersion() + " ")
	}
	return version.String()
}

// Templates returns the templates of a namespace, or nil if it has none. Until the watch has been filled, it asks
// the API server each time, so that no caller has to wait for the watch.
func (t *Teams) Templates(ctx context.Context, namespace string) (*templates.Set, error) {
	isWatched := t.store.filled.Load()
	version := t.Version(namespace)
	if isWatched && version == "" {
		return nil, nil
	}
	if set := t.cached(namespace, version); set != nil {
		return set, nil
	}
	configMaps, err := source.TeamConfigMaps(ctx, t.configMaps.ConfigMaps(namespace), t.prefix)
	switch {
	case apierrors.IsForbidden(err):
		// An upgrade that switches teams off takes the permission away before it replaces this process.
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("read the namespace's templates: %w", err)
	case len(configMaps) == 0:
		return nil, nil
	}
	if !isWatched {
		version = versionOf(configMaps)
		if set := t.cached(namespace, version); set != nil {
			return set, nil
		}
	}
	set, err := templates.LoadTeam(source.InConfigMaps(configMaps...))
	faults, _ := errors.AsType[templates.Errors](err) // The set has a stand-in for each.
	t.loaded(configMaps, faults)
	t.keep(&team{namespace: strings.Clone(namespace), version: version, set: set, weight: set.Weight()})
	return set, nil
}

func (t *Teams) cached(namespace, version string) *templates.Set {
	t.mu.Lock()
	defer t.mu.Unlock()
	element := t.byNamespace[namespace]
	if element == nil || teamIn(element).version != version {
		return nil
	}
	t.recent.MoveToFront(element)
	return teamIn(element).set
}

func (t *Teams) keep(loaded *team) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if earlier := t.byNamespace[loaded.namespace]; earlier != nil {
		t.drop(earlier)
	}
	// No team may empty the cache, or its next pod and everybody else's would compile again and again.
	loaded.weight = min(loaded.weight, t.maxWeight*3/4)
	t.byNamespace[loaded.namespace] = t.recent.PushFront(loaded)
	t.weight += loaded.weight
	for t.weight > t.maxWeight {
		t.drop(t.recent.Back())
	}
}

func (t *Teams) drop(element *list.Element) {
	dropped := teamIn(element)
	t.recent.Remove(element)
	delete(t.byNamespace, dropped.namespace)
	t.weight -= dropped.weight
}

func teamIn(element *list.Element) *team {
	found, _ := element.Value.(*team)
	return found
}
