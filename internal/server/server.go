// Package server puts the webhook together with its templates, caches,
// certificate, probes and metrics, and runs them until it is told to stop.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/injector/injector/internal/webhook"
)

// Run serves until ctx ends, a signal arrives or something fails for good.
// The config must have passed its Check.
func Run(ctx context.Context, config Config, signals <-chan os.Signal, log *slog.Logger) error {
	registry := NewRegistry()
	parts, err := newParts(config, log, registry)
	if err != nil {
		return err
	}
	defer parts.close()

	if parts.namespace != "" && !slices.Contains(config.ExcludeNamespaces, parts.namespace) {
		config.ExcludeNamespaces = append(slices.Clip(config.ExcludeNamespaces), parts.namespace)
	}
	policy, err := config.policy()
	if err != nil {
		return err
	}
	policy.Injector.Images, err = newImageReader(config, parts, log, registry)
	if err != nil {
		return err
	}
	options := webhook.Options{
		Policy: policy, Source: parts.templates, Revisions: parts.revisions, Teams: parts.teams, Lookup: parts.lookup,
		MayWriteTemplates: parts.mayWrite, MaxInflightBytes: config.MaxInflightBytes,
		Lint: linter(parts.filesWith, len(config.ImageRegistries) > 0), Release: config.Release, Stale: parts.watches.stale,
		Log: log, Metrics: registry, Events: parts.events,
	}
	if config.Templates == "" {
		options.Namespace = parts.namespace
	}
	handler := webhook.New(options)
	admission, err := newAdmissionServer(config.Listen, handler, parts.certificate)
	if err != nil {
		return err
	}
	health := newHealth(parts.followers(), registry)
	endpoints, err := Endpoints{config.HealthListen, config.MetricsListen, health.ready, registry}.Listen()
	if err != nil {
		return err
	}

	// The manager's own endpoints stay off: its /readyz withholds the reasons.
	mgr, err := manager.New(parts.cluster, manager.Options{Metrics: metricsserver.Options{BindAddress: "0"}})
	if err != nil {
		return fmt.Errorf("set up the manager: %w", err)
	}
	for _, listener := range append(endpoints, admission) {
		err = errors.Join(err, mgr.Add(listener))
	}
	for _, part := range parts.followers() {
		err = errors.Join(err, mgr.Add(part))
	}
	if !config.NoCluster {
		configMaps := parts.client.CoreV1().ConfigMaps(parts.namespace)
		err = errors.Join(err, mgr.Add(newPublisher(configMaps, config, health.ready, log)))
	}
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		defer stop()
		awaitShutdown(ctx, signals, config.ShutdownDelay, func() {
			log.Info("shutting down")
			handler.Drain()
			health.draining.Store(true)
		})
	}()
	log.Info("starting", "version", config.Version, "listen", config.Listen, "excludedNamespaces", config.ExcludeNamespaces)
	return mgr.Start(ctx)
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
