package registry

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/injector/injector/internal/message"
)

const (
	// A manifest takes far more memory once it is parsed, and a configuration far less.
	maxManifest = 256 << 10
	maxAnswer   = 1 << 20

	maxRedirects = 5
)

// A fence is the transport of one look-up. Every request passes it, also those
// that a registry asks for by a redirect or by naming a server for its tokens.
type fence struct {
	next    http.RoundTripper
	from    Registry
	options *Options
}

// RoundTrip refuses a request to a host that is not listed, and cuts off an answer that is too large.
func (f fence) RoundTrip(req *http.Request) (*http.Response, error) {
	if f.from.Endpoint == "http://"+req.URL.Host && req.URL.Scheme != "http" {
		req = req.Clone(req.Context()) // The library tries HTTPS first.
		req.URL.Scheme = "http"
	}
	first, redirects := origin(req)
	if redirects > maxRedirects {
		return nil, failure("its registry redirects without end")
	}
	if err := f.check(req.URL); err != nil {
		return nil, err
	}
	answer, err := f.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	limit := int64(maxAnswer)
	if path.Base(path.Dir(first.URL.Path)) == "manifests" {
		limit = maxManifest
	}
	answer.Body = http.MaxBytesReader(nil, answer.Body, limit)
	return answer, nil
}

// origin returns the request that was redirected to this one, and in how many steps.
func origin(req *http.Request) (first *http.Request, redirects int) {
	for first = req; first.Response != nil; first = first.Response.Request {
		redirects++
	}
	return first, redirects
}

func (f fence) check(to *url.URL) error {
	host := strings.ToLower(to.Host)
	if to.Scheme == "https" {
		host = strings.TrimSuffix(host, ":443")
	}
	if !f.options.AnyHost && !f.isListed(host) {
		return failure(fmt.Sprintf("its registry sends us on to %q, which is not listed under that registry's via", message.Clip(host, 100)))
	}
	// The library falls back to HTTP for any private address, and would send the login in the clear.
	mayBePlain := strings.HasPrefix(f.from.Endpoint, "http://") || (f.from.Endpoint == "" && isLoopback(to.Hostname()))
	if to.Scheme != "https" && !mayBePlain {
		return fmt.Errorf("%s is not asked over plain HTTP without an http:// endpoint", host)
	}
	return nil
}

func (f fence) isListed(host string) bool {
	isAddress := func(r Registry) bool { return strings.TrimSuffix(r.address(), ":443") == host }
	matches := func(glob string) bool {
		matched, _ := path.Match(glob, host) // Parse has checked it.
		return matched
	}
	return slices.ContainsFunc(f.options.Registries, isAddress) || slices.ContainsFunc(f.from.Via, matches)
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// address returns the host that is asked for the registry's images.
func (r Registry) address() string {
	_, endpoint, _ := strings.Cut(r.Endpoint, "://")
	address := cmp.Or(endpoint, r.Host)
	if address == "docker.io" {
		return "index.docker.io" // docker.io itself is no registry.
	}
	return address
}
