package webhook

import (
	"context"
	"strings"
	"sync"
	"time"
)

// The API server's default and greatest timeoutSeconds.
const (
	defaultTimeout = 10 * time.Second
	maxTimeout     = 30 * time.Second
)

// timeAllowed leaves a fifth of the API server's ?timeout= for the answer to
// reach it.
func timeAllowed(query string) time.Duration {
	timeout := defaultTimeout
	for parameter := range strings.SplitSeq(query, "&") {
		if text, ok := strings.CutPrefix(parameter, "timeout="); ok {
			if given, err := time.ParseDuration(text); err == nil && given > 0 {
				timeout = min(given, maxTimeout)
			}
		}
	}
	return timeout - timeout/5
}

// A deadline is context.WithDeadline with a timer only if someone waits on it, which few reviews do.
type deadline struct {
	context.Context
	at time.Time

	once   sync.Once
	done   <-chan struct{}
	cancel context.CancelFunc
}

func (d *deadline) Deadline() (time.Time, bool) { return d.at, true }

func (d *deadline) Err() error {
	if time.Until(d.at) <= 0 {
		return context.DeadlineExceeded
	}
	return nil
}

func (d *deadline) Done() <-chan struct{} {
	d.once.Do(func() {
		done := make(chan struct{})
		timer := time.AfterFunc(time.Until(d.at), func() { close(done) })
		d.done, d.cancel = done, func() { timer.Stop() }
	})
	return d.done
}

func (d *deadline) stop() {
	d.once.Do(func() {}) // After this, Done starts no timer.
	if d.cancel != nil {
		d.cancel()
	}
}
