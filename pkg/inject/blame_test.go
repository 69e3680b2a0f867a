package inject_test

import "testing"

func TestAnInvalidPodIsBlamedOnTheTemplateThatCanGiveWay(t *testing.T) {
	const (
		skip       = "onError: skip\n---\n"
		harden     = "appContainers: [{include: [injected], securityContext: {allowPrivilegeEscalation: false}}]"
		privileged = "spec: {containers: [{name: side, image: s, securityContext: {privileged: true}}]}"
	)
	runScenarios(t, map[string]scenario{
		"the edit of a sidecar, and not the sidecar": {
			templates: set{"harden": harden, "side": privileged},
			denial:    `template "harden": spec.containers[side].securityContext.allowPrivilegeEscalation`,
		},
		"the sidecar, if the edit is required": {
			templates: set{"harden": "required: true\n---\n" + harden, "side": privileged},
			denial:    `template "side": spec.containers[side].securityContext`,
		},
		"not one that is invalid only beside a skipped one": {
			templates: set{
				"a": "onError: skip\n" + overriding("spec.terminationGracePeriodSeconds", "spec: {terminationGracePeriodSeconds: 5, shareProcessNamespace: true}"),
				"b": skip + "spec: {containers: [{name: b, image: i, lifecycle: {preStop: {sleep: {seconds: 20}}}}]}",
			},
			pod: "spec: {hostPID: true}", want: paths{names: "[app, b]"}, warning: `template "a": skipped`,
		},
		"a volume in the place of a block device's": {
			templates: set{"a": "override: [spec.volumes]\n---\nspec: {volumes: [{name: disk, emptyDir: {}}]}"},
			pod: "spec: {volumes: [{name: disk, persistentVolumeClaim: {claimName: c}}], " +
				"initContainers: [{name: setup, image: i, volumeDevices: [{name: disk, devicePath: /dev/a}]}]}",
			denial: `template "a": spec.volumes: a block device`,
		},
	})
}
