package controller

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// listen serves routes until ctx ends. It is not the manager's to run, since probes must be answered between two managers.
func listen(ctx context.Context, flag, address string, routes http.Handler) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("--%s: %w", flag, err)
	}
	server := manager.Server{
		Name: flag, Listener: listener, ShutdownTimeout: new(5 * time.Second),
		Server: &http.Server{Handler: routes, ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 90 * time.Second},
	}
	return server.Start(ctx)
}

// healthRoutes count a controller that stands by as ready, or an update of its Deployment would never end.
func (p *process) healthRoutes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		why := p.unready.Load()
		if why != nil {
			http.Error(w, (*why).Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return mux
}
