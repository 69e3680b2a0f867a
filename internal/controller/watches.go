package controller

import (
	"log/slog"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/watch"
)

// After an outage of the API server, requests work again long before every watch has
// been retried. A cache that is behind would show a rollback as done, or a bad step as healthy.

const (
	// A watch is renewed every few minutes, which leaves a shorter gap than this.
	harmlessGap = time.Second
	// catchUp is how long a watch gets to deliver what it has missed.
	catchUp = 2 * time.Second
)

// watchHealth knows whether a cache is following the cluster.
type watchHealth struct {
	log *slog.Logger

	mu sync.Mutex
	// closed has since when each kind that lacks a watch has lacked it.
	closed   map[string]time.Time
	caughtUp time.Time
}

// AreCurrent reports whether every kind is watched, and has been for a moment if it had a gap.
func (w *watchHealth) AreCurrent(now time.Time) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, since := range w.closed {
		if now.Sub(since) > harmlessGap {
			return false
		}
	}
	return !now.Before(w.caughtUp)
}

func (w *watchHealth) open(kind string, now time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	since, wasClosed := w.closed[kind]
	if wasClosed && now.Sub(since) > harmlessGap {
		w.caughtUp = now.Add(catchUp)
	}
	delete(w.closed, kind)
}

func (w *watchHealth) close(kind string, now time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed == nil {
		w.closed = map[string]time.Time{}
	}
	_, wasClosed := w.closed[kind]
	if !wasClosed {
		w.closed[kind] = now
	}
}

// track takes note of an attempt to watch a kind, and of the watch's end.
func (w *watchHealth) track(kind string, opened watch.Interface, err error) (watch.Interface, error) {
	if err != nil {
		w.close(kind, time.Now())
		return nil, err
	}
	w.open(kind, time.Now())
	return trackedWatch{opened, sync.OnceFunc(func() { w.close(kind, time.Now()) })}, nil
}

// A trackedWatch relies on an informer's stopping each watch that has ended.
type trackedWatch struct {
	watch.Interface
	stopped func()
}

func (t trackedWatch) Stop() {
	t.Interface.Stop()
	t.stopped()
}
