//go:build node

package node_test

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"testing"
	"time"

	"github.com/injector/injector/internal/testbed/node"
)

func TestRecipeOAuth2Proxy(t *testing.T) {
	t.Parallel()
	push(t, "example.com/oauth2-proxy:1", node.Image{
		Entrypoint: []string{"/oauth2-proxy"},
		Copies:     rootOf(t, webPackages, copyOf(t, securityPackages, "bin/oauth2-proxy", "/oauth2-proxy")),
	})
	push(t, "example.com/private:1", node.Image{Files: map[string]string{"/www/report": "the private report", "/www/healthz": "ok"}})
	// There is no ingress with TLS in front of the pod, so its cookie must do without.
	r := install(t, `recipes: {oauth2-proxy: {values: {image: "example.com/oauth2-proxy:1", extraArgs: [--cookie-secure=false]}}}`)
	r.apps.create(t, `{apiVersion: v1, kind: Secret, metadata: {name: oauth2-proxy},
		stringData: {client-id: shop, client-secret: its-secret, cookie-secret: "sixteen letters."}}`)
	issuer := startIssuer(t)

	// The application listens on loopback alone, so the pod is ready only if its probe gets through the proxy.
	pod := r.apps.start(t, `
apiVersion: v1
kind: Pod
metadata:
  name: private
  annotations:
    sidecar.injector/templates: oauth2-proxy
    sidecar.injector/oauth2-proxy.issuer: `+issuer+`
    sidecar.injector/oauth2-proxy.emailDomains: example.com
    sidecar.injector/oauth2-proxy.probePaths: /healthz
spec:
  containers:
  - name: app
    image: example.com/private:1
    command: [httpd, -f, -p, "127.0.0.1:8080", -h, /www]
    ports: [{containerPort: 8080}]
    readinessProbe: {httpGet: {path: /healthz, port: 4180}, periodSeconds: 1}
`)
	site := "http://" + pod.Status.PodIP + ":4180"
	status, _ := get(t, http.DefaultClient, site+"/report")
	same(t, "the status without a login", status, http.StatusForbidden)

	status, page := get(t, browserOf(t, issuer, "ada@example.com"), site+"/oauth2/start?rd=/report")
	same(t, "the status after a login", status, http.StatusOK)
	same(t, "the page after a login", page, "the private report")

	status, _ = get(t, browserOf(t, issuer, "eve@example.org"), site+"/oauth2/start?rd=/report")
	same(t, "the status for another domain", status, http.StatusForbidden)
}

// startIssuer starts an OpenID Connect provider, and returns its URL. It logs in whoever the cookie "user" names.
func startIssuer(t *testing.T) string {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	encode := base64.RawURLEncoding.EncodeToString
	mux := http.NewServeMux()
	server := newServer(t, mux)
	mux.HandleFunc("/.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"issuer": "%s", "authorization_endpoint": "%[1]s/login", "token_endpoint": "%[1]s/token", "jwks_uri": "%[1]s/keys"}`, server.URL)
	})
	mux.HandleFunc("/keys", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"keys": [{"kty": "RSA", "alg": "RS256", "e": "AQAB", "n": %q}]}`, encode(key.N.Bytes()))
	})
	mux.HandleFunc("/login", func(w http.ResponseWriter, r *http.Request) {
		user, err := r.Cookie("user")
		if err != nil || r.FormValue("code_challenge_method") != "S256" {
			http.Error(w, "no user, or no PKCE", http.StatusBadRequest)
			return
		}
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+url.Values{"code": {user.Value}, "state": {r.FormValue("state")}}.Encode(), http.StatusFound)
	})
	mux.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		claims := fmt.Appendf(nil, `{"iss": %q, "aud": "shop", "sub": %q, "email": %[2]q, "exp": %d}`, server.URL, r.FormValue("code"), time.Now().Add(time.Hour).Unix())
		signed := encode([]byte(`{"alg": "RS256"}`)) + "." + encode(claims)
		digest := sha256.Sum256([]byte(signed))
		signature, err := rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest[:])
		if err != nil || r.FormValue("client_secret") != "its-secret" {
			http.Error(w, "not the client's secret", http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token": "unused", "token_type": "Bearer", "expires_in": 3600, "id_token": "%s.%s"}`, signed, encode(signature))
	})
	server.Start()
	return server.URL
}

// browserOf returns a client that the issuer knows as a user.
func browserOf(t *testing.T, issuer, email string) *http.Client {
	t.Helper()
	jar, err := cookiejar.New(nil)
	must(t, err)
	address, err := url.Parse(issuer)
	must(t, err)
	jar.SetCookies(address, []*http.Cookie{{Name: "user", Value: email}})
	return &http.Client{Jar: jar}
}

// get returns a page, once its server takes connections.
func get(t *testing.T, browser *http.Client, address string) (status int, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	must(t, err)
	eventually(t, address, func() error {
		response, err := browser.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		status, body = response.StatusCode, string(text)
		return err
	})
	return status, body
}
