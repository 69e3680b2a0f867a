package server

import (
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// health answers the kubelet's probes.
type health struct {
	followers []namedFollower
	draining  atomic.Bool
}

func newHealth(followers []namedFollower, metrics prometheus.Registerer) *health {
	h := &health{followers: followers}
	promauto.With(metrics).NewGaugeFunc(prometheus.GaugeOpts{Name: "injector_ready", Help: "1 if /readyz answers 200, else 0."}, func() float64 {
		if h.ready() != nil {
			return 0
		}
		return 1
	})
	return h
}

// ready returns nil, or a line for each reason why not.
func (h *health) ready() error {
	if h.draining.Load() {
		return errors.New("shutting down")
	}
	var reasons error
	for _, part := range h.followers {
		if err := part.Ready(); err != nil {
			reasons = errors.Join(reasons, fmt.Errorf("%s: %w", part.name, err))
		}
	}
	return reasons
}

func (h *health) routes() http.Handler {
	mux := http.NewServeMux()
	// A restart cures none of the reasons for being unready, and would lose the
	// last good templates.
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := h.ready(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return mux
}
