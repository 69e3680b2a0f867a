package server

import (
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// NewRegistry returns a registry with the metrics that every process has.
func NewRegistry() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}

// Endpoints are the probes and metrics of a process: the server, or the controller.
type Endpoints struct {
	// HealthListen and MetricsListen are the addresses that the flags of those names give.
	HealthListen, MetricsListen string
	// Ready returns nil, or what /readyz gives as the reason for its 503.
	Ready   func() error
	Metrics prometheus.Gatherer
}

// Listen takes both addresses, and returns their servers for the caller to start.
func (e Endpoints) Listen() ([]*manager.Server, error) {
	health, err := newPlainServer("health-listen", e.HealthListen, e.probes())
	if err != nil {
		return nil, err
	}
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(e.Metrics, promhttp.HandlerOpts{DisableCompression: true}))
	metrics, err := newPlainServer("metrics-listen", e.MetricsListen, routes)
	if err != nil {
		return nil, err
	}
	return []*manager.Server{health, metrics}, nil
}

func (e Endpoints) probes() http.Handler {
	routes := http.NewServeMux()
	// A restart cures none of the reasons for being unready, and would lose what
	// the process remembers, such as the last good templates.
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	routes.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := e.Ready(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return routes
}

func newPlainServer(flag, address string, routes http.Handler) (*manager.Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", flag, err)
	}
	return &manager.Server{
		Name: flag, Listener: listener, ShutdownTimeout: new(5 * time.Second),
		Server: &http.Server{
			Handler: routes, MaxHeaderBytes: maxHeaderBytes,
			ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 90 * time.Second,
		},
	}, nil
}
