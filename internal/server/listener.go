package server

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/net/netutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/injector/injector/internal/webhook"
)

// A connection takes about 50 KB even while its review waits unread, so their
// number is bounded as well: the rest wait in the kernel's backlog. Near the
// bound each answer closes its connection, so idle ones cannot keep others out.
const (
	maxConnections = 1024
	maxKeptAlive   = 768
	maxHeaderBytes = 16 << 10
)

// newAdmissionServer listens for reviews. controller-runtime's webhook server
// has no place for these bounds.
func newAdmissionServer(address string, handler *webhook.Handler, certificate certificateSource) (*manager.Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	routes := http.NewServeMux()
	handler.Register(routes)

	var open atomic.Int64
	server := &http.Server{
		MaxHeaderBytes: maxHeaderBytes, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 90 * time.Second,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if open.Load() > maxKeptAlive {
				w.Header().Set("Connection", "close")
			}
			routes.ServeHTTP(w, r)
		}),
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				open.Add(1)
			case http.StateClosed:
				open.Add(-1)
			default:
			}
		},
	}
	secure := tls.NewListener(netutil.LimitListener(listener, maxConnections), &tls.Config{
		GetCertificate: certificate.GetCertificate,
		MinVersion:     tls.VersionTLS12,
		// HTTP/2 would tie an API server to one replica, through one connection.
		NextProtos: []string{"http/1.1"},
	})
	return &manager.Server{Name: "listen", Server: server, Listener: secure}, nil
}
