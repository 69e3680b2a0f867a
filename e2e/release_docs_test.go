package e2e

import (
	"fmt"
	"slices"
	"testing"

	"k8s.io/client-go/util/cert"
)

func TestReleaseFollowsTheInstallationPageAndTheRunbook(t *testing.T) {
	t.Parallel()
	o := newOperator(t, "docs/install.md", "docs/runbook.md", "docs/values.md")
	o.apps = "shop"

	o.follow(t, "Build the image", "-push='registry.example.com/platform/injector' image")
	o.follow(t, "Install", "kubectl -n injector rollout status deployment/injector")
	o.startReplicas(t, 2)
	o.reportPodsReady(t)
	o.next(t, "Switch a namespace on")
	o.awaitServing(t)
	o.follow(t, "Switch a namespace on", "example.com/shipper:3")

	o.follow(t, "Upgrade")
	o.awaitPod(t, "[shipper app] map[example.com/team:shop]")
	o.follow(t, "Roll back")
	o.awaitPod(t, "[shipper app] map[]")
	must(t, contains(o.kubectl(t, "-n", "injector", "get", "deployment/injector", "-o=jsonpath=generation {.metadata.generation}."), "generation 1."))

	o.followRunbook(t)
	o.followOwnSecret(t)
	o.followSecondInstallation(t)

	o.killReplicas()
	o.follow(t, "Uninstall")
	o.awaitPod(t, "[app] map[]")
	o.followKustomize(t)

	// What is left must be values, which have no command of their own.
	for heading, blocks := range o.unread {
		if slices.ContainsFunc(blocks, func(b codeBlock) bool { return b.language != "yaml" }) {
			t.Errorf("the commands under %q are not run", heading)
		}
		o.follow(t, heading)
	}
}

func (o *operator) followRunbook(t *testing.T) {
	o.killReplicas()
	o.awaitPod(t, "failed calling webhook")
	o.follow(t, "No replica is ready", "injector-")
	o.follow(t, "Emergency switch-off")
	o.awaitPod(t, "[app] map[]")
	o.follow(t, "Switching back on")
	o.startReplicas(t, 1)
	o.awaitPod(t, "[shipper app]")

	o.follow(t, "The certificate is not trusted", "BEGIN CERTIFICATE")
	eventually(t, "a rotation to start", func() error {
		return contains(o.kubectl(t, "-n", "injector", "describe", "secret/injector-ca"), "next.crt")
	})
	o.follow(t, "Reviews time out")
	o.kubectl(t, "-n", "injector", "scale", "deployment/injector", "--replicas=4")
	o.follow(t, "Helm reports a conflict")
	must(t, contains(o.kubectl(t, "-n", "injector", "get", "deployment/injector", "-o=jsonpath={.spec.replicas}"), "3"))

	o.follow(t, "Managed clouds")

	o.follow(t, "A watch is failing", "yes\nyes\nyes\n")
	o.follow(t, "The templates have vanished", "TEMPLATES", "injector-templates")
	o.follow(t, "A template does not load")
	o.follow(t, "A pod is not injected", "sidecar-injection=enabled")
	o.follow(t, "Pods are denied")
	o.awaitPod(t, "[app] map[]")
	o.kubectl(t, "label", "namespace", "shop", "sidecar-injection=enabled", "--overwrite")
}

func (o *operator) followOwnSecret(t *testing.T) {
	chain, key, err := cert.GenerateSelfSignedCertKey("injector.injector.svc", nil, nil)
	must(t, err)
	o.write(t, "tls.crt", string(chain))
	o.write(t, "tls.key", string(key))
	o.write(t, "ca.crt", string(chain))
	o.follow(t, "Your own Secret")
	o.killReplicas()
	o.startReplicas(t, 1, "--cert-dir="+o.dir) // in place of the kubelet's mount
	o.awaitServing(t)
}

func (o *operator) followSecondInstallation(t *testing.T) {
	second := &operator{release: o.newRelease(t, "mesh"), dir: o.dir, unread: o.unread}
	second.follow(t, "A second installation")
	second.startReplicas(t, 1)
	second.apps, second.prefix = o.newNamespace(t, map[string]string{"mesh-injection": "enabled"}), "mesh.example.com"
	second.awaitServing(t)
	second.awaitPod(t, "[shipper app]")
	second.killReplicas()
	o.awaitPod(t, "[shipper app]")
}

func (o *operator) followKustomize(t *testing.T) {
	o.unread["Without Helm"][0].text += fmt.Sprintf(`patches:
- target: {kind: Service}
  patch: |
    - {op: add, path: /spec/type, value: ExternalName}
    - {op: add, path: /spec/externalName, value: localhost}
- target: {kind: MutatingWebhookConfiguration}
  patch: |
    - {op: add, path: /webhooks/0/clientConfig/service/port, value: %[1]d}
    - {op: add, path: /webhooks/1/clientConfig/service/port, value: %[1]d}
- target: {kind: ValidatingWebhookConfiguration}
  patch: |
    - {op: add, path: /webhooks/0/clientConfig/service/port, value: %[1]d}
`, o.Port)
	o.follow(t, "Without Helm")
	o.startReplicas(t, 1)
	o.awaitPod(t, "[app] map[example.com/team:shop]")
}
