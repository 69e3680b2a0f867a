package inject_test

import (
	"testing"

	"github.com/injector/injector/pkg/inject"
)

const (
	tokenFolder = "/var/run/secrets/kubernetes.io/serviceaccount"
	tokenMount  = "{name: kube-api-access-x, readOnly: true, mountPath: " + tokenFolder + "}"
	withToken   = "spec: {volumes: [{name: kube-api-access-x, projected: {sources: [{serviceAccountToken: {path: token}}]}}]}"
)

func TestHarmAndItsRules(t *testing.T) {
	mount := func(fields string) string {
		return "spec: {volumes: [{name: v, emptyDir: {}}]}\n" + edits("volumeMounts: [{name: v, "+fields+"}]")
	}
	const own = "spec: {volumes: [{name: own, persistentVolumeClaim: {claimName: c}}]}"
	listening := "spec: {containers: [{name: side, image: s, ports: [{name: http, containerPort: 80}]}]}"
	for name, c := range map[string]struct {
		rule, header, body, pod, app, denial, warning string
		replaces                                      bool
	}{
		"a port's number": {rule: "port-conflict", body: listening, app: "ports: [{containerPort: 80}]", denial: `port 80/TCP, which container "app" has too`},
		"a port's name":   {rule: "port-conflict", body: listening, app: "ports: [{name: http, containerPort: 81}]", denial: `port name "http"`},
		"a mount within the container's": {
			rule: "hidden-mount", body: mount("mountPath: /data/ours"), pod: own, app: "volumeMounts: [{name: own, mountPath: /data}]", denial: "hide that part",
		},
		"a read-only mount above the container's": {
			rule: "hidden-mount", body: mount("mountPath: /data, readOnly: true"), pod: own, app: "volumeMounts: [{name: own, mountPath: /data/own}]", denial: "cannot start unless",
		},
		"a block device": {
			rule: "block-device", body: mount("mountPath: /data"), pod: own, app: "volumeDevices: [{name: own, devicePath: /data}]", warning: "as a block device",
		},
		"a controller's label": {
			rule: "replaced-label", header: "override: [metadata.labels]\n", body: "metadata: {labels: {app: ours}}", replaces: true, denial: "new pods without end",
			pod: "metadata: {labels: {app: web}, ownerReferences: [{kind: ReplicaSet, name: web, controller: true}]}",
		},
	} {
		s := scenario{templates: set{"a": c.header + "\n---\n" + c.body}, pod: c.pod, app: c.app, denial: c.denial, warning: c.warning, replaces: c.replaces}
		t.Run(name, s.run)
		s.templates, s.denial, s.warning = set{"a": c.header + "lint: {accept: [" + c.rule + "]}\n---\n" + c.body}, "", ""
		t.Run(name+", accepted", s.run)
	}
}

func TestWhoIsBlamedForHarm(t *testing.T) {
	listening := func(name string) string {
		return "spec: {containers: [{name: " + name + ", image: s, ports: [{containerPort: 80}]}]}"
	}
	const skip = "onError: skip\n---\n"
	const volume = "spec: {volumes: [{name: v, emptyDir: {}}]}\n"
	label := set{"a": overriding("metadata.labels", "metadata: {labels: {app: ours}}")}
	runScenarios(t, map[string]scenario{
		"the later of two templates": {templates: set{"a": listening("a"), "b": skip + listening("b")}, want: paths{names: "[app, a]"}, warning: `template "b": skipped`},
		"an optional edit, beside a required sidecar": {
			templates: set{"a": skip + edits("ports: [{containerPort: 80}]"), "r": required + listening("r")}, want: paths{names: "[app, r]"}, warning: `template "a": skipped`,
		},
		"nobody, for the pod's own ports": {
			templates: set{"a": listening("a")}, pod: "spec: {containers: [{name: x, image: i, ports: [{containerPort: 81}]}, {name: z, image: i, ports: [{containerPort: 81}]}]}",
		},
		"nobody, for an init container's": {templates: set{"a": listening("a")}, pod: "spec: {initContainers: [{name: x, image: i, ports: [{containerPort: 80}]}]}"},
		"nobody, for a mount within one of ours": {
			templates: set{"a": volume + edits("volumeMounts: [{name: v, mountPath: /a}, {name: v, mountPath: /a/b}]")},
			between:   "[{op: remove, path: /spec/containers/0/volumeMounts/1}]", want: paths{"spec containers 0 volumeMounts * mountPath": "[/a, /a/b]"},
		},
		"nobody, for a bare pod's label": {templates: label, pod: "metadata: {labels: {app: web}}", replaces: true},
		"the template, for a pod template's label": {
			templates: label, pod: "metadata: {labels: {app: web}}", edit: func(r *inject.Request) { r.Workload.Kind = "Deployment" }, denial: "labels.app",
		},
	})
}

func TestAnInvalidPodFailsItsTemplate(t *testing.T) {
	const dns = "spec: {dnsConfig: {nameservers: [192.0.2.4]}}"
	const three = "spec: {dnsConfig: {nameservers: [192.0.2.1, 192.0.2.2, 192.0.2.3]}}"
	runScenarios(t, map[string]scenario{
		"it denies": {templates: set{"a": dns}, pod: three, denial: `template "a": spec.dnsConfig.nameservers`},
		"it is skipped, and the others apply": {
			templates: set{"a": "onError: skip\n---\n" + giveA + "\n" + dns, "b": sidecar}, pod: three,
			want: paths{names: "[app, side]", appEnv: "null"}, warning: "skipped: spec.dnsConfig.nameservers",
		},
		"the pod's own fault is not ours": {templates: set{"a": sidecar}, app: "livenessProbe: {periodSeconds: 1}"},
		"a template that only a failed one was in the way of": {
			templates: set{
				"a": "onError: skip\n---\nspec: {volumes: [{name: v, emptyDir: {}}]}\n" + edits("wrapCommand: [w]"),
				"b": "onError: skip\n---\nspec: {volumes: [{name: v, configMap: {name: c}}]}",
			},
			want: paths{"spec volumes": "[{name: v, configMap: {name: c}}]"}, warning: `template "a": skipped`,
		},
	})
}

func TestTheTokenMount(t *testing.T) {
	atAdmission := func(r *inject.Request) { r.AtAdmission = true }
	const mounts = "spec containers 1 volumeMounts"
	mounted := func(templates set, want string) scenario {
		return scenario{templates: templates, pod: withToken, app: "volumeMounts: [" + tokenMount + "]", edit: atAdmission, want: paths{mounts: want}}
	}
	offline, partly := mounted(set{"a": sidecar}, "null"), mounted(set{"a": sidecar}, "null")
	offline.edit = nil
	partly.pod = "spec: {volumes: [{name: kube-api-access-x, emptyDir: {}}], initContainers: [{name: i, image: i}]}"
	const ownMount = "{name: v, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}"
	runScenarios(t, map[string]scenario{
		"our container gets it":          mounted(set{"a": sidecar}, "["+tokenMount+"]"),
		"a required container gets it":   mounted(set{"r": required + sidecar}, "["+tokenMount+"]"),
		"not offline":                    offline,
		"not unless every container has": partly,
		"not if the account is changed":  mounted(set{"a": sidecar, "b": "spec: {serviceAccountName: other}"}, "null"),
		"not over the template's own": mounted(
			set{"a": "spec: {volumes: [{name: v, emptyDir: {}}], containers: [{name: side, image: s, volumeMounts: [" + ownMount + "]}]}"}, "["+ownMount+"]"),
	})

	injector, sent := set{"a": sidecar}.injector(t), pod(t, withToken, "volumeMounts: ["+tokenMount+"]")
	req := request(t, sent)
	req.AtAdmission = true
	with, _ := admit(t, injector, req)
	plain, _ := admit(t, injector, request(t, sent))
	sameJSON(t, "the status annotation", at(parse(t, plain), "metadata"), at(parse(t, with), "metadata"))
}
