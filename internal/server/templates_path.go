package server

import (
	"context"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
	corev1 "k8s.io/api/core/v1"

	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/pkg/templates"
)

const (
	// settleTime lets an editor finish replacing a file.
	settleTime = 100 * time.Millisecond
	// pollInterval catches what the file system does not announce, such as an
	// edit behind a link or on a network mount.
	pollInterval = 5 * time.Second
)

// pathTemplates is the templates in a folder or file.
type pathTemplates struct {
	*loadedTemplates
	path       string
	unreadable string // the last error of reading, so that it is reported once
}

// newPathTemplates follows the templates at path, once started.
func newPathTemplates(path string, observers loadObservers) *pathTemplates {
	return &pathTemplates{loadedTemplates: newLoadedTemplates(observers), path: filepath.Clean(path)}
}

// Start loads the templates at every change, until ctx ends.
func (p *pathTemplates) Start(ctx context.Context) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		p.Log.Warn("cannot watch the templates, and will poll", "error", err)
		watcher = new(fsnotify.Watcher)
	} else {
		defer watcher.Close()
	}
	for {
		if err == nil {
			// Added at every pass, since the path may be new. The poll covers a failure.
			_ = watcher.Add(p.path)
			_ = watcher.Add(filepath.Dir(p.path))
		}
		_ = p.Load() // It has been logged and counted.
		if !p.await(ctx, watcher) {
			return nil
		}
	}
}

// await returns true when it is time to read the path again.
func (p *pathTemplates) await(ctx context.Context, watcher *fsnotify.Watcher) bool {
	due, noticed := time.After(pollInterval), false
	for {
		select {
		case <-ctx.Done():
			return false
		case <-due:
			return true
		case <-watcher.Errors: // Events were lost.
			return true
		case event := <-watcher.Events:
			name := filepath.Clean(event.Name)
			if !noticed && (name == p.path || filepath.Dir(name) == p.path) {
				due, noticed = time.After(settleTime), true
			}
		}
	}
}

// Load reads the path now and returns the errors of what has changed. Ready says
// whether there is a set in use all the same. Call it only before Start.
func (p *pathTemplates) Load() error {
	files, err := source.Read(p.path)
	if err != nil {
		if err.Error() != p.unreadable {
			p.unreadable, p.fresh = err.Error(), false
			p.problem.Store(&err)
			p.record(1)
			p.Log.Error("cannot read the templates", "error", err)
		}
		return err
	}
	p.unreadable = ""
	if faults := p.update(files); len(faults) > 0 {
		return faults
	}
	return nil
}

// Check returns the errors that replacing old, which may be nil, with proposed
// would bring about. It knows of no other ConfigMaps.
func (*pathTemplates) Check(ctx context.Context, proposed, old *corev1.ConfigMap) error {
	_, err := checkConfigMap(ctx, templates.Load, proposed, old, nil)
	return err
}
