package inject_test

import (
	"strings"
	"testing"
)

type paths = map[string]string

const (
	sidecar = "spec: {containers: [{name: side, image: 'example.com/side:1'}]}"
	giveA   = "appContainers: [{env: [{name: A, value: a}]}]"
	names   = "spec containers * name"
	inits   = "spec initContainers * name"
	appEnv  = "spec containers 0 env"
)

func TestContainers(t *testing.T) {
	const both = "spec: {initContainers: [{name: NAME-1, image: i}, {name: NAME-2, image: i}], containers: [{name: NAME, image: i}]}"
	const afterMesh = "position: {after: [mesh-*]}\n---\n"
	named := func(name string) string { return strings.ReplaceAll(both, "NAME", name) }
	const mixed = "spec: {initContainers: [{name: migrate, image: m}, {name: own-sidecar, image: s, restartPolicy: Always}]}"
	const others = "spec: {initContainers: [{name: setup, image: i}, {name: native, image: i, restartPolicy: Always}], containers: [{name: plain, image: i}]}"
	reach := func(include string) set {
		return set{"a": sidecar + "\nappContainers: [{include: " + include + ", env: [{name: A, value: a}]}]", "z": others}
	}
	reached := func(init, main string) paths {
		return paths{"spec initContainers * env 0 value": init, "spec containers * env 0 value": main}
	}
	runScenarios(t, map[string]scenario{
		"by priority, then name": {
			templates: set{"a": named("a"), "b": named("b"), "z": "priority: -1\n---\n" + named("z")},
			pod:       "spec: {initContainers: [{name: own, image: i}]}",
			want:      paths{inits: "[z-1, z-2, a-1, a-2, b-1, b-2, own]", names: "[app, z, a, b]"},
		},
		"in the other positions": {
			templates: set{"a": "position: {initContainers: last, containers: first}\n---\n" + named("a"), "b": "position: {containers: first}\n---\n" + named("b")},
			pod:       "spec: {initContainers: [{name: own, image: i}]}",
			want: paths{
				inits: "[b-1, b-2, own, a-1, a-2]", names: "[a, b, app]",
				"metadata annotations kubectl.kubernetes.io/default-container": "app",
			},
		},
		"after a mesh's proxy": {
			templates: set{"a": afterMesh + named("a"), "b": named("b"), "c": afterMesh + named("c")},
			pod:       "spec: {initContainers: [{name: routes, image: i}, {name: mesh-proxy, image: i, restartPolicy: Always}, {name: own, image: i}]}",
			want:      paths{inits: "[b-1, b-2, routes, mesh-proxy, a-1, a-2, c-1, c-2, own]"},
		},
		"first, in a pod with no such proxy": {
			templates: set{"a": afterMesh + named("a"), "b": named("b")},
			pod:       "spec: {initContainers: [{name: own, image: i}]}",
			want:      paths{inits: "[a-1, a-2, b-1, b-2, own]"},
		},
		"unless privileged": {
			templates: set{"a": "appContainers: [{unless: {privileged: true}, workingDir: /w}]"},
			pod: "spec: {securityContext: {runAsUser: 0}, containers: [{name: inherits-root, image: i}, " +
				"{name: binds, image: i, securityContext: {runAsUser: 1, capabilities: {add: [NET_BIND_SERVICE]}}}, " +
				"{name: routes, image: i, securityContext: {runAsUser: 1, capabilities: {add: [NET_ADMIN]}}}, " +
				"{name: privileged, image: i, securityContext: {runAsUser: 1, privileged: true}}]}",
			want: paths{"spec containers * workingDir": "[null, /w, null, null]"},
		},
		"the pod's default container stays": {
			templates: set{"a": "position: {containers: first}\n---\n" + sidecar},
			pod:       "metadata: {annotations: {kubectl.kubernetes.io/default-container: side}}",
			want:      paths{"metadata annotations kubectl.kubernetes.io/default-container": "side"},
		},
		"the pod has the name in the other list": {
			templates: set{"a": sidecar + "\nappContainers: [{include: [init], env: [{name: A, value: a}]}]"},
			pod:       "spec: {initContainers: [{name: side, image: own}]}",
			want:      paths{names: "[app]", "spec initContainers": "[{name: side, image: own}]"},
			warning:   `the pod has a container named "side"`,
		},
		"two templates have one name": {
			templates: set{"a": sidecar, "b": "spec: {containers: [{name: side, image: other}]}"},
			want:      paths{"spec containers * image": "['app:1', 'example.com/side:1']"},
			warning:   `template "b": spec.containers[side] is left out, as template "a"`,
		},
		"edits reach app containers":        {templates: reach("[]"), pod: mixed, want: reached("[null, null, null, null]", "[a, null, null]")},
		"edits reach init containers":       {templates: reach("[init]"), pod: mixed, want: reached("[null, null, a, a]", "[a, null, null]")},
		"edits reach other sidecars":        {templates: reach("[injected]"), pod: mixed, want: reached("[null, a, null, null]", "[a, null, a]")},
		"edits reach all but their own":     {templates: reach("[init, injected]"), pod: mixed, want: reached("[a, a, a, a]", "[a, null, a]")},
		"edits choose no container":         {templates: set{"a": "appContainers: [{names: [db-*], env: [{name: A, value: a}]}]"}, unchanged: true},
		"a loop finds no name":              {templates: set{"a": "appContainers:\n- names:\n  {{- range .Pod.spec.volumes }}\n  - x\n  {{- end }}\n  env: [{name: A}]"}, unchanged: true},
		"edits exclude a container":         {templates: set{"a": "appContainers: [{exclude: [a*], env: [{name: A, value: a}]}]"}, unchanged: true},
		"a sidecar mounts a missing volume": {templates: set{"a": "spec: {containers: [{name: s, image: s, volumeMounts: [{name: v, mountPath: /v}]}]}"}, denial: `needs the volume "v"`},
	})
}

func TestResourceWarnings(t *testing.T) {
	with := func(resources string) set {
		return set{"a": "spec: {initContainers: [{name: side, image: s, restartPolicy: Always, resources: " + resources + "}]}"}
	}
	const guaranteed = "resources: {requests: {cpu: '1', memory: 1Gi}, limits: {cpu: 1000m, memory: 1Gi}}"
	runScenarios(t, map[string]scenario{
		"Guaranteed is lost":           {templates: with("{requests: {cpu: 1}}"), app: guaranteed, warning: "from Guaranteed to Burstable"},
		"limits alone keep Guaranteed": {templates: with("{limits: {cpu: 1, memory: 1Mi}}"), app: guaranteed},
		"BestEffort is lost":           {templates: with("{limits: {cpu: 1, memory: 1Mi}}"), warning: "from BestEffort to Burstable"},
		"a LimitRange is to fill in":   {templates: with("{}"), app: guaranteed, pod: "metadata: {annotations: {kubernetes.io/limit-ranger: set}}"},
		"zero is no request":           {templates: with("{requests: {cpu: 0.5}}"), app: "resources: {requests: {cpu: '0', memory: 0Mi}}", warning: "from BestEffort"},
		"Burstable stays":              {templates: with("{}"), app: "resources: {requests: {cpu: '1'}}"},
		"within pod-level resources":   {templates: with("{requests: {cpu: 1}}"), app: guaranteed, pod: "spec: {resources: {requests: {cpu: '2'}}}"},
		"above the pod-level request":  {templates: with("{requests: {cpu: 1001m}}"), app: guaranteed, pod: "spec: {resources: {requests: {cpu: '2'}}}", denial: "would request more than the pod has"},
		"a limit above the pod's limit": {
			templates: set{"a": "spec: {containers: [{name: side, image: s, resources: {requests: {memory: 1Mi}, limits: {memory: 2Gi}}}]}"},
			pod:       "spec: {resources: {limits: {memory: 1Gi}}}", denial: "limit would be above the pod's",
		},
	})
}

func TestVolumesAndMounts(t *testing.T) {
	const ca = "spec: {volumes: [{name: ca, configMap: {name: ca}}]}\nappContainers: [{volumeMounts: [{name: ca, mountPath: /ca}]}]"
	runScenarios(t, map[string]scenario{
		"a volume with more is used": {
			templates: set{"a": ca}, pod: "spec: {volumes: [{name: ca, configMap: {name: ca, optional: true}}]}",
			want: paths{"spec volumes * configMap optional": "[true]"},
		},
		"another volume is an error": {templates: set{"a": ca}, pod: "spec: {volumes: [{name: ca, configMap: {name: mine}}]}", denial: `the pod has a different volume named "ca"`},
		"no source is an emptyDir":   {templates: set{"a": "spec: {volumes: [{name: v}]}"}, pod: "spec: {volumes: [{name: v, hostPath: {path: /}}]}", denial: "different volume"},
		"templates share a volume":   {templates: set{"a": ca, "b": ca}, want: paths{"spec volumes * name": "[ca]", "spec containers 0 volumeMounts * name": "[ca]"}},
		"templates differ on one":    {templates: set{"a": ca, "b": "spec: {volumes: [{name: ca, emptyDir: {}}]}"}, denial: `template "b": template "a" has a different volume`},
		"a later template's volume":  {templates: set{"a": "appContainers: [{volumeMounts: [{name: ca, mountPath: /b}]}]", "b": ca}, want: paths{"spec containers 0 volumeMounts * mountPath": "[/b, /ca]"}},
		"the path is taken": {
			templates: set{"a": ca}, app: "volumeMounts: [{name: mine, mountPath: //ca/.}]",
			want: paths{"spec containers 0 volumeMounts * name": "[mine]"}, warning: `has the volume "mine" at "/ca"`,
		},
		"a template that skips adds nothing at all": {
			templates: set{"a": "onError: skip\n---\nmetadata: {labels: {a: a}}\n" + ca, "b": sidecar},
			pod:       "spec: {volumes: [{name: ca, emptyDir: {}}]}",
			want:      paths{"metadata labels": "null", names: "[app, side]", "spec containers 0 volumeMounts": "null"},
			warning:   `template "a": skipped: the pod has a different volume`,
		},
		"envFrom goes first, in order": {
			templates: set{"a": "appContainers: [{envFrom: [{secretRef: {name: a}}, {secretRef: {name: own}}]}]", "b": "appContainers: [{envFrom: [{secretRef: {name: b}}]}]"},
			app:       "envFrom: [{prefix: '', secretRef: {name: own}}]",
			want:      paths{"spec containers 0 envFrom * secretRef name": "[a, b, own]"},
		},
	})
}

func TestFields(t *testing.T) {
	const grace = "spec: {terminationGracePeriodSeconds: 90}"
	runScenarios(t, map[string]scenario{
		"zero means something in a pointer": {templates: set{"a": "spec: {securityContext: {runAsUser: 7, fsGroup: 0}}"}, pod: "spec: {securityContext: {runAsUser: 0}}", want: paths{"spec securityContext": "{runAsUser: 0, fsGroup: 0}"}},
		"an empty label is a value":         {templates: set{"a": "metadata: {labels: {a: x, b: ''}}"}, pod: "metadata: {labels: {a: ''}}", want: paths{"metadata labels": "{a: '', b: ''}"}},
		"false is what the pod has":         {templates: set{"a": "spec: {hostPID: false, hostname: ''}"}, unchanged: true},
		"a toleration with its default":     {templates: set{"a": "spec: {tolerations: [{key: k, value: v}]}"}, pod: "spec: {tolerations: [{key: k, operator: Equal, value: v}]}", unchanged: true},
		"keyed and plain lists": {
			templates: set{"a": "spec: {hostAliases: [{ip: 10.0.0.1, hostnames: [b]}, {ip: 10.0.0.2}], dnsConfig: {searches: [b, a]}}"},
			pod:       "spec: {hostAliases: [{ip: 10.0.0.1, hostnames: [a]}], dnsConfig: {searches: [a]}}",
			want:      paths{"spec hostAliases": "[{ip: 10.0.0.1, hostnames: [a]}, {ip: 10.0.0.2}]", "spec dnsConfig": "{searches: [a, b]}"},
		},
		"a template's items with one key all count": {
			templates: set{"a": required + "spec: {hostAliases: [{ip: 10.0.0.1, hostnames: [a]}, {ip: 10.0.0.1, hostnames: [b]}]}"},
			want:      paths{"spec hostAliases * hostnames": "[[a], [b]]"},
		},
		"override of one key": {
			templates: set{"a": "override: [metadata.labels.a.b/c]\n---\nmetadata: {labels: {a.b/c: new, d: new}}"}, pod: "metadata: {labels: {a.b/c: old, d: old}}",
			want: paths{"metadata labels": "{a.b/c: new, d: old}"}, replaces: true,
		},
		"override of a map keeps its other keys": {
			templates: set{"a": "override: [spec.nodeSelector]\n---\nspec: {nodeSelector: {a: new}}"}, pod: "spec: {nodeSelector: {a: old, b: old}}",
			want: paths{"spec nodeSelector": "{a: new, b: old}"}, replaces: true,
		},
		"override of a default is undone": {
			templates: set{"a": "override: [spec.terminationGracePeriodSeconds]\n---\n" + grace},
			pod:       "spec: {terminationGracePeriodSeconds: 30, dnsPolicy: ClusterFirst, schedulerName: default-scheduler}",
			want:      paths{"spec terminationGracePeriodSeconds": "90"},
		},
		"override never beats an earlier template": {
			templates: set{"a": grace, "b": "override: [spec.terminationGracePeriodSeconds]\n---\nspec: {terminationGracePeriodSeconds: 5}"},
			want:      paths{"spec terminationGracePeriodSeconds": "90"},
		},
		"override beats the pod that an earlier template lost to": {
			templates: set{"a": grace, "b": "override: [spec.terminationGracePeriodSeconds]\n---\nspec: {terminationGracePeriodSeconds: 5}"},
			pod:       "spec: {terminationGracePeriodSeconds: 7}", want: paths{"spec terminationGracePeriodSeconds": "5"}, replaces: true,
		},
		"a template cannot write the status": {templates: set{"a": "metadata: {annotations: {" + statusKey + ": x}}"}, denial: "cannot set the annotation"},
		"a list of the wrong type":           {templates: set{"a": "onError: skip\n---\nspec: {tolerations: [{key: k}]}"}, pod: "spec: {tolerations: text}", denial: "spec.tolerations must be a list"},
		"containers of the wrong type":       {templates: set{"a": sidecar}, pod: "spec: {containers: [text]}", denial: "does not decode"},
		"the limit on annotations":           {templates: set{"a": sidecar}, pod: "metadata: {annotations: {a: " + strings.Repeat("x", 256<<10-20) + "}}", denial: "limit of 256 KiB"},
	})
}

func TestVariables(t *testing.T) {
	give := func(variables string) string { return "appContainers: [{env: [" + variables + "]}]" }
	one := func(variables string) set { return set{"a": give(variables)} }
	const source = "valueFrom: {secretKeyRef: {name: s, key: k}}"
	runScenarios(t, map[string]scenario{
		"the last of a repeated name": {templates: one("{name: A, value: x, mode: append}"), app: "env: [{name: A, value: '1'}, {name: A, value: '2'}]", want: paths{appEnv + " * value": "['1', 2 x]"}},
		"part of an item is not it":   {templates: one("{name: A, value: -Da, mode: append}"), app: "env: [{name: A, value: -Dab}]", want: paths{appEnv + " * value": "[-Dab -Da]"}},
		"a run of items is there":     {templates: one("{name: A, value: b c, mode: prepend}"), app: "env: [{name: A, value: a b c d}]", unchanged: true},
		"no value gets no separator":  {templates: one("{name: A, value: x, mode: append}, {name: B, value: x, mode: prepend}"), app: "env: [{name: A}, {name: B, value: ''}]", want: paths{appEnv + " * value": "[x, x]"}},
		"union":                       {templates: one("{name: A, value: 'b,c,c,d', mode: union}"), app: "env: [{name: A, value: 'a, b,'}]", want: paths{appEnv + " * value": "['a, b,c,d']"}},
		"nothing to extend with":      {templates: one("{name: A, value: '', mode: append}"), unchanged: true},
		"replace drops a source":      {templates: one("{name: A, value: x, mode: replace}"), app: "env: [{name: A, " + source + "}]", want: paths{appEnv: "[{name: A, value: x}]"}, replaces: true},
		"extensions add up": {
			templates: set{"a": give("{name: A, value: a, mode: append}"), "b": give("{name: A, value: b, mode: append, separator: ':'}"), "c": give("{name: A, value: c, mode: prepend}")},
			want:      paths{appEnv: "[{name: A, value: 'c a:b'}]"},
		},
		"another separator hides what the pod had": {
			templates: set{"a": give("{name: A, value: a, mode: append}"), "b": give("{name: A, value: b, mode: union}")},
			app:       "env: [{name: A, value: a}]", want: paths{appEnv + " * value": "['a,b']"},
		},
		"replace, then extend": {
			templates: set{"a": give("{name: A, value: a, mode: replace}"), "b": give("{name: A, value: b, mode: append}")},
			app:       "env: [{name: A, value: own}]", want: paths{appEnv + " * value": "[a b]"}, replaces: true,
		},
		"replace with a source, then extend": {
			templates: set{"a": give("{name: A, mode: replace, " + source + "}"), "b": give("{name: A, value: b, mode: append}")},
			app:       "env: [{name: A, value: own}]", want: paths{appEnv + " * value": "[null, $(A_ORIGINAL) b]"}, replaces: true,
		},
		"replace never beats an earlier template": {
			templates: set{"a": giveA, "b": give("{name: A, value: b, mode: replace}")}, want: paths{appEnv + " * value": "[a]"},
		},
		"a source moves": {
			templates: set{"a": give("{name: A, value: a, mode: append}"), "b": give("{name: A, value: b, mode: prepend}")},
			app:       "env: [{name: Z, value: z}, {name: A, " + source + "}]",
			want:      paths{appEnv: "[{name: Z, value: z}, {name: A_ORIGINAL, " + source + "}, {name: A, value: b $(A_ORIGINAL) a}]"},
		},
		"an earlier template's source moves": {
			templates: set{"a": give("{name: A, " + source + "}"), "b": give("{name: A, value: b, mode: append}")},
			want:      paths{appEnv + " * name": "[A_ORIGINAL, A]"},
		},
		"the other name is taken": {templates: one("{name: A, value: a, mode: append}"), app: "env: [{name: A_ORIGINAL}, {name: A, " + source + "}]", unchanged: true, warning: "is taken"},
		"after what it refers to": {
			templates: one("{name: C, value: $(B)}, {name: B, value: $(OWN1)}, {name: A, value: $$(OWN2)}"),
			app:       "env: [{name: OWN1, value: x}, {name: OWN2, value: $(C)}]", want: paths{appEnv + " * name": "[A, OWN1, B, C, OWN2]"},
		},
		"no order works": {
			templates: one("{name: A, value: $(LATE)}"), app: "env: [{name: EARLY, value: $(A)}, {name: LATE, value: x}]",
			want: paths{appEnv + " * name": "[EARLY, LATE, A]"}, warning: "env[EARLY] refers to $(A)",
		},
		"added text refers down the list": {templates: one("{name: A, value: $(LATE), mode: append}"), app: "env: [{name: A, value: x}, {name: LATE, value: x}]", warning: "env[A] refers to $(LATE)"},
		"the limit on a value":            {templates: one("{name: A, value: a, mode: append}"), app: "env: [{name: A, value: " + strings.Repeat("x", 128<<10-1) + "}]", denial: "limit of 128 KiB"},
	})
}
