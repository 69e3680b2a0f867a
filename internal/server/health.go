package server

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// health is whether a replica should get reviews.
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
