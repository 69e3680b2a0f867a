package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	webhookserver "sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/injector/injector/pkg/reload"
	"github.com/injector/injector/pkg/templates"
	"github.com/injector/injector/pkg/webhook"
)

func newServeCommand() *cobra.Command {
	var options serveOptions
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the admission webhook",
		Long: `Run the admission webhook: /mutate injects, and /validate checks final pods and
template ConfigMaps. Templates and certificates are reloaded when they change.`,
		Example: `  injector serve --injector-namespace injector
  injector serve --no-cluster --templates ./templates --cert-dir ./certs`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := options.check(); err != nil {
				return usageError{err}
			}
			tuneGarbageCollector(options.maxInflight.Value())
			return serve(cmd.Context(), &options, startLogging(cmd.ErrOrStderr(), options.logLevel, options.logFormat))
		},
	}
	options.bind(cmd)
	return cmd
}

// serve runs until a signal or a fatal error.
func serve(ctx context.Context, o *serveOptions, log *slog.Logger) error {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGTERM, os.Interrupt)
	defer signal.Stop(signals)

	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	parts, err := newServerParts(o, reload.Observers{Log: log, Metrics: registry, Loaded: func(set *templates.Set) {
		warnOfRequired(log, set, o.allowedImages)
	}})
	if err != nil {
		return err
	}
	defer parts.close()

	policy := o.policy
	if parts.namespace != "" {
		policy.Injector.ExcludeNamespaces = append(slices.Clip(policy.Injector.ExcludeNamespaces), parts.namespace)
	}
	handler := webhook.New(webhook.Options{
		Policy: policy, Source: parts.templates, Namespaces: parts.namespaces, TemplatesLabel: o.templatesLabel(),
		MaxInflightBytes: o.maxInflight.Value(), Log: log, Metrics: registry, Events: parts.events,
	})
	server := newWebhookServer(o, handler, parts.certificate)
	health := newHealth(parts.followers(), server.StartedChecker(), registry)
	metrics := http.NewServeMux()
	metrics.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true}))

	// The manager's own endpoints stay off: its /readyz withholds the reasons.
	mgr, err := manager.New(parts.config, manager.Options{Metrics: metricsserver.Options{BindAddress: "0"}})
	if err != nil {
		return fmt.Errorf("set up the manager: %w", err)
	}
	err = errors.Join(mgr.Add(server), addPlainServer(mgr, "health-listen", o.healthListen, health.routes()), addPlainServer(mgr, "metrics-listen", o.metricsListen, metrics))
	for _, part := range parts.followers() {
		err = errors.Join(err, mgr.Add(part))
	}
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		defer stop()
		awaitShutdown(ctx, signals, o.shutdownDelay, func() {
			log.Info("shutting down")
			handler.Drain()
			health.draining.Store(true)
		})
	}()
	log.Info("starting", "version", buildVersion(), "listen", o.listen, "excludedNamespaces", policy.Injector.ExcludeNamespaces)
	return mgr.Start(ctx)
}

func newWebhookServer(o *serveOptions, handler *webhook.Handler, certificate certificateSource) webhookserver.Server {
	// Routes go straight on the mux, since Register would count each request again.
	mux := http.NewServeMux()
	handler.Register(mux)
	return webhookserver.NewServer(webhookserver.Options{
		Host: o.host, Port: o.port, WebhookMux: mux,
		TLSOpts: []func(*tls.Config){func(config *tls.Config) {
			config.GetCertificate = certificate.GetCertificate
			config.MinVersion = tls.VersionTLS12
			// HTTP/2 would tie an API server to one replica, through one connection.
			config.NextProtos = []string{"http/1.1"}
		}},
	})
}

func addPlainServer(mgr manager.Manager, flag, address string, routes http.Handler) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("--%s: %w", flag, err)
	}
	return mgr.Add(&manager.Server{
		Name: flag, Listener: listener,
		Server: &http.Server{Handler: routes, ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 90 * time.Second},
	})
}

// awaitShutdown returns when the server is to stop. After SIGTERM it allows
// time for the pod to leave its Service's endpoints; a second signal ends that.
func awaitShutdown(ctx context.Context, signals <-chan os.Signal, delay time.Duration, drain func()) {
	select {
	case <-ctx.Done():
		return
	case received := <-signals:
		drain()
		if received == os.Interrupt {
			return
		}
	}
	select {
	case <-ctx.Done():
	case <-signals:
	case <-time.After(delay):
	}
}

func warnOfRequired(log *slog.Logger, set *templates.Set, allowedImages []string) {
	for _, template := range set.All() {
		if template.Required && len(allowedImages) == 0 {
			log.Warn("a template is required without --allowed-images, so a pod may take its images from any registry", "template", template.Name)
		}
	}
}
