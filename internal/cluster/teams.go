package cluster

import (
	"context"
	"strings"
	"sync"

	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/pkg/templates"
)

// Teams looks up the templates that teams keep in their own namespaces. It reads a namespace's
// when they are first asked for, and remembers them. It is safe for concurrent use.
type Teams struct {
	Client Client
	// Prefix is that of the ConfigMaps' label.
	Prefix string

	mu          sync.Mutex
	byNamespace map[string]*templates.Set
}

// Get returns a namespace's templates as the server has them, or nil if there are none.
func (t *Teams) Get(ctx context.Context, namespace string) (*templates.Set, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	set, known := t.byNamespace[namespace]
	if known {
		return set, nil
	}
	files, err := t.Files(ctx, namespace)
	if err != nil {
		return nil, err
	}
	if len(files) > 0 {
		set, _ = templates.LoadTeam(files) // Each fault has a stand-in, which fails for the namespace's pods.
	}
	if t.byNamespace == nil {
		t.byNamespace = map[string]*templates.Set{}
	}
	t.byNamespace[strings.Clone(namespace)] = set
	return set, nil
}

// Files reads a namespace's template files.
func (t *Teams) Files(ctx context.Context, namespace string) ([]templates.File, error) {
	configMaps, err := source.TeamConfigMaps(ctx, t.Client.CoreV1().ConfigMaps(namespace), t.Prefix)
	if err != nil {
		return nil, Failed(err, "list", "configmaps", namespace)
	}
	return source.InConfigMaps(configMaps...), nil
}
