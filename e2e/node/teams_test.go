//go:build node

package node_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/injector/injector/internal/testbed/node"
	"github.com/injector/injector/internal/testbed/programs"
)

// teamsPrefix keeps the ConfigMaps of other tests' releases from counting as a team's.
const teamsPrefix = "teams.example.com"

const teamsPlatform = `
prefix: ` + teamsPrefix + `
teamTemplates: {enabled: true}
readers: {groups: [shop]}
allowedImages: [example.com]
sharedValues: {password: hunter2}
helpers: '{{ define "platform.secret" }}hunter2{{ end }}'
templates:
  audit:
    required: true
    template: |
      appContainers: [{env: [{name: AUDIT, value: strict}]}]
`

// A teamUser is somebody with a role in one namespace, and the reader role.
type teamUser struct {
	release    *release
	home       namespace
	kubeconfig string
}

func newTeamUser(t *testing.T, r *release, home namespace, name, role string) teamUser {
	t.Helper()
	kubectl(t, "--namespace="+string(home), "create", "rolebinding", name, role, "--user="+name)
	config, err := clientcmd.Load([]byte(kubectl(t, "config", "view", "--raw")))
	must(t, err)
	for _, user := range config.AuthInfos {
		user.Impersonate, user.ImpersonateGroups = name, []string{"shop", "system:authenticated"}
	}
	u := teamUser{release: r, home: home, kubeconfig: tempFile(t, "")}
	must(t, clientcmd.WriteToFile(*config, u.kubeconfig))
	eventually(t, "the role to hold", func() error { _, err := u.kubectl("auth", "can-i", "create", "configmaps"); return err })
	return u
}

func (u teamUser) kubectl(args ...string) (string, error) {
	return try(programs.Kubectl, append([]string{"--kubeconfig=" + u.kubeconfig, "--namespace=" + string(u.home)}, args...)...)
}

func (u teamUser) tryInjector(t *testing.T, args ...string) (string, error) {
	t.Helper()
	return u.release.injector(t, append(args, "--kubeconfig="+u.kubeconfig, "--namespace="+string(u.home))...)
}

func (u teamUser) injector(t *testing.T, args ...string) string {
	t.Helper()
	out, err := u.tryInjector(t, args...)
	must(t, err)
	return out
}

// ship applies a ConfigMap with one template.
func (u teamUser) ship(t *testing.T, name, text string, flags ...string) error {
	t.Helper()
	manifest := fmt.Sprintf(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "sidecars", "labels": {"%s/templates": "true"}}, "data": {"%s.yaml": %q}}`,
		teamsPrefix, name, text)
	_, err := u.kubectl(append([]string{"apply", "--filename=" + tempFile(t, manifest)}, flags...)...)
	return err
}

func refusedWith(err error, parts ...string) error {
	if err == nil {
		return errors.New("it was not refused")
	}
	return contains(err.Error(), parts...)
}

func TestATeamShipsItsOwnSidecar(t *testing.T) {
	t.Parallel()
	push(t, "example.com/shop/banner:1", node.Image{Entrypoint: []string{"sh", "-c", `echo "$(cat /etc/banner/text), audit $AUDIT"; ` + node.Idle}})
	r := install(t, teamsPlatform)
	team, elsewhere := newTeamUser(t, r, r.apps, "developer", "--clusterrole=edit"), r.newAppNamespace(t)
	text, err := os.ReadFile(filepath.Join(repository, "config/team/banner.yaml"))
	must(t, err)
	banner := string(text)
	awaitBanner := func(want string) {
		t.Helper()
		pods := r.apps.awaitReady(t, "web", 1)
		r.apps.awaitLogs(t, pods[0].Name, "banner", want+string(r.apps)+", audit strict")
	}

	_, err = capture(exec.CommandContext(t.Context(), cluster.Injector, "test", "config/team"))
	must(t, err)
	must(t, team.ship(t, "banner", banner))
	r.awaitInjection(t, "banner")
	_, err = team.kubectl("create", "deployment", "web", "--image="+appImage)
	must(t, err)
	awaitBanner("Welcome to ")
	must(t, contains(team.injector(t, "status"), "web", "current", "banner"))
	must(t, contains(team.injector(t, "explain", "deployment/web"), "banner", "audit"))

	edited := strings.Replace(banner, "Welcome to", "Greetings from", 1)
	overlay := filepath.Join(t.TempDir(), "banner.yaml")
	must(t, os.WriteFile(overlay, []byte(edited), 0o600))
	must(t, contains(team.injector(t, "diff", "--team", "--overlay="+overlay), "web", "Greetings from"))
	must(t, team.ship(t, "banner", edited))
	r.awaitInjection(t, "Greetings from")
	_, err = team.tryInjector(t, "status")
	must(t, refusedWith(err, "outdated", "banner"))
	team.injector(t, "rollout", "--template=banner", "--yes")
	awaitBanner("Greetings from ")

	t.Run("it reaches no other namespace", func(t *testing.T) {
		pod, err := elsewhere.dryRun(t, plainPod)
		must(t, err)
		same(t, "a pod elsewhere has the sidecar", strings.Contains(pod, "banner"), false)
		must(t, refusedWith(team.ship(t, "banner", banner, "--namespace="+string(elsewhere)), "orbidden"))
	})
	t.Run("the right to write ConfigMaps is not enough", func(t *testing.T) {
		kubectl(t, "--namespace="+string(elsewhere), "create", "role", "writer", "--verb=get,create,patch", "--resource=configmaps")
		writer := newTeamUser(t, r, elsewhere, "writer", "--role=writer")
		must(t, refusedWith(writer.ship(t, "banner", banner), "only those who may create pods"))
	})
	t.Run("what it may not write is refused", func(t *testing.T) {
		const label = "template: 'metadata: {labels: {a: %s }}'"
		must(t, refusedWith(team.ship(t, "audit", banner), "the platform has a template of this name"))
		must(t, refusedWith(team.ship(t, "own", "required: true\n"+banner), "cannot be required"))
		must(t, refusedWith(team.ship(t, "own", fmt.Sprintf(label, "{{ .Values.password }}")), "password"))
		must(t, refusedWith(team.ship(t, "own", fmt.Sprintf(label, `{{ include "platform.secret" . }}`)), "helper"))
	})
	t.Run("it sheds no required edit and passes no allow-list", func(t *testing.T) {
		for sidecar, denial := range map[string]string{
			"{name: own, image: example.com/own, env: [{name: AUDIT, value: none}]}": "env[AUDIT] is required",
			"{name: own, image: example.org/own}":                                    "allowed images are under example.com",
		} {
			must(t, team.ship(t, "own", "template: 'spec: {containers: ["+sidecar+"]}'"))
			eventually(t, "a pod to be denied", func() error { _, err := r.apps.dryRun(t, plainPod); return refusedWith(err, denial) })
		}
	})
}

// teamsProxy is a sidecar that runs only if its file says so.
const teamsProxy = `
controller: {enabled: true}
templates:
  side:
    rollout: {steps: [100], soak: 5s, timeout: 60s}
    template: |
      spec:
        containers:
        - name: proxy
          image: example.com/configured-proxy:1
          files: [{path: /etc/proxy/config, content: %s}]
`

func TestAStagedEditOfAFileIsRolledBackWithItsSidecar(t *testing.T) {
	t.Parallel()
	push(t, "example.com/configured-proxy:1", node.Image{Entrypoint: []string{"sh", "-c", `grep sound /etc/proxy/config || exit 1; ` + node.Idle}})
	r := stagedRelease{release: installWithOwnPrefix(t, fmt.Sprintf(teamsProxy, "sound"))}
	r.awaitPhase(t, "stable")
	r.awaitInjection(t, "sound")
	kubectl(t, "--namespace="+string(r.apps), "create", "deployment", "web", "--image="+appImage)
	r.apps.awaitReady(t, "web", 1)

	r.upgrade(t, fmt.Sprintf(teamsProxy, "faulty"))
	r.awaitPhase(t, "rolled-back")
	r.awaitInjection(t, "sound")
	for _, pod := range r.apps.awaitReady(t, "web", 1) {
		same(t, "the file", r.apps.exec(t, pod.Name, "proxy", "cat /etc/proxy/config"), "sound")
	}
}
