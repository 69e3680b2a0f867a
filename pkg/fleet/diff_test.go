package fleet

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/testbed/written"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/policy"
	"github.com/injector/injector/pkg/templates"
)

type files = map[string]string

func previewerOf(t *testing.T, installed, proposed string) *previewer {
	t.Helper()
	injector := inject.Injector{Templates: written.Templates(t, files{"t.yaml": installed}), Label: inject.DefaultLabel}
	return newPreviewer(drift.Chain{Policy: policy.Policy{Injector: injector}}, written.Templates(t, files{"t.yaml": proposed}))
}

func preview(t *testing.T, installed, proposed string) Preview {
	t.Helper()
	p := previewerOf(t, installed, proposed)
	if _, err := p.add(t.Context(), web(t)); err != nil {
		t.Fatal(err)
	}
	return *p.conclude()
}

func web(t *testing.T) drift.Workload {
	t.Helper()
	object := written.Object(t, `{metadata: {name: web, namespace: shop}, spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {
		volumes: [{name: kube-api-access-abcde, projected: {}}],
		containers: [{name: app, image: "app:1", envFrom: [{configMapRef: {name: own}}],
			volumeMounts: [{name: kube-api-access-abcde, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}]}]}}}}`)
	namespace := templates.Namespace{Name: "shop", Labels: map[string]string{inject.DefaultLabel: "enabled"}}
	return drift.NewWorkload("Deployment", object, namespace)
}

func TestDifferences(t *testing.T) {
	const none = "template: ''"
	spread := func(soft string) string {
		return `template: 'spec: {topologySpreadConstraints: [{topologyKey: zone, whenUnsatisfiable: DoNotSchedule, maxSkew: 1},
			{topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, maxSkew: ` + soft + `}]}'`
	}
	for name, c := range map[string]struct {
		installed, proposed string
		want                []string
	}{
		"a sidecar has no token mount": {
			none, "template: 'spec: {containers: [{name: side, image: s}]}'",
			[]string{`+ spec.containers[side]: {"name":"side","image":"s"}`},
		},
		"a variable gives way to envFrom": {none, "template: 'appContainers: [{env: [{name: TZ, value: UTC}]}]'", []string{
			`+ spec.containers[*].env[TZ]: {"name":"TZ","value":"UTC"}`,
			`+ spec.containers[*].env[TZ][2]: {"name":"TZ","valueFrom":{"configMapKeyRef":{"name":"own","key":"TZ","optional":true}}}`,
		}},
		"the default beneath envFrom changes": {
			"template: 'appContainers: [{env: [{name: TZ, value: UTC}]}]'", "template: 'appContainers: [{env: [{name: TZ, value: CET}]}]'",
			[]string{`- spec.containers[*].env[TZ].value: "UTC"`, `+ spec.containers[*].env[TZ].value: "CET"`},
		},
		"items are paired by their whole key": {spread("2"), spread("3"), []string{
			"- spec.topologySpreadConstraints[zone, ScheduleAnyway].maxSkew: 2",
			"+ spec.topologySpreadConstraints[zone, ScheduleAnyway].maxSkew: 3",
		}},
	} {
		got := preview(t, strings.ReplaceAll(c.installed, "\t", " "), strings.ReplaceAll(c.proposed, "\t", " "))
		if len(got.Changes) != 1 {
			t.Fatalf("%s: got %+v", name, got)
		}
		if diff := cmp.Diff(c.want, got.Changes[0].Diff); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestACommentIsNoChange(t *testing.T) {
	got := preview(t, "template: 'metadata: {labels: {a: b}}'", "template: 'metadata: {labels: {a: b}} # a comment'")
	if got.Unchanged != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestATemplateThatIsSkippedForAFaultIsNotSilent(t *testing.T) {
	got := preview(t, "template: ''", `{onError: skip, template: '{{ if eq .Workload.name "web" }}{{ fail "not for web" }}{{ end }}'}`)
	warnings := strings.Join(got.Warnings, "\n")
	if got.Unchanged != 1 || !strings.HasPrefix(warnings, "shop/deployment/web would not change: ") || !strings.Contains(warnings, "not for web") {
		t.Errorf("got %+v", got)
	}
}

func TestTheAllowListMustAdmitTheStableRevisionOfAStagedEdit(t *testing.T) {
	sidecarFrom := func(registry string) string {
		return "template: 'spec: {containers: [{name: side, image: " + registry + "/side}]}'"
	}
	const staged = "rollout: {}\n"
	for _, c := range []struct {
		header, allowed, warning string
		denied                   int
	}{
		{staged, "docker.io new.example.com", "is staged", 1},
		{staged, "docker.io new.example.com old.example.com", "is staged", 0},
		{"", "docker.io new.example.com", "loses its rollout", 0},
	} {
		p := previewerOf(t, staged+sidecarFrom("old.example.com"), c.header+sidecarFrom("new.example.com"))
		var err error
		if p.proposed.Policy.Images, err = policy.ParseAllowList(strings.Fields(c.allowed)); err != nil {
			t.Fatal(err)
		}
		if err := p.checkStable(t.Context(), p.stage(p.installed.Policy.Injector.Templates), web(t)); err != nil {
			t.Fatal(err)
		}
		if len(p.Denied) != c.denied || !strings.Contains(strings.Join(p.Warnings, ""), c.warning) {
			t.Errorf("%+v: got %+v", c, p.Preview)
		}
	}
}

func TestASelectorThatWouldNoLongerMatchIsAFailure(t *testing.T) {
	got := preview(t, "template: ''", "{override: [metadata.labels.app], template: 'metadata: {labels: {app: other}}'}")
	if len(got.Denied) != 1 || !strings.Contains(got.Denied[0].Reason, "selector") {
		t.Errorf("got %+v", got)
	}
}

func TestOverlay(t *testing.T) {
	const broken = "{apply: onRequest, template: '{{'}"
	labelled := func(label string) string {
		return "template: 'metadata: {labels: {" + label + ": \"{{ .Values.v }}\"}}'"
	}
	installed := written.Files(files{"a.yaml": labelled("a"), "b.yaml": labelled("b"), "broken.yaml": broken, "_values.yaml": "v: installed"})
	dir := t.TempDir()
	for name, text := range (files{"a.yaml": labelled("edited"), "c.yaml": labelled("c"), "broken.yaml": broken, "_values.yaml": "v: local"}) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for name, want := range map[string]map[string]string{
		"a.yaml":       {"edited": "installed", "b": "installed"},
		"c.yaml":       {"a": "installed", "b": "installed", "c": "installed"},
		"_values.yaml": {"a": "local", "b": "local"},
		"broken.yaml":  nil,
	} {
		edit, err := Proposal{Overlays: []string{filepath.Join(dir, name)}}.Read()
		if err != nil {
			t.Fatal(err)
		}
		var got map[string]string
		if set, err := edit.Load(t.Context(), installed); err == nil {
			req := drift.Creation(written.Object(t, "spec: {containers: [{name: app}]}"), templates.Namespace{})
			inject.Injector{Templates: set}.Inject(t.Context(), req)
			got = req.Object.Get("metadata", "labels").Strings()
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
