package drift

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/testbed/seeded"
	"github.com/injector/injector/internal/testbed/written"
	"github.com/injector/injector/pkg/templates"
)

const logs = `template: |
  spec:
    initContainers:
    - name: shipper
      image: shipper:1
      restartPolicy: Always
      args: [{{ .Namespace.labels.team }}, {{ .ServiceAccount.annotations.role }}]
  {{- if eq .Workload.name "other" }}
    hostname: unused
  {{- end }}
  appContainers:
  - env: [{name: OWN, value: theirs}]
    imagePullPolicy: Never
  - names: [absent]
    env: [{name: NOWHERE, value: one}]
`

func usual() world { return world{files: files{"logs.yaml": logs}, team: "red", role: "reader"} }

func replacing(old, text string) func(*world) {
	return func(w *world) { w.files["logs.yaml"] = strings.Replace(logs, old, text, 1) }
}

func adding(name, text string) func(*world) { return func(w *world) { w.files[name] = text } }

func TestOutdatedMeansThatARestartWouldChangeSomething(t *testing.T) {
	for name, c := range map[string]struct {
		edit   func(*world)
		want   State
		change string
	}{
		"nothing":                       {func(*world) {}, Current, ""},
		"a comment":                     {replacing("  spec:", "  # a comment\n  spec:"), Current, ""},
		"an unused value":               {adding("_values.yaml", "unused: 1"), Current, ""},
		"a branch that is not taken":    {replacing("unused", "changed"), Current, ""},
		"an edit for no container":      {replacing("value: one", "value: two"), Current, ""},
		"a value that gives way":        {replacing("theirs", "changed"), Current, ""},
		"a template that adds nothing":  {adding("own.yaml", "template: 'appContainers: [{env: [{name: OWN, value: x}]}]'"), Current, ""},
		"a template that renders empty": {adding("empty.yaml", "template: ''"), Current, ""},
		"a default that is there":       {adding("cpu.yaml", "template: 'appContainers: [{resources: {requests: {cpu: 1}}}]'"), Current, ""},
		"an image":                      {replacing("shipper:1", "shipper:2"), Outdated, `spec.initContainers[shipper].image: "shipper:1" -> "shipper:2"`},
		"a printed label":               {func(w *world) { w.team = "blue" }, Outdated, `spec.initContainers[shipper].args: ["red","reader"] -> ["blue","reader"]`},
		"a printed account":             {func(w *world) { w.role = "writer" }, Outdated, `spec.initContainers[shipper].args: ["red","reader"] -> ["red","writer"]`},
		"a removal":                     {func(w *world) { w.files = nil }, Outdated, `removes spec.initContainers[shipper]: "shipper:1"`},
		"a new override": {
			replacing("template:", "override: [appContainers.imagePullPolicy]\ntemplate:"), Outdated,
			`spec.containers[app].imagePullPolicy: "IfNotPresent" -> "Never"`,
		},
		"a new template": {
			adding("tz.yaml", "template: 'appContainers: [{env: [{name: TZ, value: UTC}]}]'"), Missing,
			`adds spec.containers[app].env[TZ]: {"name":"TZ","value":"UTC"}`,
		},
		"a value that no longer gives way": {
			replacing("value: theirs", "value: theirs, mode: replace"), Outdated,
			`spec.containers[app].env[OWN].value: "mine" -> "theirs"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := usual()
			w.limitRange = true
			pod := w.create(t, w.workload(t, "Deployment", "", ""))
			c.edit(&w)
			controller := w.workload(t, "Deployment", "", "")
			for _, owner := range []Workload{controller, WorkloadOfPod(controller.ID, pod, controller.NamespaceData)} {
				got := w.assess(t, owner, pod)
				if got.State != c.want || strings.Join(got.Changes, "\n") != c.change {
					t.Errorf("got %s (%s) with %q, want %s with %q", got.State, got.Reason, got.Changes, c.want, c.change)
				}
			}
		})
	}
}

func TestAnEditDoesNotHideAChangedLabel(t *testing.T) {
	w := usual()
	pod := w.create(t, w.workload(t, "Deployment", "", ""))
	replacing("  spec:", "  # a comment\n  spec:")(&w)
	w.team = "blue"
	if got := w.assess(t, w.workload(t, "Deployment", "", ""), pod); !strings.Contains(got.Reason, "namespace") {
		t.Errorf("got %+v", describe(got))
	}
}

func TestAPodWithoutDigestsIsJudgedByItsHash(t *testing.T) {
	w := usual()
	pod := w.create(t, w.workload(t, "Deployment", "", ""))
	status := pod.Get("metadata", "annotations", "sidecar.injector/status").Str()
	older := regexp.MustCompile(`,"(edits|reads)":"\w*"`).ReplaceAllString(status, "")
	if older == status {
		t.Fatalf("no digests in %s", status)
	}
	mark(pod, "annotations", "sidecar.injector/status", older)

	w.team = "blue"
	if got := w.assess(t, w.workload(t, "Deployment", "", ""), pod); got.State != Current {
		t.Errorf("with the same hash: %+v", describe(got))
	}
	w.team = "red"
	replacing("  spec:", "  # a comment\n  spec:")(&w)
	if got := w.assess(t, w.workload(t, "Deployment", "", ""), pod); got.State != Outdated {
		t.Errorf("with another hash: %+v", describe(got))
	}
}

// neighbours are what other webhooks do to pods.
func neighbours(t written.T) map[string]func(*jsontree.Node) {
	eachContainer := func(edit func(*jsontree.Node)) func(*jsontree.Node) {
		return func(pod *jsontree.Node) {
			for _, container := range Containers(pod) {
				edit(container)
			}
		}
	}
	return map[string]func(*jsontree.Node){
		"mesh": func(pod *jsontree.Node) {
			add(pod.Get("spec"), "containers", written.Object(t, `{name: proxy, image: "proxy:1"}`))
		},
		"mirror": eachContainer(func(container *jsontree.Node) {
			container.Set("image", jsontree.String("mirror.example.com/"+strings.TrimPrefix(container.Get("image").Str(), "mirror.example.com/")))
		}),
		"zone":  eachContainer(func(container *jsontree.Node) { add(container, "env", written.Object(t, "{name: TZ, value: CET}")) }),
		"label": func(pod *jsontree.Node) { mark(pod, "labels", "mesh", "member") },
		"param": func(pod *jsontree.Node) { mark(pod, "annotations", "sidecar.injector/level.level", "debug") },
	}
}

func TestAPodThatHasJustBeenMadeIsCurrent(t *testing.T) {
	optional := files{
		"name.yaml":    `template: 'appContainers: [{env: [{name: POD, value: "{{ .Pod.metadata.name | default "none" }}"}]}]'`,
		"labels.yaml":  `template: 'metadata: {annotations: {mesh: "{{ .Pod.metadata.labels.mesh | default "none" }}"}}'`,
		"images.yaml":  `template: 'metadata: {annotations: {image: "{{ (index .Pod.spec.containers 0).image }}"}}'`,
		"matched.yaml": `{match: {selector: {matchLabels: {mesh: member}}}, template: 'metadata: {labels: {meshed: member}}'}`,
		"proxy.yaml":   `template: 'appContainers: [{names: [proxy], env: [{name: PROXY, value: one}]}]'`,
		"tz.yaml":      `template: 'appContainers: [{names: [app], env: [{name: TZ, value: UTC}]}]'`,
		"cpu.yaml":     `template: 'appContainers: [{resources: {requests: {cpu: 1}}}]'`,
		"level.yaml":   `{params: {level: {default: info}}, template: 'metadata: {labels: {level: "{{ .Params.level }}"}}'}`,
	}
	seeded.Check(t, func(t *rapid.T) {
		w := usual()
		for _, name := range slices.Sorted(maps.Keys(optional)) {
			if rapid.Bool().Draw(t, name) {
				w.files[name] = optional[name]
			}
		}
		others := neighbours(t)
		for _, name := range slices.Sorted(maps.Keys(others)) {
			switch rapid.SampledFrom([]string{"absent", "before", "after"}).Draw(t, name) {
			case "before":
				w.before = append(w.before, others[name])
			case "after":
				w.after = append(w.after, others[name])
			}
		}
		w.again, w.limitRange = rapid.Bool().Draw(t, "again"), rapid.Bool().Draw(t, "limitRange")
		owner := w.workload(t, rapid.SampledFrom([]string{"Deployment", "StatefulSet", "DaemonSet", "Job"}).Draw(t, "kind"), "", "")
		pod := w.create(t, owner)

		if got := w.assess(t, owner, pod); got.State != Current {
			t.Fatalf("just made: %+v", describe(got))
		}
		// With reinvocationPolicy: Never, the injector has not seen what later webhooks did, so its own pod cannot vouch for it.
		if w.again || len(w.after) == 0 {
			w.files["_values.yaml"] = "unused: 1"
		}
		if got := w.assess(t, owner, pod); got.State != Current {
			t.Fatalf("after an unused value: %+v", describe(got))
		}
		replacing("shipper:1", "shipper:2")(&w)
		if got := w.assess(t, owner, pod); got.State != Outdated || !slices.Equal(got.StaleTemplates, []string{"logs"}) {
			t.Fatalf("after a new image: %+v", describe(got))
		}
	})
}

func TestALostRestartPolicyIsReported(t *testing.T) {
	w := usual()
	w.after = append(w.after, func(pod *jsontree.Node) { pod.Get("spec", "initContainers").Items()[0].Delete("restartPolicy") })
	owner := w.workload(t, "Deployment", "", "")
	got := w.assess(t, owner, w.create(t, owner))
	if got.State != Current || len(got.Problems) != 1 || !strings.Contains(got.Problems[0], "shipper has lost its restartPolicy") {
		t.Errorf("got %+v", describe(got))
	}
}

func TestASelectorThatWouldNoLongerMatchIsAFailure(t *testing.T) {
	w := world{files: files{"label.yaml": "{override: [metadata.labels.app], template: 'metadata: {labels: {app: other}}'}"}}
	got := w.assess(t, w.workload(t, "Deployment", "", ""))
	if got.State != Failing || got.Obstacle == "" || !strings.Contains(got.Reason, "selector") {
		t.Errorf("got %+v", describe(got))
	}
}

func TestABrokenOptionalTemplateMakesNoPodOutdated(t *testing.T) {
	w := usual()
	w.files["logs.yaml"] = "onError: skip\n" + logs
	owner := w.workload(t, "Deployment", "", "")
	pod := w.create(t, owner)
	broken, _ := templates.Load(written.Files(files{"logs.yaml": "{onError: skip, template: '{{'}"}))
	got, err := Assess(t.Context(), w.chain(t).With(broken), owner, []*jsontree.Node{pod})
	if err != nil || got.State != Current {
		t.Errorf("got %+v, %v", describe(got), err)
	}
}

func TestAWorkloadGetsItsOwnTemplates(t *testing.T) {
	stable, candidate := usual(), usual()
	replacing("shipper:1", "shipper:2")(&candidate)
	chain := stable.chain(t)
	chain.TemplatesFor = func(_ templates.Namespace, w templates.Workload) *templates.Set {
		if w == (templates.Workload{Kind: "Deployment", Name: "web"}) {
			return written.Templates(t, candidate.files)
		}
		return written.Templates(t, stable.files)
	}
	for kind, want := range map[string]State{"Deployment": Outdated, "StatefulSet": Current} {
		owner := stable.workload(t, kind, "", "")
		got, err := Assess(t.Context(), chain, owner, []*jsontree.Node{stable.create(t, owner)})
		if err != nil || got.State != want {
			t.Errorf("%s: got %+v, %v", kind, describe(got), err)
		}
		before, err := NextOf(t.Context(), stable.chain(t), owner)
		if err != nil {
			t.Fatal(err)
		}
		after, err := NextOf(t.Context(), chain, owner)
		if err != nil {
			t.Fatal(err)
		}
		if differs := before.Differs(after, chain.Policy.Injector.StatusKey()); differs != (want == Outdated) {
			t.Errorf("%s: differs is %t", kind, differs)
		}
	}
}

func TestAWorkloadThatLacksPodsBecauseTheyAreRefusedIsFailing(t *testing.T) {
	w := usual()
	owner := w.workload(t, "StatefulSet", "replicas: 2,", "")
	created := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		pods int
		at   time.Time
		want State
	}{{0, created, Failing}, {1, created, Failing}, {1, created.Add(-time.Minute), Current}, {2, created, Current}} {
		judge, err := NewJudge(t.Context(), w.chain(t), owner)
		for range c.pods {
			if err == nil {
				_, err = judge.Add(t.Context(), w.create(t, owner))
			}
		}
		if err != nil {
			t.Fatal(err)
		}
		judge.Refused(FailedCreation{At: c.at, Message: "no"})
		if got := judge.Report(); got.State != c.want {
			t.Errorf("%+v: got %+v", c, describe(got))
		}
	}
}

func TestWhichRestartsAreUnfinished(t *testing.T) {
	const (
		rolling  = "conditions: [{type: Progressing, reason: ReplicaSetUpdated}]"
		finished = "conditions: [{type: Progressing, reason: NewReplicaSetAvailable}]"
	)
	for name, c := range map[string]struct {
		kind, spec, status string
		stamps             []string // of its pods; its own is "new"
		want               bool
	}{
		"its only pod is gone":        {"StatefulSet", "", "currentRevision: a, updateRevision: b", nil, true},
		"its only pod is terminating": {"StatefulSet", "", "replicas: 1, currentRevision: a, updateRevision: b", nil, true},
		"its new pod is not ready":    {"StatefulSet", "", "replicas: 1, updatedReplicas: 1, currentRevision: a, updateRevision: b", []string{"new"}, true},
		"its pod failed much later":   {"StatefulSet", "", "replicas: 1, updatedReplicas: 1, currentRevision: b, updateRevision: b", []string{"new"}, false},
		"an old pod is left":          {"Deployment", "", "replicas: 2, updatedReplicas: 1, " + rolling, []string{"old", "new"}, true},
		"it is paused":                {"Deployment", "paused: true,", "replicas: 2, updatedReplicas: 1, " + rolling, []string{"old", "new"}, false},
		"its team is deploying":       {"Deployment", "", "replicas: 2, updatedReplicas: 1, " + rolling, []string{"new", "new"}, false},
		"it ended long ago":           {"Deployment", "", "replicas: 1, updatedReplicas: 1, " + finished, []string{"new"}, false},
		"one of many nodes is down":   {"DaemonSet", "", "desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 1", []string{"new", "new"}, false},
	} {
		w := usual()
		owner := w.workload(t, c.kind, "replicas: 1,"+c.spec, "status: {"+c.status+"},")
		var pods []*jsontree.Node
		for _, stamp := range c.stamps {
			mark(owner.Template(), "annotations", RestartAnnotation, stamp)
			pods = append(pods, w.create(t, owner))
		}
		mark(owner.Template(), "annotations", RestartAnnotation, "new")
		if got := w.assess(t, owner, pods...); got.Unfinished != c.want {
			t.Errorf("%s: got %+v", name, describe(got))
		}
	}
}

func TestOnlyAStaleUnreadyPodOfAStatefulSetIsToBeDeleted(t *testing.T) {
	good, bad := usual(), usual()
	replacing("shipper:1", "shipper:typo")(&bad)
	got := map[string]string{}
	for _, kind := range []string{"StatefulSet", "Deployment"} {
		owner := good.workload(t, kind, "replicas: 1,", "")
		ready := bad.create(t, owner)
		ready.Set("status", written.Object(t, "conditions: [{type: Ready, status: 'True'}]"))
		for name, pod := range map[string]*jsontree.Node{"current": good.create(t, owner), "ready": ready, "stuck": bad.create(t, owner)} {
			if command := good.assess(t, owner, pod).Unstick; command != "" {
				got[kind+" "+name] = command
			}
		}
	}
	if diff := cmp.Diff(map[string]string{"StatefulSet stuck": "kubectl -n shop delete pod web-7"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestADefaultBeneathEnvFromCounts(t *testing.T) {
	zone := func(name string) world {
		return world{files: files{"tz.yaml": "template: 'appContainers: [{env: [{name: TZ, value: " + name + "}]}]'"}}
	}
	of := zone("UTC").workload(t, "Deployment", "", "")
	add(containerNamed(of.Template(), "app"), "envFrom", written.Object(t, "{configMapRef: {name: settings}}"))
	got := zone("CET").assess(t, of, zone("UTC").create(t, of))
	if diff := cmp.Diff([]string{`spec.containers[app].env[TZ].value: "UTC" -> "CET"`}, got.Changes); got.State != Outdated || diff != "" {
		t.Errorf("%s\n%s", describe(got), diff)
	}
}

func TestSiblingsAreJudgedOnceUnlessTheyDiffer(t *testing.T) {
	w := usual()
	of := w.workload(t, "Deployment", "", "")
	first := w.create(t, of)
	sibling := func(pairs ...string) *jsontree.Node {
		return written.Object(t, strings.NewReplacer(pairs...).Replace(string(first.JSON())))
	}
	base := of.Origin().likenessOf(sibling())
	if of.Origin().likenessOf(sibling("x7k2p", "b5c6d", "node-1", "node-2", "access-abcde", "access-fghjk", `"1234"`, `"5678"`)) != base {
		t.Error("a sibling with another name, node and token is judged anew")
	}
	got := w.assess(t, of, first, sibling("shipper:1", "shipper:0"), first)
	if got.StalePods != 1 || !slices.Equal(got.Images, []string{"shipper:0", "shipper:1"}) {
		t.Errorf("got %s", describe(got))
	}
}
