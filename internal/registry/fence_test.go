package registry

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func TestAnUnlistedHostIsNotAsked(t *testing.T) {
	r, other := newRig(t), newRig(t)
	host := strings.TrimPrefix(other.server.URL, "http://")
	r.says(t, host+"/shop/web:1", host+" is not listed in imageConfig.registries")
	r.says(t, "example.com/shop/../web:1", "that is not the name of an image")
	if got := r.requests.Load() + other.requests.Load(); got != 0 {
		t.Errorf("%d requests, want none", got)
	}
	r.options.AnyHost = true
	r.says(t, host+"/shop/other:1", "its registry does not have it")
}

func TestARegistryCanSendUsOnlyToListedHosts(t *testing.T) {
	for name, sendOn := range map[string]func(w http.ResponseWriter, req *http.Request, to string) bool{
		"redirect": func(w http.ResponseWriter, req *http.Request, to string) bool {
			isBlob := strings.Contains(req.URL.Path, "/blobs/")
			if isBlob {
				http.Redirect(w, req, to+req.URL.Path, http.StatusTemporaryRedirect)
			}
			return isBlob
		},
		"token": func(w http.ResponseWriter, req *http.Request, to string) bool {
			lacksToken := req.Header.Get("Authorization") != "Bearer granted"
			if lacksToken {
				w.Header().Set("WWW-Authenticate", `Bearer realm="`+to+`/token"`)
				w.WriteHeader(http.StatusUnauthorized)
			}
			return lacksToken
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, other := newRig(t), newRig(t)
			// By name, since the library itself refuses a token server at a private address.
			host := strings.Replace(other.server.URL, "http://127.0.0.1", "localhost", 1)
			r.serve(func(w http.ResponseWriter, req *http.Request) {
				if !sendOn(w, req, "http://"+host) {
					r.store.ServeHTTP(w, req)
				}
			})
			other.serve(func(w http.ResponseWriter, req *http.Request) {
				if req.URL.Path == "/token" {
					_, _ = w.Write([]byte(`{"token":"granted"}`))
					return
				}
				other.store.ServeHTTP(w, req)
			})
			r.says(t, webImage, `its registry sends us on to "`+host+`", which is not listed under that registry's via`)
			if got := other.requests.Load(); got != 0 {
				t.Errorf("the other host got %d requests", got)
			}
			r.options.Registries[0].Via = []string{"localhost:*"}
			r.pass(failureLifetime)
			r.says(t, webImage, "-Xmx1g")
		})
	}
}

func TestPlainHTTPNeedsAnEndpointThatSaysSo(t *testing.T) {
	for _, c := range []struct {
		from    Registry
		to      string
		allowed bool
	}{
		{Registry{Host: "example.com"}, "https://example.com:443/v2/", true},
		{Registry{Host: "example.com"}, "http://example.com/v2/", false},
		{Registry{Host: "example.com"}, "https://example.com:8443/v2/", false},
		{Registry{Host: "example.com", Endpoint: "http://example.org"}, "http://example.org/v2/", true},
		{Registry{Host: "example.com", Endpoint: "https://example.org"}, "https://example.com/v2/", false},
		{Registry{Host: "localhost:5000"}, "http://localhost:5000/v2/", true},
	} {
		to, err := url.Parse(c.to)
		must(t, err)
		err = fence{from: c.from, options: &Options{Registries: []Registry{c.from}}}.check(to)
		if (err == nil) != c.allowed {
			t.Errorf("%+v to %s: %v", c.from, c.to, err)
		}
	}
}
