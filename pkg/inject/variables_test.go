package inject_test

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/pkg/inject"
)

// sourceData has the data of ConfigMaps and Secrets by name.
type sourceData map[string]map[string]string

var kubeletReference = regexp.MustCompile(`\$\$|\$\(\w+\)`)

// programSees returns a container's variables as the kubelet works them out. A source that is no key gives <field>.
func programSees(container *jsontree.Node, sources sourceData, image []string) map[string]string {
	seen := map[string]string{}
	for _, source := range container.Get("envFrom").Items() {
		for key, value := range sources[source.Get("configMapRef").StrAt("name")+source.Get("secretRef").StrAt("name")] {
			seen[source.StrAt("prefix")+key] = value
		}
	}
	for _, variable := range container.Get("env").Items() {
		name, from := variable.StrAt("name"), variable.Get("valueFrom").Items()
		switch {
		case from == nil:
			seen[name] = kubeletReference.ReplaceAllStringFunc(variable.StrAt("value"), func(text string) string {
				if value, exists := seen[strings.Trim(text, "$()")]; exists {
					return value
				}
				return strings.Replace(text, "$$", "$", 1)
			})
		case from[0].Get("key") == nil:
			seen[name] = "<field>"
		default:
			if value, exists := sources[from[0].StrAt("name")][from[0].StrAt("key")]; exists {
				seen[name] = value
			}
		}
	}
	for _, item := range image {
		name, value, _ := strings.Cut(item, "=")
		if _, isHidden := seen[name]; !isHidden {
			seen[name] = value
		}
	}
	return seen
}

func appOf(t failer, object []byte) *jsontree.Node {
	t.Helper()
	containers := parse(t, object).Get("spec", "containers").Items()
	return containers[slices.IndexFunc(containers, func(c *jsontree.Node) bool { return c.StrAt("name") == "app" })]
}

// everyImage gives all images the same platforms.
func everyImage(platforms ...podspec.ImagePlatform) podspec.Images {
	return podspec.ImagesFunc(func(string) podspec.ImageConfig {
		return podspec.ImageConfig{State: podspec.ImageKnown, Platforms: platforms}
	})
}

func imageWith(env ...string) podspec.Images {
	return everyImage(podspec.ImagePlatform{OS: "linux", Env: env})
}

func unknownImages(state podspec.ImageState) podspec.Images {
	return podspec.ImagesFunc(func(string) podspec.ImageConfig { return podspec.ImageConfig{State: state, Why: "for a reason"} })
}

func withEnv(variables string) string { return "appContainers: [{env: [" + variables + "]}]" }

const (
	appendAgent  = "{name: V, value: -agent, mode: append}"
	appendFolder = "{name: PATH, value: /tools, mode: append, separator: ':'}"
	fromSettings = "envFrom: [{configMapRef: {name: settings}}]"
	optionalV    = "{name: V, valueFrom: {secretKeyRef: {name: own, key: k, optional: true}}}"
)

func TestWhatAProgramSeesInEachMode(t *testing.T) {
	for _, c := range []struct {
		header, variable string
		// The image has a=image and the source a=source, where they have the variable.
		neither, image, source string
	}{
		{"", "value: a=ours", "a=ours", "a=ours", "a=source"},
		{"", "value: a=ours, mode: replace", "a=ours", "a=ours", "a=ours"},
		{"", "value: a=ours, mode: append", " a=ours", "a=image a=ours", "a=source a=ours"},
		{"", "value: a=ours, mode: prepend, separator: ':'", "a=ours:a=ours", "a=ours:a=image", "a=ours:a=source"},
		{"", "value: a=ours, mode: union", "a=ours,a=ours", "a=image,a=ours", "a=source,a=ours"},
		{"", "value: a=ours, mode: pairs", "a=ours,a=ours", "a=ours,a=image", "a=ours,a=source"},
		{"override: [appContainers.env]", "value: a=ours", "a=ours", "a=ours", "a=ours"},
		{"required: true", "value: a=ours", "a=ours", "a=ours", "a=ours"},
		{"required: true", "value: a=ours, mode: append", " a=ours", "a=image a=ours", "a=source a=ours"},
		{"required: true", "value: a=ours, mode: pairs", "a=ours,a=ours", "a=ours,a=ours", "a=source,a=ours"},
	} {
		t.Run(c.header+" "+c.variable, func(t *testing.T) {
			injector := set{"t": c.header + "\n---\n" + withEnv("{name: V, "+c.variable+"}")}.injector(t)
			sent := pod(t, "", fromSettings)
			hasV := sourceData{"settings": {"V": "a=source"}}
			for _, world := range []struct {
				image   []string
				sources sourceData
				want    string
			}{{nil, nil, c.neither}, {[]string{"V=a=image"}, nil, c.image}, {nil, hasV, c.source}, {[]string{"V=a=image"}, hasV, c.source}} {
				injector.Images = imageWith(world.image...)
				got, result := admit(t, injector, request(t, sent))
				if seen := programSees(appOf(t, got), world.sources, world.image)["V"]; seen != world.want || result.Denial != nil || result.Warnings != nil {
					t.Errorf("with %v and %v it sees %q, want %q; %v %v", world.image, world.sources, seen, world.want, result.Denial, result.Warnings)
				}
			}
		})
	}
}

func TestVariablesFromEnvFrom(t *testing.T) {
	const env = "spec containers 0 env"
	ref := func(name, kind, object, key string) string {
		return fmt.Sprintf("{name: %s, valueFrom: {%sKeyRef: {name: %s, key: %s, optional: true}}}", name, kind, object, key)
	}
	settings := ref("V_ORIGINAL", "configMap", "settings", "V")
	runScenarios(t, map[string]scenario{
		"a default is followed by each source that can have it": {
			templates: set{"t": withEnv("{name: APP_TZ, value: UTC}")},
			app: "envFrom: [{secretRef: {name: a}}, {prefix: DB_, secretRef: {name: b}}, {prefix: APP_, configMapRef: {name: c}}, " +
				"{prefix: APP_TZ, secretRef: {name: d}}]",
			want: map[string]string{env: "[{name: APP_TZ, value: UTC}, " + ref("APP_TZ", "secret", "a", "APP_TZ") + ", " + ref("APP_TZ", "configMap", "c", "TZ") + "]"},
		},
		"a name that no key can have has no sources": {
			templates: set{"t": withEnv("{name: 'a:b', value: x}")}, app: fromSettings,
			want: map[string]string{env: "[{name: 'a:b', value: x}]"},
		},
		"a source that a later template adds counts": {
			templates: set{"a": withEnv(appendAgent), "b": "appContainers: [{" + fromSettings + "}]"},
			want:      map[string]string{env: "[{name: V_ORIGINAL, value: ''}, " + settings + ", {name: V, value: $(V_ORIGINAL) -agent}]"},
		},
		"an extension starts from another template's default": {
			templates: set{"a": withEnv("{name: V, value: -default}"), "b": withEnv(appendAgent)}, app: fromSettings,
			want: map[string]string{env: "[{name: V_ORIGINAL, value: -default}, " + settings + ", {name: V, value: $(V_ORIGINAL) -agent}]"},
		},
		"an optional source falls back on envFrom and the image": {
			templates: set{"t": withEnv(appendAgent)}, app: fromSettings + ", env: [" + optionalV + "]", images: imageWith("V=-Xmx1g"),
			want: map[string]string{env: "[{name: V_ORIGINAL, value: -Xmx1g}, " + settings + ", " + ref("V_ORIGINAL", "secret", "own", "k") +
				", {name: V, value: $(V_ORIGINAL) -agent}]"},
		},
		"an optional source falls back on the earlier entry": {
			templates: set{"t": withEnv(appendAgent)}, app: fromSettings + ", env: [{name: V, value: -first}, " + optionalV + "]",
			want: map[string]string{env: "[{name: V, value: -first}, {name: V_ORIGINAL, value: $(V)}, " + ref("V_ORIGINAL", "secret", "own", "k") +
				", {name: V, value: $(V_ORIGINAL) -agent}]"},
		},
		"the container's own NAME_ORIGINAL is left alone": {
			templates: set{"t": withEnv(appendAgent)}, app: fromSettings + ", env: [{name: V_ORIGINAL, value: mine}]",
			unchanged: true, warning: `the name "V_ORIGINAL" is taken`,
		},
		"pairs go before a reference": {
			templates: set{"t": withEnv("{name: V, value: 'a=1,b=1', mode: pairs}")}, app: "env: [{name: V, value: 'a=0,$(MORE)'}]",
			want: map[string]string{env + " 0 value": "'b=1,a=0,$(MORE)'"},
		},
		"required pairs go after a reference": {
			templates: set{"t": required + withEnv("{name: V, value: a=1, mode: pairs}")}, app: "env: [{name: V, value: 'a=1,b=$(MORE)'}]",
			want: map[string]string{env + " 0 value": "'a=1,b=$(MORE),a=1'"},
		},
	})
}

func TestVariablesFromTheImage(t *testing.T) {
	const value = "spec containers 0 env 0 value"
	amd := podspec.ImagePlatform{OS: "linux", Architecture: "amd64", Env: []string{"V=-amd", "PATH=/bin"}}
	arm := podspec.ImagePlatform{OS: "linux", Architecture: "arm64", Env: []string{"V=-arm", "PATH=/bin"}}
	agent, folder := set{"t": withEnv(appendAgent)}, set{"t": withEnv(appendFolder)}
	runScenarios(t, map[string]scenario{
		"its text stays text": {templates: agent, images: imageWith("V=$(HOME) $$"), want: map[string]string{value: "$$(HOME) $$$$ -agent"}},
		"nothing is doubled": {
			templates: set{"a": withEnv(appendAgent), "b": withEnv("{name: V, value: -Xmx1g, mode: prepend}")},
			images:    imageWith("V=-agent -Xmx1g"), want: map[string]string{value: "-agent -Xmx1g"},
		},
		"its pairs win, but not over required ones": {
			templates: set{"t": withEnv("{name: V, value: 'a=1,b=1', mode: pairs}"), "r": required + withEnv("{name: W, value: a=1, mode: pairs}")},
			images:    imageWith("V=a=0", "W=a=0,c=0"), want: map[string]string{"spec containers 0 env * value": "['c=0,a=1', 'a=0,b=1']"},
		},
		"the rewritten image is read": {
			templates: set{"a": withEnv(appendAgent), "b": "appContainers: [{imageRewrite: [{from: docker.io, to: example.org}]}]"},
			images: podspec.ImagesFunc(func(image string) podspec.ImageConfig {
				return podspec.ImageConfig{State: podspec.ImageKnown, Platforms: []podspec.ImagePlatform{{Env: []string{"V=" + image}}}}
			}),
			want: map[string]string{value: "example.org/library/app:1 -agent"},
		},
		"an image with no PATH has the runtime's": {
			templates: folder, images: imageWith(), want: map[string]string{value: "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/tools"},
		},
		"but not on Windows":                {templates: folder, images: everyImage(podspec.ImagePlatform{OS: "windows"}), denial: "PATH is not known"},
		"an unknown PATH fails":             {templates: folder, images: unknownImages(podspec.ImageUnlisted), denial: "PATH is not known: for a reason"},
		"also beside envFrom":               {templates: folder, app: fromSettings, denial: "PATH is not known"},
		"an unread PATH does not":           {templates: folder, images: podspec.UnreadImages(), want: map[string]string{value: "<from-image>:/tools"}},
		"nor one that only status lacks":    {templates: folder, images: podspec.OrUnread(unknownImages(podspec.ImageUnlisted)), want: map[string]string{value: "<from-image>:/tools"}},
		"status guesses as the server does": {templates: agent, images: podspec.OrUnread(unknownImages(podspec.ImageUnlisted)), want: map[string]string{value: "-agent"}},
		"an unlisted image is a guess":      {templates: agent, images: unknownImages(podspec.ImageUnlisted), want: map[string]string{value: "-agent"}},
		"a failed look-up warns":            {templates: agent, images: unknownImages(podspec.ImageFailed), warning: "hides the image's value, if it has one: for a reason"},
		"platforms that disagree warn":      {templates: agent, images: everyImage(amd, arm), warning: "platforms disagree", want: map[string]string{value: "-agent"}},
		"only if they do on this variable":  {templates: folder, images: everyImage(amd, arm), want: map[string]string{value: "/bin:/tools"}},
		"a node selector decides among them": {
			templates: agent, images: everyImage(amd, arm), pod: "spec: {nodeSelector: {kubernetes.io/arch: arm64}}", want: map[string]string{value: "-arm -agent"},
		},
	})
}

func TestAnEntrypointIsWrapped(t *testing.T) {
	const command, args = "spec containers 0 command", "spec containers 0 args"
	wrap := set{"t": "appContainers: [{wrapCommand: [/env, --]}]"}
	program := func(entrypoint, cmd string) podspec.Images {
		return everyImage(podspec.ImagePlatform{OS: "linux", Entrypoint: strings.Fields(entrypoint), Cmd: strings.Fields(cmd)})
	}
	runScenarios(t, map[string]scenario{
		"with its default arguments": {templates: wrap, images: program("/server $A", "$(B)"), want: map[string]string{command: "[/env, --, /server, $$A]", args: "[$$(B)]"}},
		"or the container's":         {templates: wrap, images: program("/server", "-a"), app: "args: [-b]", want: map[string]string{command: "[/env, --, /server]", args: "[-b]"}},
		"in the place of empty ones": {templates: wrap, images: program("/server", "-a"), app: "command: [], args: []", want: map[string]string{args: "[-a]"}},
		"an image with only Cmd":     {templates: wrap, images: program("", "nginx"), want: map[string]string{command: "[/env, --]", args: "[nginx]"}},
		"once":                       {templates: wrap, images: program("/env -- /server", ""), want: map[string]string{command: "[/env, --, /server]", args: "null"}},
		"by each template": {
			templates: set{"a": wrap["t"], "b": required + "appContainers: [{wrapCommand: [/audit]}]"},
			images:    program("/server", ""), want: map[string]string{command: "[/audit, /env, --, /server]"},
		},
		"in a required container": {
			templates: set{"a": required + "spec: {containers: [{name: side, image: s}]}", "b": required + "appContainers: [{include: [injected], wrapCommand: [/audit]}]"},
			images:    program("/server", "-a"), want: map[string]string{"spec containers 1 command": "[/audit, /server]"},
		},
		"not if there is none": {templates: wrap, images: program("", ""), denial: "the image has none"},
		"not if it is unknown": {templates: wrap, images: unknownImages(podspec.ImageFailed), denial: "entrypoint: for a reason"},
		"a skipped template stays skipped": {
			templates: set{"a": giveA, "b": "onError: skip\n---\nappContainers: [{wrapCommand: [/env], env: [{name: B}]}]"},
			warning:   "skipped", want: map[string]string{"spec containers 0 env * name": "[A]"},
		},
		"unread is not unknown": {templates: wrap, images: podspec.UnreadImages(), want: map[string]string{command: "[/env, --, <from-image>]"}},
	})
}

// lastOfEachName does what some webhooks do to the variables of the container app.
func lastOfEachName(t failer, object []byte) []byte {
	t.Helper()
	root := parse(t, object)
	for _, c := range root.Get("spec", "containers").Items() {
		latest := map[string]*jsontree.Node{}
		for _, variable := range c.Get("env").Items() {
			latest[variable.StrAt("name")] = variable
		}
		if len(latest) > 0 {
			c.Get("env").RemoveFunc(func(variable *jsontree.Node) bool { return latest[variable.StrAt("name")] != variable })
		}
	}
	return root.JSON()
}

func TestAWebhookThatKeepsTheLastOfAName(t *testing.T) {
	for name, c := range map[string]struct {
		templates      set
		app, joins     string
		want, afterAll string
	}{
		"a default":                 {templates: set{"t": withEnv("{name: V, value: UTC}")}, app: fromSettings, want: "UTC"},
		"an extension":              {templates: set{"t": withEnv(appendAgent)}, app: fromSettings, want: "-Xmx1g -agent"},
		"required":                  {templates: set{"t": required + withEnv(appendAgent)}, app: fromSettings, want: "-Xmx1g -agent"},
		"both":                      {templates: set{"a": withEnv("{name: V, value: -a}"), "b": withEnv(appendAgent)}, app: fromSettings, want: "-a -agent"},
		"and its text":              {templates: set{"t": withEnv(appendAgent)}, app: fromSettings, joins: " -theirs", want: " -theirs -agent"},
		"an own source is not lost": {templates: set{"t": withEnv(appendAgent)}, app: "env: [" + optionalV + "]", want: "-Xmx1g"},
	} {
		t.Run(name, func(t *testing.T) {
			injector, sent := c.templates.injector(t), pod(t, "", c.app)
			injector.Images = imageWith("V=-Xmx1g")
			first, _ := admit(t, injector, request(t, sent))
			between := strings.Replace(string(lastOfEachName(t, first)), ` -agent"`, ` -agent`+c.joins+`"`, 1)
			second, result := admit(t, injector, request(t, []byte(between)))
			if seen := programSees(appOf(t, second), nil, []string{"V=-Xmx1g"})["V"]; seen != c.want {
				t.Errorf("it sees %q, want %q: %s", seen, c.want, second)
			}
			if len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0].Message, "keeps only the last") {
				t.Errorf("warnings: %v, denial: %v", result.Warnings, result.Denial)
			}
			sameJSON(t, "after that webhook again", second, lastOfEachName(t, second))
			if _, third := admit(t, injector, request(t, second)); third.Patch != nil || third.Denial != nil {
				t.Errorf("a third call gives %s %v", third.Patch, third.Denial)
			}
			root := parse(t, second)
			if unrestored := injector.Undo(root).Unrestored; len(unrestored) > 0 {
				t.Errorf("not restored: %q", unrestored)
			} else if c.joins == "" {
				sameJSON(t, "undone", sent, root.JSON())
			}
		})
	}
}

// coldImages has nothing cached, and notes what it is asked to read.
type coldImages struct {
	podspec.Images
	reads [][]string
}

func (*coldImages) Cached(string) (podspec.ImageConfig, bool) { return podspec.ImageConfig{}, false }

func (c *coldImages) Read(ctx context.Context, images []string) map[string]podspec.ImageConfig {
	c.reads = append(c.reads, images)
	return c.Images.Read(ctx, images)
}

func TestOnlyNeededImagesAreReadAndAllAtOnce(t *testing.T) {
	sent := pod(t, `spec: {containers: [{name: app, image: a}, {name: same, image: a}, {name: other, image: b},
		{name: own, image: c, env: [{name: PATH, value: /bin}]}]}`, "")
	for variable, want := range map[string][][]string{appendFolder: {{"a", "b"}}, "{name: PATH, value: /bin}": nil} {
		injector, images := set{"t": withEnv(variable)}.injector(t), &coldImages{Images: imageWith("PATH=/bin")}
		injector.Images = images
		got, _ := admit(t, injector, request(t, sent))
		admit(t, injector, request(t, got))
		if diff := cmp.Diff(want, images.reads); diff != "" {
			t.Errorf("%s: %s", variable, diff)
		}
		injector.Images = images.Images
		warm, _ := admit(t, injector, request(t, sent))
		sameJSON(t, "with a warm cache", got, warm)
	}
}

func TestAGuessIsExplained(t *testing.T) {
	injector, req := set{"t": withEnv(appendAgent)}.injector(t), request(t, pod(t, "", ""))
	injector.Images, req.Explain = unknownImages(podspec.ImageUnlisted), true
	want := []inject.Change{{Action: inject.ActionExtended, Item: "containers[app].env[V]", Guess: true, Note: "it hides the image's value, if it has one: for a reason"}}
	if diff := cmp.Diff(want, injector.Inject(t.Context(), req).Decisions[0].Changes); diff != "" {
		t.Error(diff)
	}
}

func TestAManifestRefersToTheSourcesOfItsInput(t *testing.T) {
	const input = `
{apiVersion: v1, kind: ConfigMap, metadata: {name: first}, data: {TZ: a, V: hush}}
---
{apiVersion: v1, kind: Secret, metadata: {name: second}, stringData: {V: hush, k: hush}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: elsewhere, namespace: other}, data: {TZ: b}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      containers:
      - name: app
        image: app
        envFrom: [{configMapRef: {name: elsewhere}}, {configMapRef: {name: first}}, {secretRef: {name: second}}]
        env:
        - {name: OWN, valueFrom: {secretKeyRef: {name: second, key: k, optional: true}}}
`
	cluster := inject.Cluster{Injector: set{"t": withEnv("{name: TZ, value: UTC}, {name: LANG, value: C}, " + appendAgent + ", {name: OWN, value: -b, mode: append}")}.injector(t)}
	got, notes, err := cluster.Inject(t.Context(), []byte(input))
	must(t, err)
	workload := parse(t, toJSON(t, string(got[strings.LastIndex(string(got), "---"):])))
	sameJSON(t, "env", toJSON(t, `
- {name: TZ, valueFrom: {configMapKeyRef: {name: first, key: TZ, optional: true}}}
- {name: LANG, value: C}
- {name: V_ORIGINAL, valueFrom: {secretKeyRef: {name: second, key: V}}}
- {name: V, value: $(V_ORIGINAL) -agent}
- {name: OWN_ORIGINAL, valueFrom: {secretKeyRef: {name: second, key: k}}}
- {name: OWN, value: $(OWN_ORIGINAL) -b}`), at(workload, "spec template spec containers 0 env"))
	if len(notes) != 1 || !strings.Contains(notes[0].Error(), `ConfigMap "elsewhere" is not in the input, so containers[app].env[LANG]`) {
		t.Errorf("notes: %v", notes)
	}
	if _, result := admit(t, cluster.Injector, request(t, at(workload, "spec template"))); result.Patch != nil || result.Warnings != nil {
		t.Errorf("the webhook then gives %s %v", result.Patch, result.Warnings)
	}
	again, _, err := cluster.Inject(t.Context(), got)
	must(t, err)
	undone, _, err := cluster.Undo(got)
	must(t, err)
	last := func(text []byte) []byte { return toJSON(t, string(text[strings.LastIndex(string(text), "---"):])) }
	sameJSON(t, "injected again", last(got), last(again))
	sameJSON(t, "undone", last([]byte(input)), last(undone))
}

func TestAManifestWarnsOfAnImageThatIsNotRead(t *testing.T) {
	cluster := inject.Cluster{Injector: set{"t": withEnv(appendAgent)}.injector(t)}
	for _, cluster.Injector.Images = range []podspec.Images{nil, podspec.UnreadImages()} {
		got, notes, err := cluster.Inject(t.Context(), []byte("{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: app, image: app}]}}"))
		must(t, err)
		if len(notes) != 1 || !strings.Contains(notes[0].Error(), "--read-images") || strings.Contains(string(got), "<from-image>") {
			t.Errorf("%s with the notes %v", got, notes)
		}
	}
}

// The image of the drawn pods, and what their envFrom may have.
func drawnImage() podspec.ImagePlatform {
	return podspec.ImagePlatform{OS: "linux", Env: []string{"A=p", "B=i $(A),k=0"}, Entrypoint: []string{"/w", "entry"}, Cmd: []string{"$x"}}
}

func TestNoValueIsHidden(t *testing.T) {
	s := adding()
	s.modes = []string{"append", "prepend", "union", "pairs"}
	forAdmitted(t, s, func(t trial) {
		for _, sources := range []sourceData{nil, {"s": {"A": "sa", "C": "sc"}, "t": {"A": "ta"}}} {
			app := appOf(t, t.got)
			// The sources that templates add take their turn too.
			before := programSees(appOf(t, t.sent).With("envFrom", jsontree.Array(app.Get("envFrom").Items()...)), sources, drawnImage().Env)
			after := programSees(app, sources, drawnImage().Env)
			for _, name := range slices.Sorted(maps.Keys(before)) {
				if strings.Contains(after[name], "_ORIGINAL)") || (!strings.Contains(after[name], before[name]) && !refersToB(t, name)) {
					t.Fatalf("%s was %q, and is %q", name, before[name], after[name])
				}
			}
		}
	})
}

// refersToB reports whether the author's variable has $(B), which then stands for the extended value.
func refersToB(t trial, name string) bool {
	return slices.ContainsFunc(appOf(t, t.sent).Get("env").Items(), func(variable *jsontree.Node) bool {
		return variable.StrAt("name") == name && variable.StrAt("value") == "$(B)"
	})
}

func TestNothingOfAnImageIsInADigest(t *testing.T) {
	forAdmitted(t, replacing(), func(t trial) {
		unread := t.injector
		unread.Images = podspec.UnreadImages()
		got, _ := admit(t, unread, request(t, t.sent))
		if diff := cmp.Diff(t.injector.Status(parse(t, t.got)), unread.Status(parse(t, got))); diff != "" {
			t.Fatalf("%s", diff)
		}
	})
}

func TestAPodTellsWhatItsImagesGaveIt(t *testing.T) {
	s := adding()
	s.modes = []string{"", "append", "prepend"}
	forAdmitted(t, s, func(t trial) {
		unread := t.injector
		unread.Images = podspec.UnreadImages()
		again, _ := admit(t, unread.WithImagesOf(parse(t, t.got)), request(t, t.sent))
		sameJSON(t, "injected with no image read", stripped(t, t.got), stripped(t, again))
	})
}

func TestARepairLeavesNoReferenceBehind(t *testing.T) {
	forAdmitted(t, adding(), func(t trial) {
		second, result := admit(t, t.injector, request(t, lastOfEachName(t, t.got)))
		if result.Denial != nil {
			t.Fatalf("denied: %v", result.Denial)
		}
		for name, value := range programSees(appOf(t, lastOfEachName(t, second)), nil, nil) {
			if strings.Contains(value, name+"_ORIGINAL)") {
				t.Fatalf("%s is %q in %s", name, value, second)
			}
		}
	})
}

// BenchmarkManyVariables shows that the cost grows in step with a container's variables.
func BenchmarkManyVariables(b *testing.B) {
	injector := set{"t": withEnv("{name: TZ, value: UTC}, " + appendAgent + ", {name: V7, value: $(V8), mode: append}")}.injector(b)
	injector.Images = imageWith("V=-Xmx1g")
	for _, count := range []int{1_000, 10_000} {
		var env []string
		for at := range count {
			env = append(env, fmt.Sprintf("{name: V%d, value: $(V%d)}", at, at/2))
		}
		sent := pod(b, "", fromSettings+", env: ["+strings.Join(env, ", ")+"]")
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if result := injector.Inject(b.Context(), request(b, sent)); result.Patch == nil {
					b.Fatal(result.Denial)
				}
			}
		})
	}
}
