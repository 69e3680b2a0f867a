// Package controller carries out the decisions of package staging: it watches the
// cluster, keeps the record, and restarts workloads. It decides nothing itself.
package controller

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/server"
	"github.com/injector/injector/internal/staging"
)

// Config has a field for each flag of `injector controller`.
type Config struct {
	Cluster *rest.Config
	// Namespace and Configuration name the installation: its namespace, and its webhook configurations.
	Namespace, Configuration    string
	HealthListen, MetricsListen string
	Parallel                    int
	ArgoRollouts                bool
}

// A process is what lasts for as long as the program runs.
type process struct {
	Config
	log     *slog.Logger
	client  cluster.Client
	metrics *metrics
	record  *keeper
	// unready is why the caches are not filled, or nil.
	unready atomic.Pointer[error]
}

// retryInterval is the pause after the manager has failed.
const retryInterval = 2 * time.Second

// Run works until ctx ends. It fails only if it cannot make a client or listen.
func Run(ctx context.Context, config Config, log *slog.Logger) error {
	client, err := kubernetes.NewForConfig(config.Cluster)
	if err != nil {
		return err
	}
	p := &process{Config: config, log: log, client: cluster.Client{Interface: client}, metrics: newMetrics()}
	p.record = newKeeper(client.CoreV1().ConfigMaps(config.Namespace), config, log)
	p.unready.Store(new(errors.New("starting")))

	registry := server.NewRegistry()
	registry.MustRegister(p.metrics, p.metrics.restarts)
	endpoints, err := server.Endpoints{HealthListen: config.HealthListen, MetricsListen: config.MetricsListen, Ready: p.ready, Metrics: registry}.Listen()
	if err != nil {
		return err
	}

	// The endpoints are not the manager's to run, since probes must be answered between two managers.
	group, ctx := errgroup.WithContext(ctx)
	for _, endpoint := range endpoints {
		group.Go(func() error { return endpoint.Start(ctx) })
	}
	group.Go(func() error {
		p.keepManaging(ctx)
		return nil
	})
	return group.Wait()
}

// ready counts a controller that stands by as ready, or an update of its Deployment would never end.
func (p *process) ready() error {
	if why := p.unready.Load(); why != nil {
		return *why
	}
	return nil
}

// keepManaging starts over when the lease is lost, as in an outage of the API server.
// To exit would lose the copy of the record that restores a deleted one.
func (p *process) keepManaging(ctx context.Context) {
	for {
		err := p.manage(ctx)
		if ctx.Err() != nil {
			return
		}
		p.log.Error("starting over", "error", err)
		p.unready.Store(new(fmt.Errorf("starting over: %w", err)))
		select {
		case <-ctx.Done():
			return
		case <-time.After(retryInterval):
		}
	}
}

// ownerKinds returns the kinds of workload to watch. Argo Rollouts may be asked for in a cluster that does not have them.
func (p *process) ownerKinds(mapper meta.RESTMapper) []drift.Kind {
	kinds := []drift.Kind{drift.KindDeployment, drift.KindStatefulSet, drift.KindDaemonSet, drift.KindCronJob}
	if !p.ArgoRollouts {
		return kinds
	}
	_, err := mapper.RESTMapping(schema.GroupKind{Group: drift.KindRollout.Group, Kind: drift.KindRollout.Name})
	if meta.IsNoMatchError(err) {
		p.log.Warn("the cluster has no Argo Rollouts; restart the controller once their CRD is installed")
		return kinds
	}
	return append(kinds, drift.KindRollout)
}

// manage fills the caches, and does the work whenever it holds the lease.
func (p *process) manage(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	watches := &watchHealth{log: p.log}
	options := cacheOptions(watches)
	narrowToInstallation(&options, p.Config)
	mgr, err := manager.New(p.Cluster, manager.Options{
		Cache:          options,
		Metrics:        metricsserver.Options{BindAddress: "0"},
		LeaderElection: true, LeaderElectionNamespace: p.Namespace, LeaderElectionID: staging.ControllerName(p.Configuration), LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return fmt.Errorf("set up the manager: %w", err)
	}
	workloads, filled, err := watchWorkloads(ctx, mgr.GetCache(), p.ownerKinds(mgr.GetRESTMapper()))
	if err != nil {
		return err
	}
	source, sourceFilled, err := watchInstallation(ctx, mgr.GetCache(), p.Config, p.record)
	if err != nil {
		return err
	}
	filled = append(filled, sourceFilled...)

	p.unready.Store(new(errors.New("the cluster has not been listed yet; the log says why")))
	go func() {
		if toolscache.WaitForCacheSync(ctx.Done(), filled...) {
			p.unready.Store(nil)
		}
	}()
	// A runnable runs on the leader alone, unless it says otherwise.
	err = mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		if toolscache.WaitForCacheSync(ctx.Done(), filled...) {
			newLeader(p, source, workloads, watches).lead(ctx)
		}
		return nil
	}))
	if err != nil {
		return err
	}
	return mgr.Start(ctx)
}
