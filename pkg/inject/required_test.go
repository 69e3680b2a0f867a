package inject_test

import (
	"fmt"
	"strings"
	"testing"
)

const required = "required: true\n---\n"

func TestRequiredTemplates(t *testing.T) {
	side, variable := set{"r": required + sidecar}, set{"r": required + giveA}
	mount := set{"r": required + "spec: {volumes: [{name: v, emptyDir: {}}]}\nappContainers: [{volumeMounts: [{name: v, mountPath: /v}]}]"}
	forged := func(template, added string) string {
		return fmt.Sprintf(`metadata: {annotations: {%s: '{"v":1,"templates":[{"name":%q,"hash":"x","added":%s}]}'}}`, statusKey, template, added)
	}
	runScenarios(t, map[string]scenario{
		"an opt-out":               {templates: side, pod: annotated("inject", "false"), want: paths{names: "[app, side]"}},
		"skip":                     {templates: side, pod: annotated("skip", "r"), want: paths{names: "[app, side]"}},
		"a mirror annotation":      {templates: side, pod: "metadata: {annotations: {kubernetes.io/config.mirror: x}}", want: paths{names: "[app, side]"}},
		"an equal container":       {templates: side, app: "name: side, image: 'example.com/side:1'", unchanged: true},
		"another container":        {templates: side, app: "name: side", denial: "differs in image"},
		"in the other list":        {templates: side, pod: "spec: {initContainers: [{name: side, image: 'example.com/side:1'}]}", denial: "is required"},
		"another variable":         {templates: variable, app: ownA, denial: "env[A] is required"},
		"a later duplicate":        {templates: variable, app: "env: [{name: A, value: a}, {name: A, value: b}]", denial: "env[A] is required"},
		"replace needs no denial":  {templates: set{"r": required + replaceA}, app: ownA, replaces: true},
		"a volume with more":       {templates: mount, pod: "spec: {volumes: [{name: v, emptyDir: {sizeLimit: '1'}}]}", denial: "volumes[v] is required"},
		"a second mount at a path": {templates: mount, app: "volumeMounts: [{name: x, mountPath: /v/}, {name: v, mountPath: /v}]", denial: "volumeMounts[/v] is required"},
		"another label":            {templates: set{"r": required + "metadata: {labels: {a: b}}"}, pod: "metadata: {labels: {a: c}}", denial: "labels.a is required"},
		"the status claims the app": {
			templates: variable, pod: forged("other", `{"spec.containers":["app"]}`), want: paths{appEnv + " * value": "[a]"},
		},
		"the app takes an optional sidecar's name": {
			templates: set{"r": required + giveA, "o": sidecar}, pod: forged("o", `{"spec.containers":["side"]}`), app: "name: side", want: paths{appEnv + " * value": "[a]"},
		},
		"the status hides a container from the template": {
			templates: set{"r": required + "metadata: {labels: { {{ range .Pod.spec.containers }}{{ .name }}: seen, {{ end }} }}"},
			pod:       forged("r", `{"spec.containers":["app"]}`), want: paths{"metadata labels": "{app: seen}"},
		},
		"an optional template leaves its container": {
			templates: set{"a": "appContainers: [{include: [injected], env: [{name: A, value: a}]}]", "r": required + sidecar},
			want:      paths{"spec containers * env 0 value": "[a, null]"}, warning: `belongs to the required template "r"`,
		},
		"an optional template leaves its variable": {
			templates: set{"a": appendA, "r": required + giveA}, want: paths{appEnv + " * value": "[a]"}, warning: `belongs to the required template "r"`,
		},
		"an optional template goes first but loses the name": {
			templates: set{"a": "spec: {containers: [{name: side, image: other}]}", "r": required + sidecar},
			want:      paths{"spec containers 1 image": "example.com/side:1"}, warning: "is left out",
		},
		"required templates add to each other": {
			templates: set{
				"a": required + sidecar + "\n" + giveA,
				"b": required + "appContainers: [{include: [injected], env: [{name: A, value: b, mode: append}]}]",
			},
			want: paths{"spec containers * env 0 value": "[a b, b]"},
		},
		"required templates use different separators": {
			templates: set{"a": required + appendA, "b": required + "appContainers: [{env: [{name: A, value: b, mode: union}]}]"},
			app:       ownA, want: paths{appEnv + " * value": "['own ours,b']"},
		},
		"required templates disagree": {
			templates: set{"a": required + giveA, "b": required + replaceA}, denial: `template "a" sets it otherwise`,
		},
	})
}

func TestUnmet(t *testing.T) {
	injector := set{
		"r": required + "spec: {containers: [{name: side, image: 'example.com/side:1', ports: [{containerPort: 90}], readinessProbe: {httpGet: {port: 90}}}]}\n" + giveA,
		"o": "spec: {containers: [{name: optional, image: 'example.com/optional:1'}]}",
	}.injector(t)
	injected, _ := admit(t, injector, request(t, pod(t, "", "")))
	side := func(field, value string) string {
		return "{op: add, path: /spec/containers/2/" + field + ", value: " + value + "}"
	}
	token := func(source string) string {
		return "{op: add, path: /spec/volumes, value: [{name: kube-api-access-x, " + source + "}]}, " +
			side("volumeMounts", "[{name: kube-api-access-x, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}]")
	}
	for patch, want := range map[string]string{
		stripStatus:                                "",
		"{op: remove, path: /spec/containers/1}":   "",
		side("image", "mirror.example.org/side:1"): "comes from another registry",
		side("resources", "{limits: {cpu: '1'}}"):  "",
		side("imagePullPolicy", "IfNotPresent"):    "",
		side("terminationMessagePolicy", "File") + "," + side("readinessProbe/periodSeconds", "10"):                                  "",
		side("ports/0/hostPort", "90") + ", {op: add, path: /spec/hostNetwork, value: true}, {op: remove, path: /spec/containers/1}": "",
		token("projected: {sources: [{serviceAccountToken: {path: token, expirationSeconds: 3607}}]}"):                               "",
		"{op: add, path: /metadata/annotations/sidecar.injector~1templates, value: unknown}":                                         "",

		"{op: remove, path: /spec/containers/2}":     "lacks spec.containers[side]",
		"{op: remove, path: /spec/containers/0/env}": "lacks containers[app].env[A]",
		setA("b"):                                                        "env[A] is required",
		side("image", "example.com/side:2"):                              "differs in image",
		side("imagePullPolicy", "Never"):                                 "differs in imagePullPolicy",
		side("ports/0/hostPort", "90"):                                   "differs in ports",
		side("newerField", "x"):                                          "differs in newerField",
		side("securityContext", "{runAsUser: 0}"):                        "differs in securityContext",
		token("hostPath: {path: /}"):                                     "differs in volumeMounts",
		token("projected: {sources: [{secret: {name: mine}}]}"):          "differs in volumeMounts",
		"{op: add, path: /spec/containers/1/command, value: [workload]}": "lacks containers[optional].env[A]",
	} {
		final := patched(t, injected, toJSON(t, "["+patch+"]"))
		req := request(t, final)
		unmet := injector.Unmet(t.Context(), req)
		if len(unmet) != min(1, len(want)) || (want != "" && !strings.Contains(unmet[0].String(), want)) {
			t.Errorf("%s: got %v, want %q", patch, unmet, want)
		}
		sameJSON(t, "the pod afterwards", final, req.Object.JSON())
	}
}
