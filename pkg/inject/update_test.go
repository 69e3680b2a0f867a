package inject_test

import (
	"strings"
	"testing"

	"github.com/injector/injector/pkg/inject"
)

const (
	toMirror   = "imageRewrite: [{from: docker.io, to: mirror.example.com}]"
	debugFirst = "spec ephemeralContainers 0"
)

func addDebug(fields string) string {
	return "[{op: add, path: /spec/ephemeralContainers, value: [{name: debug, image: busybox, " + fields + "}]}]"
}

func setImage(at, image string) string {
	return "[{op: replace, path: /spec/" + at + "/image, value: '" + image + "'}]"
}

// Each case injects a pod, and then updates it with a JSON patch.
func TestUpdates(t *testing.T) {
	const hardening = "include: [debug], securityContext: {allowPrivilegeEscalation: false}"
	const volume = "spec: {volumes: [{name: v, emptyDir: {}}]}\n"
	mirror := set{"a": edits(toMirror)}
	for name, c := range map[string]struct {
		templates, later set
		pod, update      string
		want             paths // none means that nothing changes
		denial, warning  string
	}{
		"the manifest's image goes back to the mirror": {templates: mirror, update: setImage("containers/0", "app:1"), want: paths{"spec containers 0 image": "mirror.example.com/library/app:1"}},
		"only the updated image moves": {
			later: mirror, pod: "spec: {containers: [{name: a, image: a}, {name: b, image: b}]}", update: setImage("containers/1", "b:2"),
			want: paths{"spec containers * image": "[a, 'mirror.example.com/library/b:2']"},
		},
		"an updated image gets no other edit": {later: set{"a": giveA + "\n" + sidecar}, update: setImage("containers/0", "app:2")},
		"an excluded container stays":         {templates: set{"a": edits("exclude: [app], " + toMirror)}, update: setImage("containers/0", "app:2")},
		"a sidecar with a new tag stays, as it did at first": {
			templates: set{"a": "spec: {containers: [{name: side, image: side}]}", "r": required + edits(toMirror)}, update: setImage("containers/1", "side:2"),
		},
		"a pod that opted out stays":       {templates: mirror, pod: annotated("inject", "off"), update: setImage("containers/0", "app:2")},
		"an update of a label is not ours": {later: mirror, update: "[{op: add, path: /metadata/labels, value: {a: b}}]"},
		"a template that is gone denies nothing": {
			templates: set{"b": "apply: onRequest\n---\n" + giveA}, later: mirror, pod: annotated("templates", "b"), update: setImage("containers/0", "app:2"),
			want: paths{"spec containers 0 image": "mirror.example.com/library/app:2"},
		},

		"a debug container is mirrored, and no more": {
			templates: set{"a": edits(toMirror + ", workingDir: /w")}, update: addDebug(""), want: paths{debugFirst: "{name: debug, image: mirror.example.com/library/busybox}"},
		},
		"not by an edit with names": {templates: set{"a": edits("names: ['*'], " + toMirror)}, update: addDebug("")},
		"it gets the fields that it may have": {
			templates: set{"a": volume + edits(hardening+", ports: [{containerPort: 80}], resources: {limits: {cpu: 1}}, readinessProbe: {tcpSocket: {port: 80}}, "+
				"volumeMounts: [{name: v, mountPath: /a}, {name: v, mountPath: /b, subPath: b}]")},
			update: addDebug(""),
			want:   paths{debugFirst: "{name: debug, image: busybox, securityContext: {allowPrivilegeEscalation: false}, volumeMounts: [{name: v, mountPath: /a}]}"},
		},
		"unless it is privileged": {templates: set{"a": edits(hardening + ", unless: {privileged: true}")}, update: addDebug("securityContext: {privileged: true}")},
		"an older debug container stays": {
			later: mirror, pod: "spec: {ephemeralContainers: [{name: old, image: old}]}", update: "[{op: add, path: /spec/ephemeralContainers/-, value: {name: new, image: new}}]",
			want: paths{"spec ephemeralContainers * image": "[old, mirror.example.com/library/new]"},
		},
		"an optional template that would make it invalid is passed over": {
			templates: set{"a": edits(hardening), "b": edits(toMirror)}, update: addDebug("securityContext: {privileged: true}"), warning: `template "a": skipped`,
			want: paths{debugFirst: "{name: debug, image: mirror.example.com/library/busybox, securityContext: {privileged: true}}"},
		},
		"so is one whose volume the pod lacks": {
			later: set{"a": volume + edits("include: [debug], volumeMounts: [{name: v, mountPath: /a}]")}, update: addDebug(""), warning: "needs the volume",
		},
		"it cannot mount a required container's volume": {
			templates: set{"r": required + "spec: {volumes: [{name: v, emptyDir: {}}], containers: [{name: side, image: s, volumeMounts: [{name: v, mountPath: /v}]}]}"},
			update:    addDebug("volumeMounts: [{name: v, mountPath: /v}]"), denial: "keeps the volume",
		},
		"a required edit must hold in it": {
			templates: set{"r": required + edits(hardening)}, update: addDebug("securityContext: {allowPrivilegeEscalation: true}"), denial: "allowPrivilegeEscalation is required",
		},
	} {
		t.Run(name, func(t *testing.T) {
			stored, injector := pod(t, c.pod, ""), inject.Injector{}
			if c.templates != nil {
				injector = c.templates.injector(t)
				stored, _ = admit(t, injector, request(t, stored))
			}
			if c.later != nil {
				injector = c.later.injector(t)
			}
			update := func(object []byte) ([]byte, inject.Result) {
				req := request(t, object)
				req.Operation, req.Old = "UPDATE", parse(t, stored)
				if strings.Contains(c.update, "ephemeralContainers") {
					req.Subresource = "ephemeralcontainers"
				}
				return admit(t, injector, req)
			}
			got, result := update(patched(t, stored, toJSON(t, c.update)))
			scenario{unchanged: c.want == nil, denial: c.denial, warning: c.warning}.checkAccount(t, result)
			for path, want := range c.want {
				sameJSON(t, path, toJSON(t, want), at(parse(t, got), path))
			}
			hashes := map[string]string{}
			for _, before := range injector.Status(parse(t, stored)) {
				hashes[before.Name] = before.Hash
			}
			for _, after := range injector.Status(parse(t, got)) {
				if after.Hash != hashes[after.Name] {
					t.Errorf("the hash of %s has changed from %q to %q", after.Name, hashes[after.Name], after.Hash)
				}
			}
			if _, again := update(got); len(again.Patch) > 0 {
				t.Errorf("a second call gives %s", again.Patch)
			}
		})
	}
}

func TestAnUpdatedImageCanBeUndone(t *testing.T) {
	injector := set{"a": edits(toMirror)}.injector(t)
	stored, _ := admit(t, injector, request(t, pod(t, "", "")))
	req := request(t, patched(t, stored, toJSON(t, setImage("containers/0", "docker.io/library/app:2"))))
	req.Operation, req.Old = "UPDATE", parse(t, stored)
	got, _ := admit(t, injector, req)
	root := parse(t, got)
	injector.Undo(root)
	sameJSON(t, "undone", pod(t, "", "image: 'docker.io/library/app:2'"), root.JSON())
}
