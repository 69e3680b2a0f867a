package e2e

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// javaRegistry has shop/web:1 with -Xmx1g. It asks for a login once needsLogin is set, and never answers for shop/slow.
func javaRegistry(t *testing.T) (url string, needsLogin *atomic.Bool) {
	t.Helper()
	store, ended := registry.New(registry.Logger(log.New(io.Discard, "", 0))), t.Context().Done()
	needsLogin = new(atomic.Bool)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		switch _, password, _ := req.BasicAuth(); {
		case strings.Contains(req.URL.Path, "/slow/"):
			<-ended
		case needsLogin.Load() && password != "right":
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
		default:
			store.ServeHTTP(w, req)
		}
	}))
	t.Cleanup(server.Close)
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Config: v1.Config{Env: []string{"OPTS=-Xmx1g"}, Entrypoint: []string{"java"}}})
	must(t, err)
	tag, err := name.NewTag(strings.TrimPrefix(server.URL, "http://") + "/shop/web:1")
	must(t, err)
	must(t, remote.Write(tag, image))
	return server.URL, needsLogin
}

func TestImagesAreReadByTheServerAndOnRequestByTheCommands(t *testing.T) {
	t.Parallel()
	endpoint, needsLogin := javaRegistry(t)
	const edit = "template: 'appContainers: [{env: [{name: OPTS, value: -agent, mode: append}]}]'"
	r := sharedCluster(t).installRelease(t, templateFlag(t, "agent", edit),
		`--set-json=imageConfig.registries=[{"host": "example.org", "endpoint": "`+endpoint+`", "pullSecret": "reader"}]`)
	r.kubectl(t, "-n", r.Namespace, "create", "secret", "docker-registry", "reader", "--docker-server=example.org", "--docker-username=u", "--docker-password=right")
	optionsOf := func(image string) string {
		return r.kubectl(t, "-n", r.apps, "run", "web", "--image="+image, "--dry-run=server", "--output=jsonpath={.spec.containers[0].env[0].value}")
	}
	needsLogin.Store(true)
	same(t, "with the image's value", optionsOf("example.org/shop/web:1"), "-Xmx1g -agent")
	same(t, "when the registry does not answer", optionsOf("example.org/shop/slow:1"), "-agent")
	needsLogin.Store(false)

	for name, image := range map[string]string{"listed": "example.org/shop/web:1", "unlisted": "example.net/shop/web:1"} {
		r.create(t, r.apps, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: `+name+`}, spec: {selector: {matchLabels: {app: `+name+`}},
			template: {metadata: {labels: {app: `+name+`}}, spec: {containers: [{name: app, image: "`+image+`"}]}}}}`)
	}
	r.awaitPods(t, r.apps, nil, 2)
	const guess = "containers[app].env[OPTS]: it hides the image's value, if it has one: example.net is not listed"
	r.expect(t, 0, "doctor", "unlisted: "+guess)
	r.expect(t, 0, "explain deployment/unlisted", "example.net is not listed")
	r.expect(t, 0, "explain deployment/listed", "it starts from what the image has")

	wrap := " -l app=listed --overlay " + tempFile(t, "wrap.yaml", "template: 'appContainers: [{wrapCommand: [/env]}]'")
	r.expect(t, 0, "diff"+wrap, "<from-image>")
	r.expect(t, 0, "diff --read-images"+wrap, "java")
	r.expect(t, 1, "diff"+strings.Replace(wrap, "=listed", "=unlisted", 1), "does not know its image's entrypoint")

	must(t, r.upgrade(t, templateFlag(t, "agent", strings.Replace(edit, "-agent", "-other", 1))))
	r.awaitCommand(t, 1, "status -o json -l app=listed", "outdated", "-Xmx1g -other")
}
