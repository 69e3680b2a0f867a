package server

import (
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// A replica whose watch fails goes on with what it last saw, and stays ready:
// old templates are better than no pods. So the failure must show elsewhere.

// reconnectTime is how long a watch may take to notice that the API server is back.
const reconnectTime = 5 * time.Second

// A watcher follows objects in the cluster.
type watcher interface {
	// WatchFailure returns since when and why the watch has been failing, or a nil error.
	WatchFailure() (since time.Time, cause error)
}

// watches are the server's watchers by resource. One is absent where the server has files instead, or team templates are off.
type watches map[string]watcher

func watchedResources() []string {
	return []string{"configmaps", "namespaces", "serviceaccounts", "team-configmaps"}
}

func (w watches) export(metrics prometheus.Registerer) {
	for _, resource := range watchedResources() {
		promauto.With(metrics).NewGaugeFunc(prometheus.GaugeOpts{
			Name: "injector_watch_failing_seconds", Help: "How long the watch of a resource has been failing; 0 while it works or is not needed.",
			ConstLabels: prometheus.Labels{"resource": resource},
		}, func() float64 {
			age, _ := w.failure(resource)
			return age.Seconds()
		})
	}
}

// stale describes the first watch that has been failing, or returns nil.
func (w watches) stale() error {
	for _, resource := range watchedResources() {
		age, cause := w.failure(resource)
		if age >= reconnectTime {
			return fmt.Errorf("the watch of %s has been failing for %s, so this replica does not see changes to them: %w", resource, age.Round(time.Second), cause)
		}
	}
	return nil
}

// failure returns for how long and why a resource's watch has been failing, or a nil error.
func (w watches) failure(resource string) (time.Duration, error) {
	if w[resource] == nil {
		return 0, nil
	}
	since, cause := w[resource].WatchFailure()
	if cause == nil {
		return 0, nil
	}
	return time.Since(since), cause
}
