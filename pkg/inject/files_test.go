package inject_test

import (
	"strings"
	"testing"
)

// Each scenario is also called a second time and undone.
func TestFiles(t *testing.T) {
	const (
		key     = "files.sidecar.injector/app.conf-49640ffb"
		content = "metadata annotations " + key
		mounts  = app + "volumeMounts * mountPath"
	)
	withFile := func(text string) set {
		return set{"a": edits("files: [{path: /etc/app.conf, content: " + text + "}]")}
	}
	runScenarios(t, map[string]scenario{
		"in the application": {templates: withFile("one"), want: paths{content: "one", mounts: "[/etc/app.conf]"}},
		"an empty one":       {templates: withFile("''"), want: paths{content: "''"}},
		"in a sidecar": {
			templates: set{"a": "spec: {containers: [{name: side, image: s, files: [{path: /etc/app.conf, content: {{ .Workload.name }} }]}]}"},
			want:      paths{content: "web", "spec containers 1 volumeMounts * mountPath": "[/etc/app.conf]"},
		},
		"the pod's annotation is replaced": {
			templates: withFile("one"), pod: "metadata: {annotations: {" + key + ": mine}}", want: paths{content: "one"}, replaces: true,
		},
		"an injected pod keeps its file, and gets the one that the template has gained": {
			templates: withFile("one"), between: "[]",
			later: set{"a": edits("files: [{path: /etc/app.conf, content: two}, {path: /etc/new.conf, content: new}]")},
			want:  paths{content: "one", mounts: "[/etc/app.conf, /etc/new.conf]", "spec volumes * name": "[injector-file-49640ffb, injector-file-580d8922]"},
		},
		"the pod's annotations leave no room": {
			templates: withFile(strings.Repeat("x", 60_000)), pod: "metadata: {annotations: {own: " + strings.Repeat("x", 220_000) + "}}", denial: "256 KiB",
		},
	})
}
