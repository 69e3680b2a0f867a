package inject_test

import (
	"strings"
	"testing"
)

func TestARequiredDropHasItsEffect(t *testing.T) {
	drop := func(capabilities string) set {
		return set{"r": required + "appContainers: [{securityContext: {capabilities: {" + capabilities + "}}}]"}
	}
	adds := func(name string) string { return "securityContext: {capabilities: {add: [" + name + "]}}" }
	all := drop("drop: [ALL]")
	runScenarios(t, map[string]scenario{
		"an added capability":     {templates: all, app: adds("SYS_ADMIN"), denial: `drop[ALL] is required, but the container adds "SYS_ADMIN"`},
		"in another spelling":     {templates: drop("drop: [NET_RAW]"), app: adds("cap_net_raw"), denial: "the container adds"},
		"all of them":             {templates: drop("drop: [NET_RAW]"), app: adds("all"), denial: "the container adds ALL"},
		"a privileged container":  {templates: all, app: "securityContext: {privileged: true}", denial: "is privileged"},
		"one that is not dropped": {templates: drop("drop: [NET_RAW]"), app: adds("CHOWN")},
		"NET_BIND_SERVICE":        {templates: all, app: adds("NET_BIND_SERVICE")},
		"one that is required":    {templates: drop("drop: [ALL], add: [CHOWN]"), app: adds("CAP_CHOWN")},
		"with no drop":            {templates: set{"r": required + giveA}, app: "securityContext: {privileged: true}"},
		"a required container's own": {templates: set{
			"a": required + "spec: {containers: [{name: side, image: s, securityContext: {privileged: true, capabilities: {add: [NET_ADMIN]}}}]}",
			"b": required + "appContainers: [{include: [injected], securityContext: {capabilities: {drop: [ALL]}}}]",
		}},
	})
}

func TestRequiredVolumesStayTheTemplates(t *testing.T) {
	const (
		policy  = "spec: {volumes: [{name: policy, emptyDir: {}}]}\nappContainers: [{volumeMounts: [{name: policy, mountPath: /etc/audit}]}]"
		private = "spec: {volumes: [{name: keys, emptyDir: {}}], containers: [{name: side, image: s, volumeMounts: [{name: keys, mountPath: /keys}]}]}"
		mine    = "spec: {volumes: [{name: mine, emptyDir: {}}]}"
		gives   = "appContainers: [{volumeMounts: [{name: keys, mountPath: /k}]}]"
	)
	mounts := func(volume, path string) string {
		return "volumeMounts: [{name: " + volume + ", mountPath: " + path + "}]"
	}
	runScenarios(t, map[string]scenario{
		"a mount below":        {templates: set{"r": required + policy}, pod: mine, app: mounts("mine", "/etc//audit/a/b"), denial: `has "/etc/audit/a/b" below it`},
		"a relative one":       {templates: set{"r": required + policy}, pod: mine, app: mounts("mine", "etc/audit/a"), denial: "below it"},
		"a message below":      {templates: set{"r": required + policy}, app: "terminationMessagePath: /etc/audit/rules", denial: "below it"},
		"a message over it":    {templates: set{"r": required + policy}, app: "terminationMessagePath: /etc/audit", denial: "terminationMessagePath"},
		"a mount beside":       {templates: set{"r": required + policy}, pod: mine, app: mounts("mine", "/etc/auditor")},
		"a tolerated one":      {templates: set{"r": "tolerate: {volumeMounts: [/etc/audit/*]}\n" + required + policy}, pod: mine, app: mounts("mine", "/etc/audit/a")},
		"a required one":       {templates: set{"a": required + policy, "b": required + "appContainers: [{" + mounts("policy", "/etc/audit/a") + "}]"}},
		"a private volume":     {templates: set{"r": required + private}, app: mounts("keys", "/k"), denial: `keeps the volume "keys" for its own containers`},
		"in an init container": {templates: set{"r": required + private}, pod: "spec: {initContainers: [{name: i, image: i, " + mounts("keys", "/k") + "}]}", denial: "keeps the volume"},
		"through a variable": {
			templates: set{"r": required + private}, app: "env: [{name: A, valueFrom: {fileKeyRef: {volumeName: keys, path: p, key: K}}}]", denial: "keeps the volume",
		},
		"by an optional template":    {templates: set{"r": required + private, "o": gives}, denial: "keeps the volume"},
		"by a required template":     {templates: set{"r": required + private, "s": required + gives}},
		"a volume that it shares":    {templates: set{"r": required + private + "\n" + gives}, app: mounts("keys", "/other")},
		"a volume that it only adds": {templates: set{"r": required + "spec: {volumes: [{name: keys, emptyDir: {}}]}"}, app: mounts("keys", "/k")},
	})
}

func TestARequiredEditReachesNativeSidecars(t *testing.T) {
	const own = "spec: {initContainers: [{name: once, image: i}, {name: worker, image: i, restartPolicy: Always}]}"
	runScenarios(t, map[string]scenario{
		"required": {templates: set{"r": required + giveA}, pod: own, want: paths{"spec initContainers * env 0 value": "[null, a]"}},
		"optional": {templates: set{"o": giveA}, pod: own, want: paths{"spec initContainers * env": "[null, null]"}},
		"not another template's": {
			templates: set{"r": required + giveA, "o": "spec: {initContainers: [{name: side, image: s, restartPolicy: Always}]}"},
			want:      paths{"spec initContainers * env": "[null]"},
		},
	})
}

func TestARequiredContainerKeepsItsRegistry(t *testing.T) {
	side := required + "spec: {containers: [{name: side, image: 'side:1'}]}"
	rewrite := required + "appContainers: [{include: [injected], imageRewrite: [{from: docker.io, to: example.net/hub}]}]"
	for _, c := range []struct {
		templates set
		image     string
		admitted  bool
	}{
		{set{"r": side}, "docker.io/library/side:1", true},
		{set{"r": side}, "example.org/side:1", false},
		{set{"r": side}, "mirror.example.org/side:1", true},
		{set{"r": side}, "mirror.example.org/side:2", false},
		{set{"r": side, "s": rewrite}, "example.net/hub/library/side:1", true},
		{set{"r": side, "s": rewrite}, "example.org/hub/library/side:1", false},
	} {
		injector := c.templates.injector(t)
		injector.IsMirror = func(image string) bool { return strings.HasPrefix(image, "mirror.") }
		unmet := injector.Unmet(t.Context(), request(t, pod(t, "", "name: side, image: '"+c.image+"'")))
		if (len(unmet) == 0) != c.admitted {
			t.Errorf("%s under %d templates: %v", c.image, len(c.templates), unmet)
		}
	}
}

func TestOnlyTheTemplatesRegistrySparesASidecarTheRequiredEdits(t *testing.T) {
	injector := set{"r": required + giveA, "o": "spec: {containers: [{name: side, image: 'example.com/side:1'}]}"}.injector(t)
	injector.IsMirror = func(image string) bool { return strings.HasPrefix(image, "mirror.") }
	for image, isSpared := range map[string]bool{"example.com/side:1": true, "mirror.example.org/side:1": true, "example.org/side:1": false} {
		sent := pod(t, "", "name: side, image: '"+image+"'")
		if unmet := injector.Unmet(t.Context(), request(t, sent)); (len(unmet) == 0) != isSpared {
			t.Errorf("%s without the edits: %v", image, unmet)
		}
		got, _ := admit(t, injector, request(t, sent))
		if env := parse(t, got).Get("spec", "containers").Items()[0].Get("env"); (env == nil) != isSpared {
			t.Errorf("%s gets %s", image, env.JSON())
		}
		if unmet := injector.Unmet(t.Context(), request(t, got)); len(unmet) > 0 {
			t.Errorf("%s once it is injected: %v", image, unmet)
		}
	}
}
