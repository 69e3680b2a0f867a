package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The template of the pages' examples, before and after its edit.
const (
	pageTemplate = `template: |
  spec:
    initContainers:
    - {name: shipper, image: "example.com/shipper:1", restartPolicy: Always, envFrom: [{secretRef: {name: shipper-token}}]}
`
	pageVariable = "  appContainers: [{env: [{name: LOG_FORMAT, value: json}]}]\n"
)

func TestTheFleetPages(t *testing.T) {
	t.Parallel()
	o := newOperator(t, "docs/fleet.md")
	// A text block is a command with its output.
	shown := map[string]string{}
	for _, block := range append(codeBlocks(t, "fleet.md", "text"), codeBlocks(t, "explain.md", "text")...) {
		command, printed, _ := strings.Cut(strings.TrimPrefix(block, "$ "), "\n")
		shown[command] = printed
	}
	show := func(command string) {
		t.Helper()
		if shown[command] == "" {
			t.Fatalf("no page shows %s", command)
		}
		o.typeCommand(t, fmt.Sprintf("cd %q && %s", o.dir, command), shown[command])
		delete(shown, command)
	}
	install := func(template, image string) {
		t.Helper()
		must(t, o.upgrade(t, patientWebhooks, templateFlag(t, "logs", strings.Replace(template, "shipper:1", image, 1))))
		eventually(t, image, func() error {
			return contains(o.shell(t, "kubectl -n shop run probe --image=a --dry-run=server -o yaml || true"), image)
		})
	}

	o.apps = "shop"
	o.createNamespace(t, metav1.ObjectMeta{Name: o.apps, Labels: map[string]string{o.label: "enabled"}})
	o.playKubelet(t, o.apps, func(pod *corev1.Pod) bool { return !strings.Contains(outline(pod), "typo") })
	o.create(t, o.apps, workload("Job", "import", "", ""))
	o.awaitPods(t, o.apps, nil, 1)
	must(t, o.upgrade(t, patientWebhooks))
	o.startReplicas(t, 1)
	install(pageTemplate, "shipper:1")
	o.createReady(t, workload("Deployment", "web", "replicas: 2, strategy: {type: Recreate},", ""), workload("StatefulSet", "db", "replicas: 2,", ""))

	edited := strings.Replace(pageTemplate, "shipper:1", "shipper:2", 1) + pageVariable
	o.write(t, "logs.yaml", edited)
	show("injector diff -n shop --overlay logs.yaml")
	const title = "The fleet: status, diff, rollout, doctor"
	o.write(t, "values.yaml", fmt.Sprintf("templates: {logs: %q}", edited))
	must(t, contains(o.next(t, title), "3 changed, 0 denied"))
	show("injector status -n shop")
	show("injector status -n shop --image '*/shipper:1'")
	o.follow(t, "Before an upgrade", "3 changed, 0 denied")
	show("injector status -n shop -l app=web -o wide")
	show("injector explain -n shop pod/db-0")
	show("injector rollout -n shop --dry-run")
	o.follow(t, title, "deployment/web: done", "statefulset/db: done", "warning: the Secret shipper-token is absent")

	o.follow(t, "What it leaves alone", "annotated")
	install(pageTemplate+pageVariable, "shipper:typo")
	o.expect(t, 1, "rollout --yes --timeout=2s", "forbids a restart", "statefulset/db: stopped")
	eventually(t, "the broken pod", func() error { return contains(o.kubectl(t, "-n", o.apps, "get", "pods", "-o=yaml"), "shipper:typo") })
	install(edited, "shipper:2")
	show("injector status -n shop -l app=db")

	o.follow(t, "doctor", "dry-run: a pod in shop")
	o.next(t, "Which cluster and installation")
	same(t, "examples that were not run", slices.Collect(maps.Keys(shown)), []string(nil))
	for heading, blocks := range o.unread {
		if slices.ContainsFunc(blocks, func(b codeBlock) bool { return b.language != "text" }) {
			t.Errorf("a block under %q was not run", heading)
		}
	}
}
