package registry

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/injector/injector/internal/testbed/controlplane"
)

func (r *rig) needLogin() {
	r.serve(func(w http.ResponseWriter, req *http.Request) {
		if user, password, _ := req.BasicAuth(); user != "reader" || password != "right" {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		r.store.ServeHTTP(w, req)
	})
}

func dockerConfig(key, password string) string {
	return `{"auths":{"` + key + `":{"username":"reader","password":"` + password + `"}}}`
}

func TestAPullSecretIsReadForEachLookUp(t *testing.T) {
	secrets := kubernetes.NewForConfigOrDie(controlplane.ForTest(t, controlplane.Options{}).Config).CoreV1().Secrets("default")
	r := newRig(t)
	r.needLogin()
	r.options.Login, r.options.Registries[0].PullSecret = SecretLogin(secrets), "reader"
	r.says(t, webImage, "the pull secret reader cannot be read")

	secret, err := secrets.Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "reader"}}, metav1.CreateOptions{})
	must(t, err)
	for _, step := range []struct{ config, want string }{
		{"reader:right", "the pull secret reader has no valid .dockerconfigjson"},
		{dockerConfig("example.org", "right"), "the pull secret reader has no login for example.com"},
		{dockerConfig("*.com", "wrong"), "its registry refused the login"},
		{dockerConfig("https://example.com/v1/", "right"), "-Xmx1g"},
	} {
		secret.Data = map[string][]byte{corev1.DockerConfigJsonKey: []byte(step.config)}
		secret, err = secrets.Update(t.Context(), secret, metav1.UpdateOptions{})
		must(t, err)
		r.pass(failureLifetime)
		r.says(t, webImage, step.want)
	}
}

func TestTheCommandsUseDockersCredentials(t *testing.T) {
	r, folder := newRig(t), t.TempDir()
	t.Setenv("DOCKER_CONFIG", folder)
	config := dockerConfig(strings.TrimPrefix(r.server.URL, "http://"), "right")
	must(t, os.WriteFile(filepath.Join(folder, "config.json"), []byte(config), 0o600))
	r.needLogin()
	r.options.Login = DockerLogin
	r.says(t, webImage, "-Xmx1g")
}
