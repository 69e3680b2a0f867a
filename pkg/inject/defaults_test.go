package inject_test

import (
	"strings"
	"testing"

	"github.com/injector/injector/pkg/inject"
)

func TestAPlainSidecarInAPodThatFinishes(t *testing.T) {
	const job = "spec: {restartPolicy: OnFailure, initContainers: [{name: own, image: i}]}"
	native := paths{names: "[app]", inits: "[own, side]", "spec initContainers 1 restartPolicy": "Always"}
	plain := paths{names: "[app, side]", inits: "[own]"}
	runScenarios(t, map[string]scenario{
		"it becomes a native one":            {templates: set{"a": sidecar}, pod: job, want: native},
		"a required one too":                 {templates: set{"r": required + sidecar}, pod: job, want: native},
		"unless that is accepted":            {templates: set{"a": "lint: {accept: [plain-sidecar]}\n---\n" + sidecar}, pod: job, want: plain},
		"or it is meant to end":              {templates: set{"a": "spec: {containers: [{name: side, image: s, restartPolicy: Never}]}"}, pod: job, want: plain},
		"after every init container":         {templates: set{"a": sidecar, "b": "position: {initContainers: last}\n---\nspec: {initContainers: [{name: b, image: i}]}"}, pod: job, want: paths{inits: "[own, b, side]"}},
		"another template's edit reaches it": {templates: set{"a": sidecar, "b": edits("include: [injected], workingDir: /w")}, pod: job, want: paths{"spec initContainers * workingDir": "[null, /w]"}},
		"a template makes the pod finish": {
			templates: set{"a": sidecar, "b": overriding("spec.restartPolicy", "spec: {restartPolicy: Never}")}, pod: "spec: {initContainers: [{name: own, image: i}]}", want: native,
		},
	})
}

func TestFollowingAProxyThatALaterWebhookAdds(t *testing.T) {
	const after = "position: {after: [proxy]}\n---\n"
	scenario{
		templates: set{"a": after + "spec: {initContainers: [{name: a-1, image: i}, {name: a-2, image: i}]}", "b": after + "spec: {initContainers: [{name: b, image: i}]}"},
		pod:       "spec: {initContainers: [{name: own, image: i}]}",
		between:   "[{op: add, path: /spec/initContainers/3, value: {name: proxy, image: i, restartPolicy: Always}}]",
		want:      paths{inits: "[proxy, a-1, a-2, b, own]"},
	}.run(t)
}

func TestWhichImagesAreMoved(t *testing.T) {
	const images, references = "spec containers * image", "spec volumes * image reference"
	const site = "spec: {volumes: [{name: site, image: {reference: 'shop/site:4'}}]}"
	const moved, unmoved = "['mirror.example.com/shop/site:4']", "['shop/site:4']"
	neverPulled := "spec: {containers: [{name: a, image: a, imagePullPolicy: Never}, {name: b, image: auto}, {name: c, image: c}]}"
	onlyC := paths{images: "[a, auto, mirror.example.com/library/c]"}
	everywhere := edits("include: [injected], " + toMirror)
	runScenarios(t, map[string]scenario{
		"not one that is never pulled": {templates: set{"a": edits(toMirror)}, pod: neverPulled, want: onlyC},
		"nor by a required rule":       {templates: set{"r": required + edits(toMirror)}, pod: neverPulled, want: onlyC},
		"a volume's":                   {templates: set{"a": edits(toMirror)}, pod: site, want: paths{references: moved}},
		"by a required rule too":       {templates: set{"r": required + edits(toMirror)}, pod: site, want: paths{references: moved}},
		"not by an edit with names":    {templates: set{"a": edits("names: [app], " + toMirror)}, pod: site, want: paths{references: unmoved}},
		"not if it is never pulled":    {templates: set{"a": edits(toMirror)}, pod: strings.Replace(site, "4'", "4', pullPolicy: Never", 1), want: paths{references: unmoved}},
		"not another template's":       {templates: set{"a": edits(toMirror), "b": site}, want: paths{references: unmoved}},
		"unless injected is included":  {templates: set{"a": everywhere, "b": site}, want: paths{references: moved}},
		"one that the pod shares":      {templates: set{"a": everywhere, "b": site}, pod: site, want: paths{references: moved}},
		"never a required template's":  {templates: set{"a": everywhere, "r": required + site}, want: paths{references: unmoved}},
	})

	unmet := set{"r": required + edits(toMirror)}.injector(t).Unmet(t.Context(), request(t, pod(t, site, "image: example.com/app")))
	if len(unmet) != 1 || !strings.Contains(unmet[0].Message, "spec.volumes[site] must be moved") {
		t.Errorf("a volume that was not moved gives %v", unmet)
	}
}

func TestAutomountOffTakesTheTokenOut(t *testing.T) {
	const off = "spec: {automountServiceAccountToken: false}"
	const elsewhere = "{name: kube-api-access-x, mountPath: /token}"
	for name, c := range map[string]struct{ pod, mounts, wantMounts, wantVolumes string }{
		"with its volume":                         {withToken, tokenMount, "null", "null"},
		"but for the author's own mount":          {withToken, tokenMount + ", " + elsewhere, "[/token]", "[kube-api-access-x]"},
		"not if the author has turned it off":     {strings.Replace(withToken, "{", "{automountServiceAccountToken: false, ", 1), tokenMount, "[" + tokenFolder + "]", "[kube-api-access-x]"},
		"not if the author has turned it on":      {strings.Replace(withToken, "{", "{automountServiceAccountToken: true, ", 1), tokenMount, "[" + tokenFolder + "]", "[kube-api-access-x]"},
		"not another kind of volume of that name": {"spec: {volumes: [{name: kube-api-access-x, emptyDir: {}}]}", tokenMount, "[" + tokenFolder + "]", "[kube-api-access-x]"},
	} {
		t.Run(name, func(t *testing.T) {
			got, _ := admit(t, set{"a": off}.injector(t), request(t, pod(t, c.pod, "volumeMounts: ["+c.mounts+"]")))
			sameJSON(t, "mounts", toJSON(t, c.wantMounts), at(parse(t, got), "spec containers 0 volumeMounts * mountPath"))
			sameJSON(t, "volumes", toJSON(t, c.wantVolumes), at(parse(t, got), "spec volumes * name"))
		})
	}
}

func TestANearMissOfAParameter(t *testing.T) {
	const body = "params: {domains: {default: all}}\n---\n"
	optional := set{"a": body + edits("env: [{name: A, value: {{ .Params.domains }} }]")}
	inNamespace := func(key string) func(*inject.Request) {
		return func(r *inject.Request) {
			r.Namespace.Annotations = map[string]string{"sidecar.injector/" + key: "wide"}
		}
	}
	const hint = `did you mean "domains"?`
	runScenarios(t, map[string]scenario{
		"it fails the template":              {templates: optional, pod: annotated("a.domain", "x"), denial: hint},
		"though the namespace sets it":       {templates: optional, pod: annotated("a.domain", "x"), edit: inNamespace("a.domains"), denial: hint},
		"the namespace's fails it too":       {templates: optional, edit: inNamespace("a.domain"), denial: "the namespace's annotation"},
		"unless the pod sets the parameter":  {templates: optional, pod: annotated("a.domains", "x"), edit: inNamespace("a.domain"), warning: hint},
		"it follows onError":                 {templates: set{"a": "onError: skip\n" + optional["a"]}, pod: annotated("a.domain", "x"), unchanged: true, warning: "skipped"},
		"another unknown key only warns":     {templates: optional, pod: annotated("a.colour", "x"), warning: "names no parameter"},
		"so does one of a template not used": {templates: set{"a": "apply: onRequest\n" + optional["a"]}, pod: annotated("a.domain", "x"), unchanged: true, warning: hint},
		"and the pod's for a required one":   {templates: set{"a": "required: true\n" + optional["a"]}, pod: annotated("a.domain", "x"), warning: hint},
	})
}

func TestATemplateThatIsAskedForAndDoesNotMatch(t *testing.T) {
	const onHost = ", spec: {hostNetwork: true}"
	const byOptIn = "apply: onRequest\noptIn: [old/agent]\n"
	asked, optedIn := annotated("templates", "a"), "metadata: {annotations: {old/agent: 'true'}}"
	runScenarios(t, map[string]scenario{
		"it names the key":          {templates: set{"a": "match: {namespaces: [other]}\n---\n" + giveA}, pod: asked, denial: "it is requested, but match.namespaces"},
		"a required one too":        {templates: set{"a": "required: true\nmatch: {namespaces: [other]}\n---\n" + giveA}, pod: asked, denial: "match.namespaces"},
		"it follows onError":        {templates: set{"a": "onError: skip\n---\n" + giveA}, pod: asked + onHost, unchanged: true, warning: "skipped: it is requested"},
		"the pod may skip it again": {templates: set{"a": giveA}, pod: "metadata: {annotations: {sidecar.injector/templates: a, sidecar.injector/skip: a}}" + onHost, unchanged: true},
		"a namespace's request only warns": {
			templates: set{"a": giveA}, pod: onHost[2:], unchanged: true, warning: "match.hostNetwork",
			edit: func(r *inject.Request) {
				r.Namespace.Annotations = map[string]string{"sidecar.injector/templates": "a"}
			},
		},
		"another template answers the same optIn": {
			templates: set{"a": byOptIn + "---\n" + giveA, "b": byOptIn + "match: {hostNetwork: true}\n---\n" + sidecar}, pod: optedIn + onHost,
			want: paths{names: "[app, side]"}, warning: "match.hostNetwork",
		},
		"another injector may answer it in other namespaces": {templates: set{"a": byOptIn + "match: {namespaces: [other]}\n---\n" + giveA}, pod: optedIn, unchanged: true},
	})
}

func TestDerivedPodLevelResources(t *testing.T) {
	const requests, app = "spec resources requests", "resources: {requests: {cpu: 100m, memory: 64Mi}}"
	side := set{"a": "spec: {containers: [{name: side, image: s, resources: {requests: {cpu: 50m, memory: 64Mi}}}]}\n" + giveA}
	level := func(limits, requests string) string {
		return "spec: {resources: {limits: {" + limits + "}, requests: {" + requests + "}}}"
	}
	derived := level("cpu: '1'", "cpu: 100m, memory: 64Mi")
	runScenarios(t, map[string]scenario{
		"derived requests are raised":     {templates: side, pod: derived, app: app, want: paths{requests: "{cpu: 150m, memory: 128Mi}"}},
		"not above the limit":             {templates: side, pod: level("cpu: 120m", "cpu: 100m, memory: 64Mi"), app: app, denial: "spec.resources.limits"},
		"not the author's own":            {templates: side, pod: level("cpu: '1'", "cpu: 120m, memory: 1Gi"), app: app, denial: "spec.resources.requests"},
		"none is derived without a limit": {templates: side, pod: "spec: {resources: {requests: {cpu: 100m}}}", app: app, denial: "spec.resources.requests"},
		"once a LimitRange has given the sidecar its request": {
			templates: set{"a": sidecar}, pod: derived, app: app, between: "[{op: add, path: /spec/containers/1/resources, value: {requests: {cpu: 10m}}}]",
			want: paths{requests: "{cpu: 110m, memory: 64Mi}"},
		},
		"and again": {
			templates: side, pod: derived, app: app, between: "[{op: replace, path: /spec/containers/1/resources/requests/cpu, value: 70m}]",
			want: paths{requests: "{cpu: 170m, memory: 128Mi}"},
		},
	})

	// Kubernetes 1.37 gives the pod a limit between the two webhooks, since each container has one.
	const limited = "resources: {requests: {cpu: 100m}, limits: {cpu: 200m}}"
	for name, c := range map[string]struct{ body, pod string }{
		"a template that sets the requests": {body: "spec: {resources: {requests: {cpu: 150m}}}"},
		"a template that reads the limits":  {body: "metadata: {labels: {limited: {{ hasKey .Pod.spec.resources `limits` }} }}", pod: "spec: {resources: {requests: {cpu: 150m}}}"},
	} {
		injector := set{"r": required + c.body}.injector(t)
		got, _ := admit(t, injector, request(t, pod(t, c.pod, limited)))
		for limit, wantUnmet := range map[string]int{"200m": 0, "300m": 1} {
			final := patched(t, got, toJSON(t, "[{op: add, path: /spec/resources/limits, value: {cpu: "+limit+"}}]"))
			if unmet := injector.Unmet(t.Context(), request(t, final)); len(unmet) != wantUnmet {
				t.Errorf("%s, with a limit of %s: %v", name, limit, unmet)
			}
		}
	}
}

func TestASidecarsLimitCountsAsItsRequest(t *testing.T) {
	templates := set{"a": "spec: {containers: [{name: side, image: s, resources: {limits: {cpu: 1}}}]}", "b": edits("include: [injected], resources: {requests: {cpu: 100m, memory: 64Mi}}")}
	got, _ := admit(t, templates.injector(t), request(t, pod(t, "", "")))
	sameJSON(t, "requests", toJSON(t, "[{cpu: 100m, memory: 64Mi}, {memory: 64Mi}]"), at(parse(t, got), "spec containers * resources requests"))
}
