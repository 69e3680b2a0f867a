package inject_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"sigs.k8s.io/yaml"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

const (
	teamsCache = `params: {size: {default: small}}
template: |
  spec: {containers: [{name: cache, image: example.com/cache, args: [{{ .Params.size }}, "{{ len .Pod.spec.containers }}"]}]}
  appContainers: [{include: [injected], env: [{name: OPTS, value: -team, mode: append}]}]`
	platformsLogs = `params: {level: {default: info}}
template: |
  spec: {containers: [{name: logs, image: example.com/logs, args: [{{ .Params.level }}, "{{ len .Pod.spec.containers }}"]}]}
  appContainers: [{env: [{name: OPTS, value: -platform, mode: append}]}]`
)

// A tenancy is a platform's templates and those of one team.
type tenancy struct {
	*testing.T
	injector inject.Injector
	team     *templates.Set
}

func newTenancy(t *testing.T, platform, team map[string]string) tenancy {
	t.Helper()
	files := func(texts map[string]string) (files []templates.File) {
		for name, text := range texts {
			files = append(files, templates.File{Name: name + ".yaml", Text: []byte(text)})
		}
		return files
	}
	set, err := templates.Load(files(platform))
	if err != nil {
		t.Fatal(err)
	}
	own, _ := templates.LoadTeam(files(team)) // Some tests are about its faults.
	return tenancy{t, inject.Injector{Templates: set}, own}
}

func (n tenancy) pod(annotations string) *jsontree.Node {
	n.Helper()
	text, err := yaml.YAMLToJSON([]byte("{metadata: {name: web, annotations: {a: b, " + annotations + "}}, spec: {containers: [{name: app, image: example.com/app}]}}"))
	if err != nil {
		n.Fatal(err)
	}
	pod, err := inject.Parse(text)
	if err != nil {
		n.Fatal(err)
	}
	return pod
}

// inject also checks that the patch gives the edited pod, and that a denial leaves the pod as it came.
func (n tenancy) inject(pod *jsontree.Node) inject.Result {
	n.Helper()
	want := pod.JSON()
	result := n.injector.Inject(n.Context(), inject.Request{Object: pod, Kind: "Pod", Operation: "CREATE", Team: n.team})
	if len(result.Patch) > 0 {
		patch, err := jsonpatch.DecodePatch(result.Patch)
		if err == nil {
			want, err = patch.Apply(want)
		}
		if err != nil {
			n.Fatalf("%v in %s", err, result.Patch)
		}
	}
	if !jsonpatch.Equal(want, pod.JSON()) {
		n.Errorf("the patch gives\n%s\nbut the pod is\n%s", want, pod.JSON())
	}
	return result
}

// expect compares a line for each container: its name, arguments and OPTS.
func (n tenancy) expect(pod *jsontree.Node, want ...string) {
	n.Helper()
	var got []string
	for _, container := range pod.Get("spec", "containers").Items() {
		words := []string{container.Get("name").Str() + ":"}
		for _, arg := range container.Get("args").Items() {
			words = append(words, arg.Str())
		}
		for _, variable := range container.Get("env").Items() {
			words = append(words, variable.Get("value").Str())
		}
		got = append(got, strings.Join(words, " "))
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		n.Errorf("got %q, want %q", got, want)
	}
}

func TestWhatATeamAddsIsThePodsOwnToThePlatform(t *testing.T) {
	n := newTenancy(t, map[string]string{"logs": "apply: onRequest\n" + platformsLogs}, map[string]string{"cache": "apply: onRequest\n" + teamsCache})
	pod := n.pod(`sidecar.injector/templates: "logs,cache", sidecar.injector/cache.size: large, sidecar.injector/logs.level: debug`)
	own := pod.JSON()
	if result := n.inject(pod); result.Denial != nil || len(result.Warnings) > 0 {
		t.Fatalf("got %+v", result)
	}
	n.expect(pod, "app: -team -platform", "cache: large 1 -platform", "logs: debug 2")

	if again := n.inject(pod); again.Denial != nil || len(again.Patch)+len(again.Warnings) > 0 {
		t.Errorf("the second call gives %+v: %s", again, again.Patch)
	}
	if status := n.injector.Status(pod); len(status) != 2 || status[0].Name != "cache" || status[1].Name != "logs" {
		t.Errorf("the status is %v", status)
	}
	if n.injector.Undo(pod); !jsonpatch.Equal(own, pod.JSON()) {
		t.Errorf("undone, the pod is %s", pod.JSON())
	}
}

func TestATeamLeavesThePlatformsContainersAlone(t *testing.T) {
	platform := map[string]string{"logs": "template: 'spec: {containers: [{name: logs, image: example.com/logs}]}'"}
	n := newTenancy(t, platform, map[string]string{"opts": "template: 'appContainers: [{include: [injected], env: [{name: OPTS, value: -team}]}]'"})
	pod := n.pod("")
	tenancy{T: t, injector: n.injector}.inject(pod) // as injector inject does, which knows no teams
	for range 2 {
		n.inject(pod)
		n.expect(pod, "app: -team", "logs:")
	}
}

func TestATeamAndThePlatformAtOdds(t *testing.T) {
	const (
		required = "required: true\ntemplate: 'appContainers: [{env: [{name: AUDIT, value: strict}]}]'"
		sidecar  = "template: 'spec: {containers: [{name: side, image: example.com/side, env: [%s]}]}'"
	)
	for name, c := range map[string]struct {
		team              map[string]string
		annotations, want string
		containers        []string
	}{
		"its sidecar gets the required edits": {team: map[string]string{"side": fmt.Sprintf(sidecar, "")}, containers: []string{"app: strict", "side: strict"}},
		"it sets a required variable":         {team: map[string]string{"side": fmt.Sprintf(sidecar, "{name: AUDIT, value: none}")}, want: "env[AUDIT] is required", containers: []string{"app:"}},
		"it opts the pod out": {
			team: map[string]string{"side": "template: 'metadata: {labels: {sidecar-injection: disabled}}'"}, containers: []string{"app: strict"},
		},
		"it takes the platform's name": {team: map[string]string{"audit": fmt.Sprintf(sidecar, "")}, want: "audit.yaml is ignored", containers: []string{"app: strict"}},
		"it is broken":                 {team: map[string]string{"side": "template: '{{'"}, want: "side.yaml:1: the template does not load", containers: []string{"app:"}},
		"it is broken and skipped":     {team: map[string]string{"side": "template: '{{'"}, annotations: "sidecar.injector/skip: side", containers: []string{"app: strict"}},
		"the pod asks for neither's": {
			team: map[string]string{"side": fmt.Sprintf(sidecar, "")}, annotations: "sidecar.injector/templates: nothing", want: "(there are: audit, side)", containers: []string{"app:"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := newTenancy(t, map[string]string{"audit": required}, c.team)
			pod := n.pod(c.annotations)
			result := n.inject(pod)
			var said bytes.Buffer
			if result.Denial != nil {
				fmt.Fprint(&said, result.Denial)
			}
			for _, warning := range result.Warnings {
				fmt.Fprint(&said, warning)
			}
			if !strings.Contains(said.String(), c.want) || (c.want == "") != (said.Len() == 0) {
				t.Errorf("got %q, want %q", &said, c.want)
			}
			n.expect(pod, c.containers...)
		})
	}
}

func TestATeamEditsAnUpdateButNotInThePlatformsContainers(t *testing.T) {
	n := newTenancy(t,
		map[string]string{"logs": "template: 'spec: {containers: [{name: logs, image: example.com/logs}]}'"},
		map[string]string{"mirror": "template: 'appContainers: [{imageRewrite: [{from: example.com, to: example.org}]}]'"})
	old := n.pod("")
	n.inject(old)
	pod := old.Copy()
	for _, container := range pod.Get("spec", "containers").Items() {
		container.Set("image", jsontree.String("example.com/new"))
	}
	result := n.injector.Inject(t.Context(), inject.Request{Object: pod, Old: old, Kind: "Pod", Operation: "UPDATE", Team: n.team})
	const want = `{"op":"replace","path":"/spec/containers/0/image","value":"example.org/new"}`
	if patch := string(result.Patch); !strings.Contains(patch, want) || strings.Count(patch, `"path":"/spec/`) != 1 {
		t.Errorf("got %s and %v, want no change to the spec but %s", result.Patch, result.Denial, want)
	}
}
