//go:build node

package node_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/injector/injector/internal/testbed/node"
)

// Each test here asks for one of these templates.
const programValues = `
recipes:
  graceful-shutdown: {apply: onRequest}
templates:
  modes:
    apply: onRequest
    template: |
      appContainers:
      - env:
        - {name: NEW, value: ours}
        - {name: KEEP, value: ours}
        - {name: REPLACE, value: ours, mode: replace}
        - {name: APPEND, value: -agent, mode: append}
        - {name: PREPEND, value: /ours, mode: prepend, separator: ":"}
        - {name: UNION, value: "b,c", mode: union}
        - {name: PAIRS, value: "team=platform,tier=web", mode: pairs}
        - {name: FROM_FIELD, value: -agent, mode: append}
        - {name: FROM_KEY, value: -agent, mode: append}
        - {name: REFERS, value: "$(KEEP) and $$(KEEP)"}
  native:
    apply: onRequest
    template: |
      spec:
        initContainers:
        - name: proxy
          image: example.com/app:1
          restartPolicy: Always
          command: [sh, -c, 'trap "echo proxy-stopped >>/order/log; cat /order/log; exit 0" TERM; sleep 2; echo proxy-started >/order/log; sleep 2147483647 & wait']
          startupProbe: {exec: {command: [test, -e, /order/log]}, periodSeconds: 1, timeoutSeconds: 10, failureThreshold: 120}
          volumeMounts: [{name: order, mountPath: /order}]
        volumes: [{name: order, emptyDir: {}}]
      appContainers:
      - include: [init]
        volumeMounts: [{name: order, mountPath: /order}]
  caller:
    apply: onRequest
    template: 'spec: {containers: [{name: caller, image: "example.com/app:1"}]}'
  wrapper:
    apply: onRequest
    template: |
      spec:
        initContainers:
        - {name: copy, image: "example.com/wrapper:1", command: [cp, /wrap, /tools/wrap], volumeMounts: [{name: tools, mountPath: /tools}]}
        volumes: [{name: tools, emptyDir: {}}]
      appContainers:
      - wrapCommand: [/tools/wrap, s3cret]
        volumeMounts: [{name: tools, mountPath: /tools}]
  mirror:
    apply: onRequest
    template: |
      appContainers:
      - include: [init]
        imageRewrite: [{from: docker.io, to: mirror.example.com/hub}]
`

func TestWhatAProgramSees(t *testing.T) {
	t.Parallel()
	apps := install(t, programValues).apps
	for name, test := range map[string]func(*testing.T, namespace){
		"each mode of a variable":             variableModes,
		"a native sidecar in a Job":           nativeSidecarInAJob,
		"the token of an added container":     tokenOfAnAddedContainer,
		"a wrapped command":                   wrappedCommand,
		"an image from the mirror":            imageFromTheMirror,
		"a sleep before the signal to finish": sleepBeforeStop,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, apps)
		})
	}
}

// asking is the metadata of a pod that asks for one template.
func asking(template string) string {
	return fmt.Sprintf(`{generateName: %s-, annotations: {sidecar.injector/templates: %[1]s}}`, template)
}

func variableModes(t *testing.T, apps namespace) {
	apps.create(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: options}, data: {java: -Xmx1g}}`)
	printed := apps.run(t, `{apiVersion: v1, kind: Pod, metadata: `+asking("modes")+`, spec: {restartPolicy: Never, containers: [{
		name: app, image: "`+appImage+`", command: [env], env: [
			{name: USES_NEW, value: "$(NEW) too"},
			{name: KEEP, value: own},
			{name: REPLACE, value: own},
			{name: APPEND, value: -Xmx1g},
			{name: PREPEND, value: /own},
			{name: UNION, value: "a,b"},
			{name: PAIRS, value: team=shop},
			{name: FROM_FIELD, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}},
			{name: FROM_KEY, valueFrom: {configMapKeyRef: {name: options, key: java}}}]}]}}`)
	seen := map[string]string{}
	for line := range strings.Lines(printed) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		seen[name] = value
	}
	for name, want := range map[string]string{
		"NEW":        "ours",
		"USES_NEW":   "ours too",
		"KEEP":       "own",
		"REPLACE":    "ours",
		"APPEND":     "-Xmx1g -agent",
		"PREPEND":    "/ours:/own",
		"UNION":      "a,b,c",
		"PAIRS":      "team=shop,tier=web",
		"FROM_FIELD": node.Name + " -agent",
		"FROM_KEY":   "-Xmx1g -agent",
		"REFERS":     "own and $(KEEP)",
	} {
		same(t, name, seen[name], want)
	}
}

func nativeSidecarInAJob(t *testing.T, apps namespace) {
	name := apps.create(t, `{apiVersion: batch/v1, kind: Job, metadata: {name: report}, spec: {backoffLimit: 0, template: {
		metadata: {annotations: {sidecar.injector/templates: native}}, spec: {restartPolicy: Never,
		initContainers: [{name: migrate, image: "`+appImage+`", command: [sh, -c, "echo migrate >>/order/log"]}],
		containers: [{name: app, image: "`+appImage+`", command: [sh, -c, "sleep 1; echo app >>/order/log"]}]}}}}`)
	eventually(t, "the Job to succeed", func() error {
		var job batchv1.Job
		must(t, api.Get(t.Context(), client.ObjectKey{Namespace: string(apps), Name: name}, &job))
		if job.Status.Succeeded == 0 {
			return fmt.Errorf("its status is %+v", job.Status)
		}
		return nil
	})
	pod := apps.pods(t, client.MatchingLabels{batchv1.JobNameLabel: name})[0]
	same(t, "the order of events", apps.logs(t, pod.Name, "proxy"), "proxy-started\nmigrate\napp\nproxy-stopped\n")
}

func tokenOfAnAddedContainer(t *testing.T, apps namespace) {
	const folder = "/var/run/secrets/kubernetes.io/serviceaccount"
	pod := func(spec string) string {
		return `{apiVersion: v1, kind: Pod, metadata: ` + asking("caller") + `, spec: {` + spec + ` containers: [{name: app, image: "` + appImage + `"}]}}`
	}
	with := apps.start(t, pod(""))
	token := apps.exec(t, with.Name, "caller", "cat "+folder+"/token")
	same(t, "who the token says it is", kubectl(t, "auth", "whoami", "--token="+token, "--output=jsonpath={.status.userInfo.username}"),
		"system:serviceaccount:"+string(apps)+":default")
	same(t, "the other files", apps.exec(t, with.Name, "caller", "cd "+folder+"; ls; cat namespace"), "ca.crt\nnamespace\ntoken\n"+string(apps))

	without := apps.start(t, pod("automountServiceAccountToken: false,"))
	same(t, "the token of a pod that wants none", apps.exec(t, without.Name, "caller", "test -e "+folder+" || echo none"), "none\n")
}

func wrappedCommand(t *testing.T, apps namespace) {
	push(t, "example.com/wrapper:1", node.Image{Files: map[string]string{"/wrap": "#!/bin/sh\nexport SECRET=$1\nshift\nexec \"$@\"\n"}})
	printed := apps.run(t, `{apiVersion: v1, kind: Pod, metadata: `+asking("wrapper")+`, spec: {restartPolicy: Never, containers: [{
		name: app, image: "`+appImage+`", command: [sh, -c, 'echo "$SECRET|$1|$2"', sh], args: [two words, last]}]}}`)
	same(t, "output", printed, "s3cret|two words|last\n")
}

func imageFromTheMirror(t *testing.T, apps namespace) {
	push(t, "docker.io/library/tool:1", node.Image{Entrypoint: []string{"echo", "from Docker Hub"}})
	push(t, "mirror.example.com/hub/library/tool:1", node.Image{Entrypoint: []string{"echo", "from the mirror"}})
	name := apps.create(t, `{apiVersion: v1, kind: Pod, metadata: `+asking("mirror")+`, spec: {restartPolicy: Never,
		initContainers: [{name: first, image: "tool:1"}], containers: [{name: app, image: "docker.io/library/tool:1"}]}}`)
	apps.awaitPod(t, name, "end", hasEnded)
	same(t, "the init container's output", apps.logs(t, name, "first"), "from the mirror\n")
	same(t, "the application's output", apps.logs(t, name, "app"), "from the mirror\n")
}

func sleepBeforeStop(t *testing.T, apps namespace) {
	// The finalizer keeps the pod's status readable after its end.
	pod := apps.start(t, `{apiVersion: v1, kind: Pod, metadata: {name: leaving, finalizers: [example.com/keep],
		annotations: {sidecar.injector/templates: graceful-shutdown, sidecar.injector/graceful-shutdown.seconds: "8"}},
		spec: {terminationGracePeriodSeconds: 120, containers: [{name: app, image: "`+appImage+`",
			command: [sh, -c, 'trap "date +%s >/dev/termination-log; exit 0" TERM; echo serving; sleep 2147483647 & wait']}]}}`)
	apps.awaitLogs(t, pod.Name, "app", "serving")
	deleted := time.Now().Unix()
	must(t, api.Delete(t.Context(), pod))
	pod = apps.awaitPod(t, pod.Name, "end", hasEnded)
	same(t, "phase", pod.Status.Phase, corev1.PodSucceeded)

	signalled, err := strconv.ParseInt(strings.TrimSpace(pod.Status.ContainerStatuses[0].State.Terminated.Message), 10, 64)
	must(t, err)
	if signalled-deleted < 8 {
		t.Errorf("the program got SIGTERM %d s after its pod was deleted, want at least 8", signalled-deleted)
	}
}
