package e2e

import (
	"io"
	"net"
	"slices"
	"sync"
	"testing"
)

// serviceProxy does what kube-proxy does for a Service: it gives each new
// connection to the next endpoint, never tries a second one, and leaves open
// connections alone when their endpoint is removed.
type serviceProxy struct {
	mu        sync.Mutex
	endpoints []string
	turn      int
}

func startServiceProxy(t *testing.T, addr string) *serviceProxy {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", addr)
	must(t, err)
	t.Cleanup(func() { must(t, listener.Close()) })
	p := &serviceProxy{}
	go func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			go p.forward(t, caller)
		}
	}()
	return p
}

func (p *serviceProxy) forward(t *testing.T, caller net.Conn) {
	defer caller.Close()
	endpoint, found := p.next()
	if !found {
		return
	}
	replica, err := new(net.Dialer).DialContext(t.Context(), "tcp", endpoint)
	if err != nil {
		return
	}
	defer replica.Close()
	// However either side ends, the other learns of it by the close.
	ended := make(chan struct{}, 2)
	go func() { _, _ = io.Copy(replica, caller); ended <- struct{}{} }()
	go func() { _, _ = io.Copy(caller, replica); ended <- struct{}{} }()
	<-ended
}

func (p *serviceProxy) next() (endpoint string, found bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.endpoints) == 0 {
		return "", false
	}
	p.turn++
	return p.endpoints[p.turn%len(p.endpoints)], true
}

func (p *serviceProxy) add(endpoint string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.endpoints = append(p.endpoints, endpoint)
}

func (p *serviceProxy) remove(endpoint string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.endpoints = slices.DeleteFunc(p.endpoints, func(e string) bool { return e == endpoint })
}
