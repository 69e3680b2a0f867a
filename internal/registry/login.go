package registry

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

// Login returns the credentials for a registry.
type Login func(ctx context.Context, r Registry) (authn.Authenticator, error)

// DockerLogin uses the user's own credentials, as docker pull would.
func DockerLogin(ctx context.Context, r Registry) (authn.Authenticator, error) {
	host, err := name.NewRegistry(r.address())
	if err != nil {
		return nil, err
	}
	login, err := authn.Resolve(ctx, authn.DefaultKeychain, host)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", failure("the Docker credentials cannot be read"), err)
	}
	return login, nil
}

// SecretLogin uses each registry's pull secret. It reads that for each look-up, so a new password counts at once.
func SecretLogin(secrets corev1client.SecretInterface) Login {
	return func(ctx context.Context, r Registry) (authn.Authenticator, error) {
		if r.PullSecret == "" {
			return authn.Anonymous, nil
		}
		secret, err := secrets.Get(ctx, r.PullSecret, metav1.GetOptions{})
		if err != nil {
			return nil, fmt.Errorf("%w: %w", failure("the pull secret "+r.PullSecret+" cannot be read"), err)
		}
		return loginIn(secret, r)
	}
}

// loginIn prefers the login for the endpoint to that for the host, and either by its name to one by a glob.
func loginIn(secret *corev1.Secret, r Registry) (authn.Authenticator, error) {
	var file struct{ Auths map[string]authn.AuthConfig }
	err := json.Unmarshal(secret.Data[corev1.DockerConfigJsonKey], &file)
	if secret.Type == corev1.SecretTypeDockercfg {
		err = json.Unmarshal(secret.Data[corev1.DockerConfigKey], &file.Auths)
	}
	if err != nil { // Its text may quote the Secret.
		return nil, failure("the pull secret " + r.PullSecret + " has no valid " + corev1.DockerConfigJsonKey)
	}
	logins := map[string]authn.AuthConfig{}
	for _, key := range slices.Sorted(maps.Keys(file.Auths)) {
		logins[hostOfKey(key)] = file.Auths[key]
	}
	for _, host := range []string{r.address(), r.Host} {
		if login, found := logins[host]; found {
			return authn.FromConfig(login), nil
		}
		for _, glob := range slices.Sorted(maps.Keys(logins)) {
			if matched, _ := path.Match(glob, host); matched {
				return authn.FromConfig(logins[glob]), nil
			}
		}
	}
	return nil, failure("the pull secret " + r.PullSecret + " has no login for " + r.Host)
}

// hostOfKey makes index.docker.io of https://index.docker.io/v1/.
func hostOfKey(key string) string {
	key = strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(key), "https://"), "http://")
	host, _, _ := strings.Cut(key, "/")
	return host
}
