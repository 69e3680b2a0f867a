package inject_test

import "testing"

const app = "spec containers 0 "

// edits returns a template with one entry of appContainers.
func edits(entry string) string { return "appContainers: [{" + entry + "}]" }

func overriding(path, body string) string { return "override: [" + path + "]\n---\n" + body }

func TestResources(t *testing.T) {
	const resources = app + "resources"
	memory := edits("resources: {limits: {memory: 1Gi}}")
	runScenarios(t, map[string]scenario{
		"by resource": {
			templates: set{"a": edits("resources: {requests: {cpu: 100m, memory: 64Mi}}")}, app: "resources: {requests: {cpu: '1'}}",
			want: paths{resources: "{requests: {cpu: '1', memory: 64Mi}}"},
		},
		"an empty map comes back": {templates: set{"a": memory}, app: "resources: {}", want: paths{resources: "{limits: {memory: 1Gi}}"}},
		"a request above the limit is left out": {
			templates: set{"a": edits("resources: {requests: {cpu: 1, memory: 2Gi}}")}, app: "resources: {limits: {memory: 1Gi}}",
			want: paths{resources + " requests": "{cpu: '1'}"}, warning: "resources.requests.memory is left out",
		},
		"a limit below the request is left out": {templates: set{"a": memory}, app: "resources: {requests: {memory: 2Gi}}", unchanged: true, warning: "left out"},
		"the warning can be accepted": {
			templates: set{"a": "lint: {accept: [resource-conflict]}\n---\n" + memory}, app: "resources: {requests: {memory: 2Gi}}", unchanged: true,
		},
		"an overridden limit lowers an equal request": {
			templates: set{"a": overriding("appContainers.resources.limits.memory", memory)}, app: "resources: {requests: {memory: 2048Mi}, limits: {memory: 2Gi}}",
			want: paths{resources: "{requests: {memory: 1Gi}, limits: {memory: 1Gi}}"}, replaces: true,
		},
		"an overridden limit leaves a lower request": {
			templates: set{"a": overriding("appContainers.resources", memory)}, app: "resources: {requests: {memory: 1Mi}, limits: {memory: 2Gi}}",
			want: paths{resources: "{requests: {memory: 1Mi}, limits: {memory: 1Gi}}"}, replaces: true,
		},
		"a required one that is left out denies": {templates: set{"r": required + memory}, app: "resources: {requests: {memory: 2Gi}}", denial: "it is required, but"},
	})
}

func TestSecurityContext(t *testing.T) {
	const context = app + "securityContext"
	user := edits("securityContext: {runAsUser: 7, allowPrivilegeEscalation: false}")
	runScenarios(t, map[string]scenario{
		"by key":                {templates: set{"a": user}, app: "securityContext: {runAsUser: 1}", want: paths{context: "{runAsUser: 1, allowPrivilegeEscalation: false}"}},
		"the pod's key counts":  {templates: set{"a": user}, pod: "spec: {securityContext: {runAsUser: 1}}", want: paths{context: "{allowPrivilegeEscalation: false}"}},
		"override beats it too": {templates: set{"a": overriding("appContainers.securityContext", user)}, pod: "spec: {securityContext: {runAsUser: 1}}", want: paths{context + " runAsUser": "7"}},
		"capabilities are sets": {
			templates: set{"a": edits("securityContext: {capabilities: {drop: [ALL, NET_RAW]}}")}, app: "securityContext: {capabilities: {add: [CHOWN], drop: [NET_RAW]}}",
			want: paths{context + " capabilities": "{add: [CHOWN], drop: [NET_RAW, ALL]}"},
		},
		"a required key that the pod contradicts": {templates: set{"r": required + user}, pod: "spec: {securityContext: {runAsUser: 0}}", denial: "securityContext.runAsUser"},
		"an invalid result fails the template":    {templates: set{"a": user}, app: "securityContext: {privileged: true}", denial: `template "a": spec.containers[app].securityContext`},
	})
}

func TestWholeContainerFields(t *testing.T) {
	const inits = "spec: {initContainers: [{name: migrate, image: m}, {name: native, image: native, restartPolicy: Always}]}"
	pull := edits("imagePullPolicy: Always")
	runScenarios(t, map[string]scenario{
		"hooks by key": {
			templates: set{"a": edits("lifecycle: {preStop: {sleep: {seconds: 5}}, postStart: {sleep: {seconds: 1}}}")}, app: "lifecycle: {postStart: {exec: {command: [a]}}}",
			want: paths{app + "lifecycle": "{preStop: {sleep: {seconds: 5}}, postStart: {exec: {command: [a]}}}"},
		},
		"hooks and probes pass over init containers that finish": {
			templates: set{"a": edits("include: [init], lifecycle: {preStop: {sleep: {seconds: 5}}}, startupProbe: {tcpSocket: {port: 80}}")}, pod: inits,
			want: paths{"spec initContainers * lifecycle preStop sleep seconds": "[null, 5]", "spec initContainers * startupProbe tcpSocket port": "[null, 80]"},
		},
		"ports by number and protocol": {
			templates: set{"a": edits("ports: [{containerPort: 53, name: ours}, {containerPort: 53, protocol: UDP}]")}, app: "ports: [{containerPort: 53, protocol: TCP}]",
			want: paths{app + "ports": "[{containerPort: 53, protocol: TCP}, {containerPort: 53, protocol: UDP}]"},
		},
		"any other is whole":            {templates: set{"a": edits("args: [b], workingDir: /w")}, app: "args: [a]", want: paths{app + "args": "[a]", app + "workingDir": "/w"}},
		"the image stays":               {templates: set{"a": edits("image: other")}, unchanged: true},
		"the image is overridden":       {templates: set{"a": overriding("appContainers.image", edits("image: other"))}, want: paths{app + "image": "other"}, replaces: true},
		"a default stays":               {templates: set{"a": pull}, app: "imagePullPolicy: IfNotPresent", unchanged: true},
		"an overridden default is back": {templates: set{"a": overriding("appContainers.imagePullPolicy", pull)}, app: "imagePullPolicy: IfNotPresent", want: paths{app + "imagePullPolicy": "Always"}},
		"a required one beats a default": {
			templates: set{"r": required + pull}, app: "imagePullPolicy: IfNotPresent", want: paths{app + "imagePullPolicy": "Always"},
		},
		"a required one denies a choice": {templates: set{"r": required + pull}, app: "imagePullPolicy: Never", denial: "imagePullPolicy is required"},
		"pairs are added by key": {
			templates: set{"a": edits("env: [{name: A, value: 'team=shop,tier=web', mode: pairs}]")}, app: "env: [{name: A, value: team=own}]",
			want: paths{appEnv + " 0 value": "team=own,tier=web"},
		},
	})
}

func TestImageRewrite(t *testing.T) {
	const rules = "imageRewrite: [{from: docker.io, to: mirror.example.com/hub}, {from: example.com/team, to: example.org/t}, {from: example.com, to: example.net}]"
	const digest = "@sha256:0000000000000000000000000000000000000000000000000000000000000000"
	scenarios := map[string]scenario{
		"a sidecar is still its template's": {
			templates: set{"a": sidecar, "m": required + edits("include: [injected], "+rules), "r": required + giveA},
			want:      paths{"spec containers 1": "{name: side, image: 'example.net/side:1'}"},
		},
		"only a required template moves a required container": {
			templates: set{"m": edits("include: [injected], " + rules), "r": required + sidecar},
			want:      paths{"spec containers 1 image": "example.com/side:1"}, warning: "belongs to the required template",
		},
		"a required template moves a required container": {
			templates: set{"m": required + edits("include: [injected], "+rules), "r": required + "spec: {containers: [{name: side, image: side}]}"},
			want:      paths{"spec containers 1 image": "mirror.example.com/hub/library/side"},
		},
	}
	for image, want := range map[string]string{
		"nginx":                            "mirror.example.com/hub/library/nginx",
		"index.docker.io/team/web:1":       "mirror.example.com/hub/team/web:1",
		"library/nginx:1" + digest:         "mirror.example.com/hub/library/nginx:1" + digest,
		"example.com/team/web":             "example.org/t/web",
		"example.com/team":                 "example.org/t",
		"example.com/teams/web":            "example.net/teams/web",
		"example.com:5000/web":             "example.com:5000/web",
		"mirror.example.com/hub/library/a": "mirror.example.com/hub/library/a",
		"<no image>":                       "<no image>",
	} {
		scenarios[image] = scenario{templates: set{"a": edits(rules)}, app: "image: '" + image + "'", want: paths{app + "image": want}, unchanged: image == want}
	}
	runScenarios(t, scenarios)
}

func TestWrapCommand(t *testing.T) {
	const command = app + "command"
	wrap := edits("wrapCommand: [/wrap, --]")
	const late = "[{op: add, path: /spec/containers/-, value: {name: late, image: l}}]"
	runScenarios(t, map[string]scenario{
		"it goes first":             {templates: set{"a": wrap}, app: "command: [run]", want: paths{command: "[/wrap, --, run]"}},
		"it is there already":       {templates: set{"a": wrap}, app: "command: [tini, /wrap, --, run]", unchanged: true},
		"two wrappers":              {templates: set{"a": wrap, "b": edits("wrapCommand: [/b]")}, app: "command: [run]", want: paths{command: "[/wrap, --, /b, run]"}},
		"no command":                {templates: set{"a": wrap}, denial: `container "app" has no command`},
		"no command on a later one": {templates: set{"a": wrap}, app: "command: [run]", between: late, unchanged: true, warning: `"late" has no command`},
		"a required one comes first": {
			templates: set{"a": edits("wrapCommand: [/a]"), "r": required + wrap}, app: "command: [run]", want: paths{command: "[/wrap, --, /a, run]"},
		},
		"a required one behind the author's program": {templates: set{"r": required + wrap}, app: "command: [echo, /wrap, --, run]", denial: "must start with"},
	})
}

func TestChoosingContainers(t *testing.T) {
	const three = "containers: [{name: a, image: i, env: [{name: B, value: own}]}, {name: b, image: i, envFrom: [{secretRef: {name: s}}]}, {name: c, image: i}]"
	const reached = "spec containers * workingDir"
	unless := func(condition string) set {
		return set{"a": edits("unless: {" + condition + "}, workingDir: /w, env: [{name: B, value: b}], envFrom: [{secretRef: {name: ours}}]")}
	}
	skipping := "metadata: {annotations: {sidecar.injector/skip-containers: 'a, c'}}, spec: {" + three + "}"
	runScenarios(t, map[string]scenario{
		"unless a variable": {templates: unless("env: [A, B]"), pod: "spec: {" + three + "}", want: paths{reached: "[null, /w, /w]"}},
		"unless a source":   {templates: unless("envFrom: true"), pod: "spec: {" + three + "}", want: paths{reached: "[/w, null, /w]"}},
		"unless does not see our own edits": {
			templates: unless("env: [B], envFrom: true"), between: "[{op: remove, path: /spec/containers/0/workingDir}]", want: paths{reached: "[/w]"},
		},
		"skip-containers":                 {templates: set{"a": edits("workingDir: /w")}, pod: skipping, want: paths{reached: "[null, /w, null]"}},
		"skip-containers is not required": {templates: set{"r": required + edits("workingDir: /w")}, pod: skipping, want: paths{reached: "[/w, /w, /w]"}},
		"containers with no name": {
			templates: set{"a": giveA}, pod: "spec: {containers: [{image: a}, {image: b, env: [{name: A, value: own}]}]}", want: paths{"spec containers * env 0 value": "[a, own]"},
		},
	})
}
