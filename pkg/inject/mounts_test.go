package inject_test

import "testing"

func TestAMountThatIsReadOnlyAboveTheContainers(t *testing.T) {
	const own, below = "spec: {volumes: [{name: own, emptyDir: {}}]}", "volumeMounts: [{name: own, mountPath: /data/own}]"
	const atAndBelow = "volumeMounts: [{name: own, mountPath: /data}, {name: own, mountPath: /data/own}]"
	const cannotStart = "cannot start unless"
	of := func(source string) set {
		return set{"t": "{spec: {volumes: [{name: ours, " + source + "}]}, appContainers: [{volumeMounts: [{name: ours, mountPath: /data}]}]}"}
	}
	replacing := func(mount string) set {
		return set{"t": "override: [appContainers.volumeMounts]\n---\nappContainers: [{volumeMounts: [{name: own, " + mount + "}]}]"}
	}
	runScenarios(t, map[string]scenario{
		"a read-only claim":       {templates: of("persistentVolumeClaim: {claimName: c, readOnly: true}"), pod: own, app: below, denial: cannotStart},
		"a read-only CSI volume":  {templates: of("csi: {driver: example.com, readOnly: true}"), pod: own, app: below, denial: cannotStart},
		"an image":                {templates: of("image: {reference: example.com/models}"), pod: own, app: below, denial: cannotStart},
		"a claim that is written": {templates: of("persistentVolumeClaim: {claimName: c}"), pod: own, app: below},
		"a ConfigMap, in which the kubelet makes the folder": {templates: of("configMap: {name: c}"), pod: own, app: below},

		"in the place of one that is written": {templates: replacing("mountPath: /data, readOnly: true"), pod: own, app: atAndBelow, denial: cannotStart},
		"a replaced mount hides nothing new":  {templates: replacing("mountPath: /data/own, readOnly: true"), pod: own, app: atAndBelow, replaces: true},
	})
}
