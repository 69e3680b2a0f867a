package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/policy"
	"github.com/injector/injector/pkg/templates"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAllowList(t *testing.T) {
	for _, c := range []struct{ entry, allowed, refused string }{
		{"example.com", "example.com/a example.com/a/b:1", "example.com.example.org/a example.com:5000/a example.org/example.com/a example.com"},
		{"example.com/shop/", "example.com/shop:1 example.com/shop/web", "example.com/shopping example.com/shop/../a example.com/shop/Web"},
		{"localhost:5000", "localhost:5000/a", "localhost/a"},
		{"[::1]:5000", "[::1]:5000/a", "[::1]/a"},
		{"registry:5000", "registry:5000/a", "registry:5000 registry:5001/a"},
		{"registry:7/", "registry:7/a", "registry:7"},
		{"nginx", "nginx:1 docker.io/nginx index.docker.io/library/nginx", "nginx/a nginx-proxy"},
		{"team/app", "team/app docker.io/team/app/b", "team/apps app"},
		{"index.docker.io", "nginx team/app", "example.com/a"},
	} {
		list, err := policy.ParseAllowList([]string{c.entry})
		must(t, err)
		for images, want := range map[string]bool{c.allowed: true, c.refused: false} {
			for image := range strings.FieldsSeq(images) {
				if list.Allows(image) != want {
					t.Errorf("%s allows %s: %t", c.entry, image, !want)
				}
			}
		}
	}
	for _, entry := range []string{"", "*", "*.example.com", "https://example.com", "nginx:1.29", "redis:7", "ubuntu:20240101", "example.com/a:1", "example.com/a@sha256:00", "example.com//"} {
		if _, err := policy.ParseAllowList([]string{entry}); err == nil {
			t.Errorf("%q is taken for an entry", entry)
		}
	}
}

func podOf(t *testing.T, spec string) *jsontree.Node {
	t.Helper()
	text, err := yaml.YAMLToJSON([]byte("spec: {" + spec + "}"))
	must(t, err)
	pod, err := inject.Parse(text)
	must(t, err)
	return pod
}

func TestValidate(t *testing.T) {
	images, err := policy.ParseAllowList([]string{"example.com", "mirror.example.com"})
	must(t, err)
	set, err := templates.Load([]templates.File{{
		Name: "audit.yaml", Text: []byte("required: true\ntemplate: 'spec: {containers: [{name: audit, image: example.com/audit:1}]}'"),
	}})
	must(t, err)
	running := func(app, audit string) string {
		return fmt.Sprintf("containers: [{name: app, image: %q}, {name: audit, image: %q}]", app, audit)
	}
	const good, audit = "example.com/app", "example.com/audit:1"
	for name, c := range map[string]struct {
		spec, old, namespace, denied, warned string
		warnOnly                             bool
	}{
		"a good pod": {spec: running(good, audit)},
		"every offender is named": {
			spec:   running("a", audit) + ", initContainers: [{name: i, image: b}], volumes: [{name: v, image: {reference: c}}]",
			denied: `container "app" uses a, init container "i" uses b, volume "v" uses c; allowed images are under example.com, mirror.example.com`,
		},
		"a trial period":                {spec: running("a", audit), warnOnly: true, warned: `"app" uses a`},
		"a trial does not lift audit":   {spec: "containers: [{name: app, image: " + good + "}]", warnOnly: true, denied: "lacks spec.containers[audit]"},
		"an excluded namespace":         {spec: "containers: [{name: app, image: a}]", namespace: "kube-system"},
		"an old pod is updated":         {spec: "containers: [{name: app, image: a}]", old: "containers: [{name: app, image: a}]"},
		"an old image moves":            {spec: running("a", audit) + ", ephemeralContainers: [{name: e, image: a}]", old: running("a", audit), denied: `: ephemeral container "e" uses a;`},
		"the app's image changes":       {spec: running(good+":2", audit), old: running(good, audit)},
		"the required image changes":    {spec: running(good, "example.com/audit:2"), old: running(good, audit), denied: `image of container "audit" cannot change`},
		"only its registry host change": {spec: running(good, "mirror."+audit), old: running(good, audit)},
		"no containers":                 {spec: "containers: text", denied: "does not decode"},
	} {
		t.Run(name, func(t *testing.T) {
			p := policy.Policy{Injector: inject.Injector{Templates: set, ExcludeNamespaces: []string{"kube-system"}}, Images: images, WarnOnly: c.warnOnly}
			req := inject.Request{Object: podOf(t, c.spec), Kind: "Pod", Operation: "CREATE", Namespace: templates.Namespace{Name: c.namespace}}
			if c.old != "" {
				req.Operation = "UPDATE"
			}
			verdict := p.Validate(t.Context(), req, podOf(t, c.old))
			check := func(got []inject.Problem, want string) {
				t.Helper()
				if len(got) != min(1, len(want)) || (want != "" && !strings.Contains(got[0].String(), want)) {
					t.Errorf("got %v, want %q", got, want)
				}
			}
			check(verdict.Denials, c.denied)
			check(verdict.Warnings, c.warned)
		})
	}
}
