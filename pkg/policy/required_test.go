package policy_test

import (
	"context"
	"errors"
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
  spec:
    containers: [{name: audit, image: example.com/audit:1, args: [{{ .Pod.metadata.labels.app }}], volumeMounts: [{name: keys, mountPath: /keys}]}]
    volumes: [{name: keys, emptyDir: {}}]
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
		"the required image, without the status": {earlier: stripped, update: image(audit, "example.com/other"), denied: "cannot change"},
		"the template no longer renders":         {earlier: unlabelled, update: image(audit, "example.com/other"), denied: "cannot be worked out"},
		"the same update takes the label":        {update: unlabelled + ", " + image(app, "example.com/app:2"), denied: "cannot be worked out"},
		"no image changes":                       {earlier: unlabelled, update: "{op: add, path: /metadata/finalizers, value: []}"},
		"a debugging container":                  {update: "{op: add, path: /spec/ephemeralContainers, value: [{name: e, image: e}]}"},
		"one that mounts the sidecar's volume": {
			update: "{op: add, path: /spec/ephemeralContainers, value: [{name: e, image: e, volumeMounts: [{name: keys, mountPath: /k}]}]}", denied: "keeps the volume",
		},
		"one that cannot be judged":               {earlier: unlabelled, update: "{op: add, path: /spec/ephemeralContainers, value: [{name: e, image: e}]}", denied: "has no value"},
		"the app gets another program":            {update: image(app, "example.com/other")},
		"a sidecar gets another tag":              {update: image(logs, "example.com/logs:2")},
		"a sidecar gets another registry":         {update: image(logs, "example.org/logs:1"), denied: "lacks containers[logs].env[AUDIT]"},
		"a sidecar gets its template's registry":  {earlier: image(logs, "example.org/logs:1"), update: image(logs, "example.com/logs:2")},
		"the app gets another registry":           {update: image(app, "example.org/app:1")},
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

// update judges an update of a pod under one required template.
func update(t *testing.T, p policy.Policy, template string, old *jsontree.Node, operations string) string {
	t.Helper()
	set, err := templates.Load([]templates.File{{Name: "audit.yaml", Text: []byte("required: true\ntemplate: '" + template + "'")}})
	must(t, err)
	p.Injector.Templates = set
	denials := p.Validate(t.Context(), inject.Request{Object: patchedPod(t, old, operations), Kind: "Pod", Operation: "UPDATE"}, old).Denials
	if len(denials) == 0 {
		return "admitted"
	}
	return denials[0].String()
}

func TestWhichImageARequiredContainerMayGet(t *testing.T) {
	listed, err := policy.ParseAllowList([]string{"a.com", "b.com"})
	must(t, err)
	writer := func(allowed bool, err error) func(context.Context) (bool, error) {
		return func(context.Context) (bool, error) { return allowed, err }
	}
	var (
		anybody    = policy.Policy{MayWriteTemplates: writer(false, nil)}
		withList   = policy.Policy{MayWriteTemplates: writer(false, nil), Images: listed}
		platform   = policy.Policy{MayWriteTemplates: writer(true, nil)}
		unanswered = policy.Policy{MayWriteTemplates: writer(false, errors.New("no answer"))}
	)
	for _, c := range []struct {
		policy                  policy.Policy
		template, was, to, want string
	}{
		{anybody, "a.com/audit:2", "a.com/audit:1", "a.com/audit:2", "admitted"},
		{anybody, "c.com/next:1", "a.com/audit:1", "c.com/next:1", "admitted"},
		{anybody, "a.com/audit:2", "mirror.com/a/audit:1", "mirror.com/a/audit:2", "admitted"},
		{anybody, "a.com/audit:2", "a.com/audit:1", "a.com/audit:0", "unless you may write the templates"},
		{anybody, "a.com/audit:2", "a.com/audit:1", "a.com/audit:2@sha256:" + strings.Repeat("0", 64), "another tag"},
		{anybody, "a.com/audit:2", "a.com/audit:1", "b.com/audit:1", "another registry"},
		{anybody, "a.com/audit:2", "a.com/audit:1", "b.com/audit:2", "another registry"},
		{withList, "a.com/audit:2", "a.com/audit:1", "b.com/audit:1", "admitted"},
		{withList, "a.com/audit:2", "a.com/audit:1", "b.com/audit:2", "admitted"},
		{withList, "a.com/audit:2", "a.com/audit:1", "b.com/other:2", "another registry or repository"},
		{platform, "a.com/audit:2", "a.com/audit:2", "a.com/audit:1", "admitted"},
		{platform, "a.com/audit:2", "a.com/audit:2", "a.com/other:1", "another registry or repository"},
		{unanswered, "a.com/audit:2", "a.com/audit:2", "a.com/audit:1", "no answer"},
		{policy.Policy{}, "a.com/audit:2", "a.com/audit:2", "a.com/audit:1", "another tag"},
	} {
		old := podOf(t, "containers: [{name: app, image: a.com/app}, {name: audit, image: '"+c.was+"'}]")
		got := update(t, c.policy, `spec: {containers: [{name: audit, image: "`+c.template+`"}]}`, old,
			"{op: replace, path: /spec/containers/1/image, value: '"+c.to+"'}")
		if !strings.Contains(got, c.want) {
			t.Errorf("from %s to %s under %s: got %q, want %q", c.was, c.to, c.template, got, c.want)
		}
	}
}

// A team whose own templates are slow can keep the injection of an update from answering, and that fails open.
func TestANewImageMustObeyARequiredRewrite(t *testing.T) {
	const template = "appContainers: [{env: [{name: AUDIT, value: strict}], imageRewrite: [{from: docker.io, to: a.com}]}]"
	// The pod is older than the template, which is no reason to refuse.
	old := podOf(t, "containers: [{name: app, image: 'app:1'}, {name: other, image: other}]")
	listed, err := policy.ParseAllowList([]string{"a.com", "docker.io"})
	must(t, err)
	for image, want := range map[string]string{"a.com/library/app:2": "admitted", "app:2": "must be moved to"} {
		got := update(t, policy.Policy{Images: listed}, template, old, "{op: replace, path: /spec/containers/0/image, value: '"+image+"'}")
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", image, got, want)
		}
	}
}

func TestUpdatesKeepRequiredLabelsAndAnnotations(t *testing.T) {
	const (
		template = `metadata: {labels: {tier: audited}, annotations: {owner: "{{ .Pod.metadata.labels.app }}"}}`
		injected = "{labels: {app: web, tier: audited, other: a}, annotations: {owner: web}}"
	)
	for name, c := range map[string]struct{ metadata, update, want string }{
		"a label is removed":         {injected, "{op: remove, path: /metadata/labels/tier}", "metadata.labels[tier] is required"},
		"a label is changed":         {injected, "{op: add, path: /metadata/labels/tier, value: free}", "metadata.labels[tier] is required"},
		"all annotations go":         {injected, "{op: remove, path: /metadata/annotations}", "metadata.annotations[owner] is required"},
		"what the template prints":   {injected, "{op: remove, path: /metadata/labels/app}", "cannot be worked out"},
		"another label is removed":   {injected, "{op: remove, path: /metadata/labels/other}", "admitted"},
		"to the template's new text": {"{labels: {app: web, tier: old}}", "{op: add, path: /metadata/labels/tier, value: audited}", "admitted"},
		"from its earlier text":      {"{labels: {app: web, tier: old}}", "{op: remove, path: /metadata/labels/tier}", "is required"},
		"a pod from before it":       {"{labels: {app: web}}", "{op: remove, path: /metadata/labels/app}", "admitted"},
		"a pod that it cannot read":  {"{labels: {other: a}}", "{op: remove, path: /metadata/labels/other}", "admitted"},
	} {
		old := patchedPod(t, podOf(t, "containers: [{name: app, image: a.com/app}]"), "{op: add, path: /metadata, value: "+c.metadata+"}")
		if got := update(t, policy.Policy{}, template, old, c.update); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
