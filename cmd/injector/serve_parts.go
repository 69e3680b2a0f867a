package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/record"

	"github.com/injector/injector/internal/app/source"
	"github.com/injector/injector/pkg/certs"
	"github.com/injector/injector/pkg/reload"
	"github.com/injector/injector/pkg/webhook"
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

// serverParts are what differs between a server with a cluster and one without.
type serverParts struct {
	config      *rest.Config
	namespace   string
	templates   templateSource
	namespaces  webhook.Namespaces
	certificate certificateSource
	events      record.EventRecorder
	close       func()
}

func (p *serverParts) followers() []namedFollower {
	all := []namedFollower{{p.templates, "templates"}, {p.certificate, "certificate"}}
	if namespaces, ok := p.namespaces.(follower); ok {
		all = append(all, namedFollower{namespaces, "namespaces"})
	}
	return all
}

func newServerParts(o *serveOptions, observers reload.Observers) (*serverParts, error) {
	var (
		parts *serverParts
		err   error
	)
	if o.noCluster {
		parts, err = partsWithoutCluster(o, observers)
	} else {
		parts, err = partsInCluster(o, observers)
	}
	if err == nil {
		exportExpiry(observers.Metrics, parts.certificate)
	}
	return parts, err
}

func partsWithoutCluster(o *serveOptions, observers reload.Observers) (_ *serverParts, err error) {
	path := reload.NewPath(o.templates, source.Read, observers)
	if err := path.Load(); err != nil && path.Ready() != nil {
		return nil, err
	}
	var namespaces webhook.FixedNamespaces
	if o.namespaceFile != "" {
		if namespaces, err = source.Namespaces(o.namespaceFile); err != nil {
			return nil, err
		}
	}
	// The manager insists on a configuration, but nothing here makes it connect.
	parts := &serverParts{config: new(rest.Config), namespace: o.namespace, templates: path, namespaces: namespaces, close: func() {}}
	if o.certDir != "" {
		parts.certificate, err = certs.NewFolder(o.certDir, nil)
	} else {
		observers.Log.Warn("serving a self-signed certificate; give --cert-dir for one that clients can verify")
		parts.certificate, err = certs.NewSelfSigned(o.caLifetime)
	}
	return parts, err
}

func partsInCluster(o *serveOptions, observers reload.Observers) (*serverParts, error) {
	config, namespace, err := serverConfig(o)
	if err != nil {
		return nil, fmt.Errorf("find the cluster: %w\nGive --kubeconfig, or --no-cluster with --templates", err)
	}
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	metadataClient, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	certificate, err := clusterCertificate(o, certs.Installation{
		Client: client, Namespace: namespace, Service: o.service, Configuration: o.configuration,
	}, observers.Log)
	if err != nil {
		return nil, err
	}
	broadcaster := record.NewBroadcaster()
	broadcaster.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: client.CoreV1().Events("")})
	parts := &serverParts{
		config: config, namespace: namespace, certificate: certificate,
		namespaces: webhook.NewClusterNamespaces(metadataClient),
		events:     broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "injector"}),
		close:      broadcaster.Shutdown,
	}
	if o.templates != "" {
		parts.templates = reload.NewPath(o.templates, source.Read, observers)
	} else {
		parts.templates = reload.NewConfigMaps(client, namespace, o.templatesLabel(), parts.events, observers)
	}
	return parts, nil
}

// serverConfig returns the way to the API server, and our namespace.
func serverConfig(o *serveOptions) (*rest.Config, string, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = o.kubeconfig
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, new(clientcmd.ConfigOverrides))
	config, err := loader.ClientConfig()
	if err != nil {
		return nil, "", err
	}
	// A client-side rate limit would hold up the pods that wait for a namespace.
	config.QPS = -1
	config.UserAgent = "injector/" + buildVersion()
	if o.namespace != "" {
		return config, o.namespace, nil
	}
	namespace, _, err := loader.Namespace()
	return config, namespace, err
}

func clusterCertificate(o *serveOptions, installation certs.Installation, log *slog.Logger) (certificateSource, error) {
	if o.certDir != "" {
		return certs.NewFolder(o.certDir, &installation)
	}
	return &certs.Managed{
		Installation: installation, Secret: o.caSecret, RotateAnnotation: o.policy.Injector.Prefix + "/rotate",
		Lifetime: o.caLifetime, Overlap: o.caOverlap, Log: log,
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
