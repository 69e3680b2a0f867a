package server

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/injector/injector/internal/certs"
	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/internal/staging"
	"github.com/injector/injector/internal/watch"
	"github.com/injector/injector/internal/webhook"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

// A follower keeps something that the server needs up to date.
type follower interface {
	Start(ctx context.Context) error
	Ready() error
}

type namedFollower struct {
	follower
	name string
}

type templateSource interface {
	follower
	webhook.Source
}

type certificateSource interface {
	follower
	GetCertificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error)
}

// parts are what differs between a server with a cluster and one without.
type parts struct {
	cluster *rest.Config
	// client and events are nil without a cluster.
	client kubernetes.Interface
	events record.EventRecorder

	namespace   string
	templates   templateSource
	revisions   webhook.Revisions // nil without the controller
	teams       webhook.Teams     // nil unless they are on
	lookup      webhook.Lookup
	certificate certificateSource
	// caches are what the server follows beside its templates and certificate.
	caches  []namedFollower
	watches watches
	// filesWith returns the template files as they would be if a ConfigMap were stored.
	filesWith func(proposed *corev1.ConfigMap) []templates.File
	// mayWrite is nil where the templates are files.
	mayWrite func(ctx context.Context, user authenticationv1.UserInfo) (bool, error)
	close    func()
}

func (p *parts) followers() []namedFollower {
	return append([]namedFollower{{p.templates, "templates"}, {p.certificate, "certificate"}}, p.caches...)
}

// neverAwaited is a follower that readiness does not wait for.
type neverAwaited struct{ manager.Runnable }

func (neverAwaited) Ready() error { return nil }

func newParts(config Config, log *slog.Logger, metrics prometheus.Registerer) (*parts, error) {
	build := partsInCluster
	if config.NoCluster {
		build = partsWithoutCluster
	}
	built, err := build(config, loadObservers{Log: log, Metrics: metrics})
	if err != nil {
		return nil, err
	}
	if err := built.addTeams(config, log, metrics); err != nil {
		return nil, err
	}
	exportExpiry(metrics, built.certificate)
	built.watches.export(metrics)
	return built, nil
}

func partsWithoutCluster(config Config, observers loadObservers) (*parts, error) {
	path := newPathTemplates(config.Templates, observers)
	// A broken optional template is no reason not to start.
	if err := path.Load(); err != nil && path.Ready() != nil {
		return nil, err
	}
	given, err := source.NamespaceFile(inject.Cluster{}, config.NamespaceFile)
	if err != nil {
		return nil, err
	}
	// The manager insists on a configuration, but nothing here makes it connect.
	built := &parts{
		cluster: new(rest.Config), namespace: config.Namespace,
		templates: path, filesWith: ownFiles, close: func() {},
		lookup: watch.FixedLookup{Namespaces: given.Namespaces, Accounts: given.ServiceAccounts},
	}
	if config.CertDir != "" {
		built.certificate, err = certs.NewFolder(config.CertDir, nil)
	} else {
		observers.Log.Warn("serving a self-signed certificate; give --cert-dir for one that clients can verify")
		built.certificate, err = certs.NewSelfSigned(config.CALifetime)
	}
	return built, err
}

func partsInCluster(config Config, observers loadObservers) (*parts, error) {
	cluster, namespace, err := FindCluster(config.Kubeconfig, config.Namespace, config.Version)
	if err != nil {
		return nil, fmt.Errorf("find the cluster: %w\nGive --kubeconfig, or --no-cluster with --templates", err)
	}
	client, err := kubernetes.NewForConfig(cluster)
	if err != nil {
		return nil, err
	}
	metadataClient, err := metadata.NewForConfig(cluster)
	if err != nil {
		return nil, err
	}
	certificate, err := clusterCertificate(config, certs.Registration{
		Client: client, Namespace: namespace, Service: config.Service, Configuration: config.Configuration,
	}, observers.Log)
	if err != nil {
		return nil, err
	}
	broadcaster := record.NewBroadcaster()
	broadcaster.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: client.CoreV1().Events("")})
	lookup := watch.NewLookup(metadataClient)
	built := &parts{
		cluster: cluster, client: client, namespace: namespace, certificate: certificate,
		lookup: lookup,
		// Waiting for the accounts would take every replica out of service at once, when a template first reads one.
		caches:  []namedFollower{{lookup.Namespaces, "namespaces"}, {neverAwaited{lookup.Accounts}, "service accounts"}},
		watches: watches{"namespaces": lookup.Namespaces, "serviceaccounts": lookup.Accounts},
		events:  broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "injector"}),
		close:   broadcaster.Shutdown,
	}

	if config.Templates != "" {
		observers.Loaded = func(set *templates.Set) { lookup.Accounts.Follow(set.ReadsServiceAccount()) }
		built.templates = newPathTemplates(config.Templates, observers)
		built.filesWith = ownFiles
		return built, nil
	}
	// Any revision may read the accounts, and not only the text.
	staged := newRecordFollower(client.CoreV1().ConfigMaps(namespace), staging.ConfigMapName(config.Configuration), observers.Log,
		func(served *staging.Served) { lookup.Accounts.Follow(served.ReadsServiceAccount()) })
	staged.composer.NoController = !config.Controller
	observers.Read = staged.Read
	configMaps := newConfigMapTemplates(client, config, namespace, built.events, observers)
	built.templates = stagedSource{configMaps, staged}
	built.filesWith = configMaps.FilesWith
	built.mayWrite = templateWriters{client, namespace, config.releaseConfigMap()}.include
	built.watches["configmaps"] = configMaps.mirror
	built.caches = append(built.caches, namedFollower{staged, "record"})
	if config.Controller {
		built.revisions = staged
	}
	return built, nil
}

// ownFiles is for a server that knows of no other ConfigMaps.
func ownFiles(configMap *corev1.ConfigMap) []templates.File { return source.InConfigMaps(configMap) }

// FindCluster returns the way to the API server, and the namespace: the one
// that is given, or else the pod's or the kubeconfig's.
func FindCluster(kubeconfig, namespace, version string) (*rest.Config, string, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, new(clientcmd.ConfigOverrides))
	cluster, err := loader.ClientConfig()
	if err != nil {
		return nil, "", err
	}
	// A client-side rate limit would hold up the pods that wait for a namespace.
	cluster.QPS = -1
	cluster.UserAgent = "injector/" + version
	if namespace != "" {
		return cluster, namespace, nil
	}
	namespace, _, err = loader.Namespace()
	return cluster, namespace, err
}

func clusterCertificate(config Config, registration certs.Registration, log *slog.Logger) (certificateSource, error) {
	if config.CertDir != "" {
		return certs.NewFolder(config.CertDir, &registration)
	}
	return &certs.Managed{
		Registration: registration, Secret: config.CASecret, RotateAnnotation: config.Prefix + "/rotate",
		Lifetime: config.CALifetime, Overlap: config.CAOverlap, Log: log,
	}, nil
}

func exportExpiry(metrics prometheus.Registerer, certificate certificateSource) {
	promauto.With(metrics).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "injector_certificate_expiry_timestamp_seconds", Help: "When the served certificate expires; 0 while there is none.",
	}, func() float64 {
		served, err := certificate.GetCertificate(nil)
		if err != nil {
			return 0
		}
		return float64(served.Leaf.NotAfter.Unix())
	})
}
