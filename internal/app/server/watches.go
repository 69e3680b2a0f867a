package server

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// A replica whose watch fails goes on with what it last saw, and stays ready:
// old templates are better than no pods. So the failure must show elsewhere.

// A watcher follows objects in the cluster.
type watcher interface {
	// WatchFailure returns since when and why the watch has been failing, or a nil error.
	WatchFailure() (since time.Time, cause error)
}

// watches are the server's watchers by resource. One is nil where the server has files instead.
type watches map[string]watcher

func (w watches) export(metrics prometheus.Registerer) {
	for _, resource := range []string{"configmaps", "namespaces", "serviceaccounts"} {
		promauto.With(metrics).NewGaugeFunc(prometheus.GaugeOpts{
			Name: "injector_watch_failing_seconds", Help: "How long the watch of a resource has been failing; 0 while it works or is not needed.",
			ConstLabels: prometheus.Labels{"resource": resource},
		}, func() float64 {
			age, _ := w.failure(resource)
			return age.Seconds()
		})
	}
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
