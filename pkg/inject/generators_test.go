package inject_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/injector/injector/internal/jsontree"
)

// These draw pods and templates as YAML in flow style. Names come from small sets, so that the two collide often.
// The first choice is always the plainest, since a failing case shrinks towards it.

func pick(t *rapid.T, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }

// maybe returns a member with one of the values, or as often nothing.
func maybe(t *rapid.T, name string, values ...string) string {
	if !rapid.Bool().Draw(t, name) {
		return ""
	}
	return name + ": " + pick(t, values...) + ", "
}

// some returns up to three of the keys, each made into an item, with commas between. A key that is given twice can repeat.
func some(t *rapid.T, keys string, item func(key string) string) string {
	all := strings.Fields(keys)
	var items []string
	for _, at := range rapid.SliceOfNDistinct(rapid.IntRange(0, len(all)-1), 0, min(3, len(all)), rapid.ID).Draw(t, keys) {
		items = append(items, item(all[at]))
	}
	return strings.Join(items, ", ")
}

// like makes items by putting the key in the place of each %, and one of the values in that of each ?.
func like(t *rapid.T, pattern string, values ...string) func(string) string {
	return func(key string) string {
		item := strings.ReplaceAll(pattern, "%", key)
		for strings.Contains(item, "?") {
			item = strings.Replace(item, "?", pick(t, values...), 1)
		}
		return item
	}
}

// field is left out if it is empty, as the API server leaves it out.
func field(name, brackets, items string) string {
	if items == "" {
		return ""
	}
	return name + ": " + brackets[:1] + items + brackets[1:] + ", "
}

func drawEnv(t *rapid.T, names string, modes ...string) string {
	return field("env", "[]", some(t, names, func(name string) string {
		mode := pick(t, modes...)
		start := "{name: " + name + ", "
		if mode != "" {
			start += "mode: " + mode + ", "
		}
		switch {
		case mode == "pairs":
			return start + "value: '" + pick(t, "k=1", "k=2,l=1", "m=1") + "'}"
		case (mode == "" || mode == "replace") && rapid.IntRange(0, 4).Draw(t, "source") == 4:
			return start + "valueFrom: {" + pick(t, "fieldRef: {fieldPath: metadata.name}", "secretKeyRef: {name: s, key: C, optional: true}") + "}}"
		}
		return start + "value: '" + pick(t, "p", "q", "p q", "p,r", "", "$(B)", "é\"", "k=1") + "'}"
	}))
}

// A topic is some fields that bear on each other. A case is about a few, so that it is small and its templates meet there.
// Each function draws those fields for the pod's author or, with a style, for a template. Either may be nil.
type topic struct {
	spec, container func(t *rapid.T, s *style) string
}

func topics() map[string]topic {
	return map[string]topic{
		"variables":  {container: drawVariables},
		"mounts":     {container: drawMounts},
		"resources":  {container: drawResources},
		"security":   {spec: drawPodSecurity, container: drawSecurity},
		"program":    {container: drawProgram},
		"affinity":   {spec: drawAffinity},
		"scheduling": {spec: drawScheduling},
		"network":    {spec: drawHosts, container: drawPorts},
		"finishing":  {spec: drawRestartPolicy},
		"lifecycle":  {container: drawLifecycle},
	}
}

// A focus is the topics of one case.
type focus []topic

func drawFocus(t *rapid.T) (f focus) {
	all := topics()
	names := rapid.SampledFrom(slices.Sorted(maps.Keys(all)))
	for _, name := range rapid.SliceOfNDistinct(names, 1, 3, rapid.ID).Draw(t, "topics") {
		f = append(f, all[name])
	}
	return f
}

func (f focus) spec(t *rapid.T, s *style) (text string) {
	for _, topic := range f {
		if topic.spec != nil {
			text += topic.spec(t, s)
		}
	}
	return text
}

func (f focus) container(t *rapid.T, s *style) (text string) {
	for _, topic := range f {
		if topic.container != nil {
			text += topic.container(t, s)
		}
	}
	return text
}

func drawVariables(t *rapid.T, s *style) string {
	sources := field("envFrom", "[]", some(t, "s t", like(t, "{secretRef: {name: %}}")))
	if s == nil {
		return sources + drawEnv(t, "A A B C", "")
	}
	return sources + drawEnv(t, "A B C", s.modes...)
}

func drawMounts(t *rapid.T, _ *style) string {
	return field("volumeMounts", "[]", some(t, "/a /b /c", like(t, "{name: shared, mountPath: %}")))
}

func drawResources(t *rapid.T, _ *style) string {
	return field("resources", "{}", pick(t, "", "requests: {cpu: '1'}", "limits: {cpu: '1'}", "requests: {cpu: '2'}", "limits: {cpu: '3'}",
		"limits: {cpu: '0.5', memory: 1Gi}", "requests: {cpu: '2'}, limits: {cpu: 2000m}", "requests: {cpu: '1', memory: 2Gi}, limits: {cpu: '4'}"))
}

func drawPodSecurity(t *rapid.T, _ *style) string {
	return field("securityContext", "{}", some(t, "runAsUser fsGroup", like(t, "%: ?", "7", "0")))
}

func drawSecurity(t *rapid.T, _ *style) string {
	capabilities := field("add", "[]", some(t, "CHOWN KILL", like(t, "%"))) + field("drop", "[]", some(t, "ALL NET_RAW", like(t, "%")))
	return field("securityContext", "{}", maybe(t, "runAsUser", "7", "0")+maybe(t, "readOnlyRootFilesystem", "true", "false")+field("capabilities", "{}", capabilities))
}

// drawProgram leaves out the author's image and command, which drawPod gives.
func drawProgram(t *rapid.T, s *style) string {
	text := maybe(t, "args", "[p]", "[q]") + maybe(t, "imagePullPolicy", "Always", "IfNotPresent")
	if s == nil {
		return text
	}
	return text + maybe(t, "wrapCommand", "[/w]", "[/w, --]", "[/v]") + maybe(t, "command", "[ours]") + maybe(t, "image", "other") +
		field("imageRewrite", "[]", some(t, "docker.io example.com example.com/team", like(t, "{from: %, to: ?}", "example.org", "example.net/hub")))
}

// drawAffinity gives a template one required node term at most, and no empty one.
func drawAffinity(t *rapid.T, s *style) string {
	const required, preferred = "requiredDuringSchedulingIgnoredDuringExecution", "preferredDuringSchedulingIgnoredDuringExecution"
	term := func(string) string {
		return "{" + field("matchExpressions", "[]", some(t, "a b c", like(t, "{key: %, operator: Exists}"))) +
			maybe(t, "matchFields", "[{key: metadata.name, operator: In, values: [node]}]") + "}"
	}
	terms := some(t, "first second third", term)
	if s != nil {
		terms = strings.TrimPrefix(term(""), "{}")
	}
	nodes := field(required, "{}", field("nodeSelectorTerms", "[]", terms)) +
		field(preferred, "[]", some(t, "a b", like(t, "{weight: 1, preference: {matchExpressions: [{key: %, operator: Exists}]}}")))
	apart := field(required, "[]", some(t, "zone host", like(t, "{topologyKey: %, labelSelector: {matchLabels: {a: p}}}")))
	return field("affinity", "{}", field("nodeAffinity", "{}", nodes)+field("podAntiAffinity", "{}", apart))
}

func drawScheduling(t *rapid.T, _ *style) string {
	spread := func(key string) string {
		topology, when, _ := strings.Cut(key, "/")
		return like(t, "{topologyKey: %, whenUnsatisfiable: "+when+", maxSkew: ?}", "1", "2")(topology)
	}
	return field("tolerations", "[]", some(t, "a b c", like(t, "{key: %, operator: Exists}"))) + maybe(t, "priorityClassName", "p", "q") +
		field("topologySpreadConstraints", "[]", some(t, "zone/DoNotSchedule zone/ScheduleAnyway host/DoNotSchedule", spread))
}

func drawHosts(t *rapid.T, _ *style) string {
	return maybe(t, "hostname", "p", "q") +
		field("hostAliases", "[]", some(t, "192.0.2.1 192.0.2.1 192.0.2.2", like(t, "{ip: %, hostnames: [?]}", "p", "q", "r")))
}

func drawPorts(t *rapid.T, s *style) string {
	numbers := "80 53"
	if s == nil {
		numbers += " 80"
	}
	return field("ports", "[]", some(t, numbers, like(t, "{containerPort: %?}", "", ", protocol: TCP", ", protocol: UDP")))
}

func drawLifecycle(t *rapid.T, _ *style) string {
	return field("lifecycle", "{}", some(t, "preStop postStart", like(t, "%: {exec: {command: [?]}}", "p", "q"))) +
		maybe(t, "readinessProbe", "{tcpSocket: {port: 80}}", "{httpGet: {port: 80}}")
}

// drawRestartPolicy is for the pod's author alone.
func drawRestartPolicy(t *rapid.T, s *style) string {
	if s != nil {
		return ""
	}
	return maybe(t, "restartPolicy", "Never", "OnFailure")
}

func drawLabels(t *rapid.T) string {
	return field("labels", "{}", some(t, "a x/y", like(t, "%: ?", "p", "q", "''")))
}

const (
	sharedVolume    = "volumes: [{name: shared, emptyDir: {}}], "
	withImageVolume = "volumes: [{name: shared, emptyDir: {}}, {name: site, image: {reference: example.com/team/site}}], "
)

func (f focus) drawPod(t *rapid.T) []byte {
	container := func(name string) string {
		return "{name: " + name + ", newerField: [1], image: " + pick(t, "own", "example.com/team/own:1", "docker.io/team/own", "example.org/own") +
			", " + maybe(t, "command", "[run]", "[/w, run]", "[run, /w, --]", "[/w, --, run]") + f.container(t, nil) + "}"
	}
	initContainer := func(name string) string { return pick(t, "{", "{restartPolicy: Always, ") + container(name)[1:] }
	return toJSON(t, "metadata: {name: web, "+drawLabels(t)+"}\nspec: {newerField: 9007199254740993, "+pick(t, sharedVolume, withImageVolume)+f.spec(t, nil)+
		field("initContainers", "[]", some(t, "migrate i1", initContainer))+
		"containers: ["+container("app")+", "+some(t, "worker c1", container)+"]}")
}

// A style is what drawn templates may do.
type style struct {
	headers []string
	modes   []string
	// unless needs the status annotation to choose alike on a second call.
	unless bool
	// accepts is the line of the header that lets templates do harm, or is empty.
	accepts string
}

// adding is for templates that replace nothing.
func adding() style {
	return style{
		headers: []string{"", "priority: -1", "position: {containers: first, initContainers: last}", "position: {after: [migrate]}"},
		modes:   []string{"", "append", "prepend", "union", "pairs"},
		unless:  true,
		accepts: "\nlint: {accept: [port-conflict]}",
	}
}

// replacing is for templates of every kind.
func replacing() style {
	s := adding()
	s.modes = append(s.modes, "replace")
	s.headers = append([]string{"", requiredHeader, requiredHeader},
		"priority: -1\noverride: [spec.hostname, spec.securityContext, metadata.labels, spec.priorityClassName, appContainers.imagePullPolicy]",
		"override: [appContainers.resources.limits, appContainers.securityContext, appContainers.lifecycle]",
		"override: [appContainers.resources, appContainers.image, appContainers.command, appContainers.args]")
	return s
}

const requiredHeader = "required: true"

func (f focus) drawTemplates(t *rapid.T, s *style) set {
	container := like(t, "{name: %, image: ?, command: [serve]}", "ours", "example.com/ours")
	drawn := set{}
	for i := range rapid.IntRange(1, 4).Draw(t, "templates") {
		header := pick(t, s.headers...)
		edit := func(string) string {
			text := "{include: [" + pick(t, "", "init", "injected", "init, injected", "debug") + "], " + f.container(t, s)
			if s.unless && header != requiredHeader {
				text += maybe(t, "unless", "{env: [A]}", "{envFrom: true}", "{env: [B, A_ORIGINAL]}", "{privileged: true}")
			}
			return text + "}"
		}
		drawn[fmt.Sprint("t", i)] = header + pick(t, "", "\ncombine: [spec.affinity]") + s.accepts + "\n---\nmetadata: {" + drawLabels(t) + "}\n" +
			"spec: {" + sharedVolume + f.spec(t, s) +
			field("initContainers", "[]", some(t, "i1 i2", container)) +
			field("containers", "[]", some(t, "c1 c2", container)) + "}\n" +
			"appContainers: [" + some(t, "first second", edit) + "]"
	}
	return drawn
}

// An addition is an item that someone else appends to a list of the pod's, or of its container app.
type addition struct{ path, item string }

// drawAdditions has the keys of the templates' items where the API server lets keys repeat, and values that no template has.
func drawAdditions(t *rapid.T) []addition {
	return rapid.SliceOfNDistinct(rapid.SampledFrom([]addition{
		{"spec containers", "{name: late, image: late, command: [late]}"},
		{"spec tolerations", "{key: late, operator: Exists}"},
		{"spec hostAliases", "{ip: 192.0.2.1, hostnames: [late]}"},
		{"spec topologySpreadConstraints", "{topologyKey: late, whenUnsatisfiable: DoNotSchedule, maxSkew: 9}"},
		{"app env", "{name: LATE, value: late}"},
		{"app env", "{name: A, value: late}"},
		{"app ports", "{containerPort: 80, name: late}"},
		{"app securityContext capabilities drop", "LATE"},
		{"app command", "late"},
	}), 1, 3, rapid.ID).Draw(t, "additions")
}

func withAdditions(t failer, object []byte, additions []addition) []byte {
	root := parse(t, object)
	for _, a := range additions {
		path, n := strings.Fields(a.path), root
		if path[0] == "app" {
			containers := root.Get("spec", "containers").Items()
			path, n = path[1:], containers[slices.IndexFunc(containers, func(c *jsontree.Node) bool { return c.StrAt("name") == "app" })]
		}
		for _, step := range path[:len(path)-1] {
			n = n.Ensure(step, jsontree.KindObject)
		}
		item, err := jsontree.ParseAll(string(toJSON(t, a.item)))
		must(t, err)
		list := n.Ensure(path[len(path)-1], jsontree.KindArray)
		list.Insert(list.Len(), item)
	}
	return root.JSON()
}
