package cases

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/pkg/inject"
)

const (
	template = "template: |\n  appContainers: [{args: [-a, -b], env: [{name: TZ, value: UTC}, {name: LANG, value: C}]}]\n" +
		"  spec: {volumes: [{name: v, emptyDir: {}}]}\n"
	podSpec    = "{containers: [{name: first, image: a}, {name: app, image: a}]}"
	pod        = "{apiVersion: v1, kind: Pod, spec: " + podSpec + "}"
	deployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: " + podSpec + "}}}"
)

// runOne runs a file with one test, and returns its failure and what the file holds afterwards.
func runOne(t *testing.T, suite Suite, text string) (failure, after string) {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, "tests", "a.yaml")
	for _, err := range []error{
		os.Mkdir(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600), os.WriteFile(filepath.Join(dir, "a.yaml"), []byte(template), 0o600),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	suite.InjectorFor = func(source.Bundle) (inject.Injector, error) { return inject.Injector{}, nil }
	reports, err := suite.Run(t.Context(), []string{dir}, nil)
	if err != nil {
		return err.Error(), text
	}
	if reports[0].Failure != nil {
		failure = reports[0].Failure.Error()
	}
	saved, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return failure, string(saved)
}

func TestContains(t *testing.T) {
	const zone = "{containers: [{name: app, env: [{name: TZ, value: UTC}]}]}"
	for _, c := range []struct{ input, contains, failure string }{
		{pod, "{spec: " + zone + "}", ""},
		{pod, "{spec: {containers: [{env: [{name: LANG}, {value: UTC}], args: [-b]}]}}", ""},
		{pod, "{spec: {volumes: [{name: v, emptyDir: {}, secret: null}], tolerations: []}, metadata: {labels: {a: null}}}", ""},
		{deployment, "{spec: " + zone + "}", ""},
		{deployment, "{spec: {template: {spec: " + zone + "}}}", ""},
		{deployment, "{kind: Deployment, metadata: {name: web}}", ""},

		{pod, "{spec: {containers: [{name: app, env: [{name: TZ, value: CET}]}]}}", "+      value: UTC"},
		{pod, "{spec: {containers: [{name: other}]}}", "name: other"},
		{pod, "{spec: {containers: [{name: app, args: [-c]}]}}", "-    - -c"},
		{pod, "{spec: {volumes: [{name: v, secret: {}}]}}", "secret: {}"},
		{pod, "{spec: {volumes: []}}", "name: v"},
		{deployment, "{spec: {volumes: null}}", "name: v"},
		{pod, "{spec: {volume: null}}", `spec.volume: unknown field; did you mean "volumes"?`},
		{deployment, "{spec: {containers: [{name: app, envs: []}]}}", `spec.containers[0].envs: unknown field; did you mean "env"?`},
		{deployment, "{spec: {template: {spec: {volume: null}}}}", "spec.template.spec.volume: unknown field"},
		{deployment, "{kind: Deployment, spec: {replicas: null}}", ""},
		{"{apiVersion: v1, kind: Pod, spec: {newer: 1, containers: [{name: app, image: a}]}}", "{spec: {newer: 1}}", ""},
		{"{apiVersion: v1, kind: Service, spec: {}}", "{spec: {ports: null}}", ""},
		{pod, "{}", "contains: expected a map"},
		{pod, "[a]", "contains: expected a map"},
	} {
		failure, _ := runOne(t, Suite{}, "kind: Test\ninput: "+c.input+"\nexpect: {contains: "+c.contains+"}\n")
		if (failure == "") != (c.failure == "") || !strings.Contains(failure, c.failure) {
			t.Errorf("%s: got %q, want %q", c.contains, failure, c.failure)
		}
	}
}

func TestUpdateKeepsAPartAPartAndTheLineEnds(t *testing.T) {
	before := strings.ReplaceAll("# The zone.\nkind: Test\ninput: "+pod+"\nexpect:\n  contains:\n    spec:\n      containers:\n"+
		"      - name: app\n        env:\n        - name: TZ\n          value: CET\n", "\n", "\r\n")
	failure, after := runOne(t, Suite{Update: true}, before)
	if want := strings.Replace(before, "CET", "UTC", 1); failure != "" || after != want {
		t.Errorf("got the failure %q and the file\n%q, want\n%q", failure, after, want)
	}
}

func TestUpdateDoesNotTurnAMisspeltFieldIntoAnAbsentOne(t *testing.T) {
	before := "kind: Test\ninput: " + pod + "\nexpect: {contains: {spec: {containers: [{name: app, imag: a}]}}}\n"
	if failure, after := runOne(t, Suite{Update: true}, before); !strings.Contains(failure, "imag: unknown field") || after != before {
		t.Errorf("got the failure %q and the file\n%s", failure, after)
	}
}
