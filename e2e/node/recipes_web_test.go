//go:build node

package node_test

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/client-go/util/cert"

	"github.com/injector/injector/internal/testbed/node"
)

const nginxConfig = `
daemon off;
pid /tmp/pid;
events {}
http {
	access_log off;
	client_body_temp_path /tmp; proxy_temp_path /tmp; fastcgi_temp_path /tmp; uwsgi_temp_path /tmp; scgi_temp_path /tmp;
	server { listen 127.0.0.1:8080; location /stub_status { stub_status; } }
}`

func TestRecipeNginxExporter(t *testing.T) {
	t.Parallel()
	push(t, "example.com/nginx:1", node.Image{
		Entrypoint: []string{"nginx", "-e", "stderr", "-c", "/nginx.conf"}, User: "101",
		Copies: rootOf(t, webPackages), Files: map[string]string{"/nginx.conf": nginxConfig},
	})
	// Debian 12's exporter ends if NGINX is not up yet, unless it is told to try again. From 1.0, as in the recipe, it does not.
	push(t, "example.com/nginx-exporter:1", node.Image{
		Entrypoint: []string{"prometheus-nginx-exporter"}, Env: []string{"NGINX_RETRIES=240", "NGINX_RETRY_INTERVAL=1s"}, Copies: rootOf(t, webPackages),
	})
	r := install(t, `recipes: {nginx-exporter: {values: {image: "example.com/nginx-exporter:1"}}}`)
	pod := r.apps.start(t, `{apiVersion: v1, kind: Pod, metadata: `+asking("nginx-exporter")+`, spec: {containers: [{name: web, image: "example.com/nginx:1"}]}}`)

	// The address is the one that Prometheus would make of the annotations.
	eventually(t, "NGINX's metrics", func() error {
		_, metrics := get(t, http.DefaultClient, "http://"+net.JoinHostPort(pod.Status.PodIP, pod.Annotations["prometheus.io/port"])+"/metrics")
		return contains(metrics, "\nnginx_up 1\n", "\nnginx_http_requests_total ")
	})
}

// intranet is a name that only the proxy can resolve, so an answer from it has come through the proxy.
const intranet = "intranet.example.com"

func TestRecipesCABundleAndHTTPProxy(t *testing.T) {
	t.Parallel()
	push(t, "example.com/tinyproxy:1", node.Image{
		Entrypoint: []string{"tinyproxy", "-d", "-c", "/proxy.conf"}, User: "101",
		Copies: rootOf(t, webPackages), Files: map[string]string{"/proxy.conf": "Port 3128\nTimeout 120\nLogLevel Connect\n"},
	})
	push(t, "example.com/curl:1", node.Image{Copies: rootOf(t, webPackages)})
	push(t, "example.com/python:1", pythonImage(t, nil))
	push(t, "example.com/nodejs:1", node.Image{Copies: rootOf(t, nodejsPackages)})
	server, bundle := startTLSServer(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "welcome") }))
	byName := strings.Replace(server.URL, node.IP, intranet, 1)

	outside := newNamespace(t, uniqueName("proxy"), nil)
	t.Cleanup(func() { outside.describeOnFailure(t) })
	proxy := outside.start(t, `{apiVersion: v1, kind: Pod, metadata: {name: proxy}, spec: {hostAliases: [{ip: `+node.IP+`, hostnames: [`+intranet+`]}],
		containers: [{name: proxy, image: "example.com/tinyproxy:1", readinessProbe: {tcpSocket: {port: 3128}, periodSeconds: 1}}]}}`)
	r := install(t, `recipes: {ca-bundle: true, http-proxy: {params: {url: {required: false, default: "http://`+proxy.Status.PodIP+`:3128"}}}}`)
	r.apps.createBundle(t, bundle)

	const curl = `curl --silent --show-error `
	clients := []struct{ name, image, env, script, want string }{
		{"curl", "curl", "", curl + byName, "welcome\n"},
		{"urllib", "python", "", `python -c "import urllib.request as r; print(r.urlopen('` + byName + `').read().decode(), end='')"`, "welcome\n"},
		{"requests", "python", "", `python -c "import requests; print(requests.get('` + byName + `').text, end='')"`, "welcome\n"},
		// Node.js reads no proxy variable by default.
		{"nodejs", "nodejs", "", `node -e "require('https').get('` + server.URL + `', r => r.pipe(process.stdout))"`, "welcome\n"},
		{"no-bundle", "curl", "", `env -u SSL_CERT_FILE -u CURL_CA_BUNDLE curl --silent ` + byName + ` || echo refused`, "refused\n"},
		// curl reads the lower-case spelling first, which the recipe adds. Its status 6 says that it looked the name up itself.
		{"own-exception", "curl", "{name: NO_PROXY, value: " + intranet + "}", `curl --silent ` + byName + `; echo $?`, "6\n"},
		{"own-node", "curl", "", curl + `-o /dev/null -w %{remote_ip} ` + server.URL, node.IP},
		{"api-server", "curl", "", curl + `--cacert /var/run/secrets/kubernetes.io/serviceaccount/ca.crt -o /dev/null -w %{remote_port} https://$KUBERNETES_SERVICE_HOST/livez`, "443"},
	}
	var containers []string
	for _, c := range clients {
		containers = append(containers, fmt.Sprintf(`{name: %s, image: "example.com/%s:1", env: [%s], command: [sh, -c, %q]}`, c.name, c.image, c.env, c.script))
	}
	r.apps.run(t, `{apiVersion: v1, kind: Pod, metadata: {name: clients}, spec: {restartPolicy: Never, containers: [`+strings.Join(containers, ",")+`]}}`)
	for _, c := range clients {
		same(t, c.name, r.apps.logs(t, "clients", c.name), c.want)
	}
}

// startTLSServer starts a server for the node's address and for intranet, and returns the certificates that trust it.
func startTLSServer(t *testing.T, handler http.Handler) (server *httptest.Server, bundle string) {
	t.Helper()
	chain, key, err := cert.GenerateSelfSignedCertKey(node.IP, nil, []string{intranet})
	must(t, err)
	pair, err := tls.X509KeyPair(chain, key)
	must(t, err)
	server = newServer(t, handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // One client is meant to refuse the certificate.
	server.StartTLS()
	return server, string(chain)
}

// createBundle creates the ConfigMap that the recipe ca-bundle mounts.
func (ns namespace) createBundle(t *testing.T, bundle string) {
	t.Helper()
	ns.create(t, fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: ca-bundle}, data: {ca-certificates.crt: %q}}`, bundle))
}

func TestRecipesTimezoneAndRestrictedDefaults(t *testing.T) {
	t.Parallel()
	push(t, "example.com/debian:1", node.Image{Copies: rootOf(t, webPackages)})
	r := install(t, `recipes: {timezone: true, restricted-defaults: true}`)
	kubectl(t, "label", "namespace", string(r.apps), "pod-security.kubernetes.io/enforce=restricted")
	printed := r.apps.run(t, `{apiVersion: v1, kind: Pod, metadata: {name: app,
		annotations: {sidecar.injector/timezone.zone: Asia/Tokyo, sidecar.injector/restricted-defaults.runAsUser: "1234"}},
		spec: {restartPolicy: Never, containers: [{name: app, image: "example.com/debian:1", command: [sh, -c, "date +%Z%z; cat /proc/self/status"]}]}}`)
	must(t, contains(printed, "JST+0900\n", "Uid:\t1234\t", "CapBnd:\t0000000000000000\n", "NoNewPrivs:\t1\n", "Seccomp:\t2\n"))
}
