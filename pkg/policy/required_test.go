package policy_test

import (
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"sigs.k8s.io/yaml"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/policy"
	"github.com/injector/injector/pkg/templates"
)

func patchedPod(t *testing.T, pod *jsontree.Node, operations string) *jsontree.Node {
	t.Helper()
	text, err := yaml.YAMLToJSON([]byte("[" + operations + "]"))
	must(t, err)
	patch, err := jsonpatch.DecodePatch(text)
	must(t, err)
	text, err = patch.Apply(pod.JSON())
	must(t, err)
	pod, err = inject.Parse(text)
	must(t, err)
	return pod
}

func TestUpdatesKeepWhatIsRequired(t *testing.T) {
	set, err := templates.Load([]templates.File{
		{Name: "audit.yaml", Text: []byte(`required: true
template: |
  spec: {containers: [{name: audit, image: example.com/audit:1, args: [{{ .Pod.metadata.labels.app }}]}]}
  appContainers: [{env: [{name: AUDIT, value: "on"}]}]`)},
		{Name: "logs.yaml", Text: []byte("template: 'spec: {containers: [{name: logs, image: example.com/logs:1}]}'")},
	})
	must(t, err)
	p := policy.Policy{Injector: inject.Injector{Templates: set}}
	created := patchedPod(t, podOf(t, "containers: [{name: app, image: example.com/app:1}]"), "{op: add, path: /metadata, value: {labels: {app: web}}}")
	if result := p.Injector.Inject(t.Context(), inject.Request{Object: created, Kind: "Pod", Operation: "CREATE"}); result.Denial != nil {
		t.Fatal(result.Denial)
	}

	const (
		app, audit, logs = "0", "1", "2"
		stripped         = "{op: remove, path: /metadata/annotations}"
		unlabelled       = "{op: remove, path: /metadata/labels}, " + stripped
	)
	image := func(container, image string) string {
		return "{op: replace, path: /spec/containers/" + container + "/image, value: '" + image + "'}"
	}
	for name, c := range map[string]struct{ earlier, update, denied string }{
		"the required image, without the status":  {earlier: stripped, update: image(audit, "example.com/other"), denied: "cannot change"},
		"the template no longer renders":          {earlier: unlabelled, update: image(audit, "example.com/other"), denied: "cannot be worked out"},
		"the same update takes the label":         {update: unlabelled + ", " + image(app, "example.com/app:2"), denied: "cannot be worked out"},
		"no image changes":                        {earlier: unlabelled, update: "{op: add, path: /metadata/finalizers, value: []}"},
		"a debugging container":                   {earlier: unlabelled, update: "{op: add, path: /spec/ephemeralContainers, value: [{name: e, image: e}]}"},
		"the app gets another program":            {update: image(app, "example.com/other")},
		"a sidecar gets another tag":              {update: image(logs, "example.com/logs:2")},
		"a sidecar gets another registry":         {update: image(logs, "example.org/logs:1")},
		"a sidecar gets the app's program":        {update: image(logs, "example.com/app:1"), denied: "lacks containers[logs].env[AUDIT]"},
		"it does so once its template is skipped": {earlier: "{op: add, path: /metadata/annotations, value: {sidecar.injector/skip: logs}}", update: image(logs, "a"), denied: "another repository"},
	} {
		t.Run(name, func(t *testing.T) {
			old := patchedPod(t, created, c.earlier)
			denials := p.Validate(t.Context(), inject.Request{Object: patchedPod(t, old, c.update), Kind: "Pod", Operation: "UPDATE"}, old).Denials
			if len(denials) != min(1, len(c.denied)) || (c.denied != "" && !strings.Contains(denials[0].String(), c.denied)) {
				t.Errorf("got %v, want %q", denials, c.denied)
			}
		})
	}
}
