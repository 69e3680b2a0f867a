package inject_test

import (
	"strings"
	"testing"
)

// Each case injects a pod, changes it as the API server, another webhook or its author might, and validates it.
func TestWhetherARequiredEditHolds(t *testing.T) {
	const (
		linked   = "appContainers: [{env: [{name: A, value: a}, {name: B, value: $(A)}]}]"
		nonRoot  = "spec: {securityContext: {runAsNonRoot: true}}"
		alias    = "spec: {hostAliases: [{ip: 192.0.2.1, hostnames: [audit]}]}"
		spread   = "spec: {topologySpreadConstraints: [{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {a: b}}, matchLabelKeys: [rev]}]}"
		tolerant = "tolerate: {env: [AWS_*], volumeMounts: [/var/run/secrets/*]}\n"
	)
	add := func(path, value string) string { return "{op: add, path: /spec/" + path + ", value: " + value + "}" }
	merged := func(value string) string {
		return add("topologySpreadConstraints/0/labelSelector/matchExpressions", "[{key: rev, operator: In, values: ["+value+"]}]")
	}
	context := func(fields string) string { return add("containers/1/securityContext", "{"+fields+"}") }
	for name, c := range map[string]struct{ header, body, change, unmet string }{
		"a repeated variable":            {body: giveA, change: add("containers/0/env/0", "{name: A, value: a}"), unmet: "repeats it"},
		"a variable before its target":   {body: linked, change: "{op: move, from: /spec/containers/0/env/1, path: /spec/containers/0/env/0}", unmet: "stands before A"},
		"text within a reference":        {body: appendA, change: setA("'$(X ours )'"), unmet: "env[A] is required"},
		"a pair that is contradicted":    {body: edits("env: [{name: A, value: k=v, mode: pairs}]"), change: setA("'k=v,k=other'"), unmet: "env[A] is required"},
		"a container undoes the pod's":   {body: nonRoot, change: add("containers/0/securityContext", "{runAsNonRoot: false}"), unmet: "contradicts it"},
		"an init container does":         {body: nonRoot, change: add("initContainers", "[{name: i, image: i, securityContext: {runAsNonRoot: false}}]"), unmet: "containers[i]"},
		"a container agrees":             {body: nonRoot, change: add("containers/0/securityContext", "{runAsNonRoot: true}")},
		"an earlier host alias":          {body: alias, change: add("hostAliases/0", "{ip: 192.0.2.9, hostnames: [Audit]}"), unmet: "an earlier alias"},
		"a later host alias":             {body: alias, change: add("hostAliases/-", "{ip: 192.0.2.9, hostnames: [audit]}")},
		"the status lists a replacement": {body: replaceA, change: setA("theirs"), unmet: "env[A] is required"},
		"the image is moved back":        {body: edits("imageRewrite: [{from: docker.io, to: example.com}]"), change: add("containers/0/image", "app"), unmet: "must be moved"},

		"matchLabelKeys are merged":    {body: spread, change: merged("r1")},
		"another expression is merged": {body: spread, change: merged("other"), unmet: "topologySpreadConstraints"},
		"an image volume's default":    {body: "spec: {volumes: [{name: v, image: {reference: 'a:1'}}]}", change: add("volumes/0/image/pullPolicy", "IfNotPresent")},
		"an image volume's policy":     {body: "spec: {volumes: [{name: v, image: {reference: 'a:1'}}]}", change: add("volumes/0/image/pullPolicy", "Never"), unmet: "volumes[v]"},
		"pod-level requests":           {body: "spec: {resources: {limits: {cpu: 1}}}", change: add("resources/requests", "{cpu: '1'}")},

		"OpenShift restricts": {
			body:   sidecar,
			change: context("runAsUser: 1000680000, runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}, seLinuxOptions: {level: 's0:c1'}"),
		},
		"a capability is added":    {body: sidecar, change: context("capabilities: {add: [SYS_ADMIN]}"), unmet: "differs in securityContext"},
		"an SELinux type is given": {body: sidecar, change: context("seLinuxOptions: {type: spc_t}"), unmet: "differs in securityContext"},

		"another webhook's variable": {body: sidecar, change: add("containers/1/env", "[{name: AWS_REGION, value: r}]"), unmet: "tolerate.env"},
		"another webhook's mount":    {body: sidecar, change: add("containers/1/volumeMounts", "[{name: t, mountPath: /t}]"), unmet: "tolerate.volumeMounts"},
		"both are tolerated": {
			header: tolerant, body: sidecar,
			change: add("containers/1/env", "[{name: AWS_REGION, value: r}]") + ", " + add("containers/1/volumeMounts", "[{name: t, mountPath: /var/run/secrets/eks/token}]"),
		},
		"a path that leaves the glob": {header: tolerant, body: sidecar, change: add("containers/1/volumeMounts", "[{name: t, mountPath: /var/run/secrets/../../../etc}]"), unmet: "differs in volumeMounts"},
		"the template's own variable": {
			header: tolerant, body: "spec: {containers: [{name: side, image: s, env: [{name: AWS_REGION, value: ours}]}]}",
			change: add("containers/1/env/-", "{name: AWS_REGION, value: theirs}"), unmet: "differs in env",
		},
	} {
		t.Run(name, func(t *testing.T) {
			injector := set{"r": c.header + required + c.body}.injector(t)
			injected, result := admit(t, injector, request(t, pod(t, "metadata: {labels: {rev: r1}}", "")))
			if result.Denial != nil {
				t.Fatal(result.Denial)
			}
			unmet := injector.Unmet(t.Context(), request(t, patched(t, injected, toJSON(t, "["+c.change+"]"))))
			if len(unmet) != min(1, len(c.unmet)) || (c.unmet != "" && !strings.Contains(unmet[0].String(), c.unmet)) {
				t.Errorf("got %v, want %q", unmet, c.unmet)
			}
		})
	}
}
