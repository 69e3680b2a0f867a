package validity

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/injector/injector/internal/jsontree"
)

// That the API server agrees with these rules is tested in e2e. The tests here are of what a fault says, and whom it blames.

func parse(tb testing.TB, text string) *jsontree.Node {
	tb.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		tb.Fatal(err)
	}
	node, err := jsontree.Parse(data, nil)
	if err != nil {
		tb.Fatal(err)
	}
	return node
}

func TestBodyNamesTheField(t *testing.T) {
	const side = "name: side, image: s"
	for body, want := range map[string]string{
		`spec: {initContainers: [{` + side + `, readinessProbe: {tcpSocket: {port: 80}}}]}`:                              "spec.initContainers[0].readinessProbe: an init container",
		`spec: {containers: [{` + side + `}, {` + side + `, livenessProbe: {periodSeconds: 5}}]}`:                        "spec.containers[1].livenessProbe: must have exactly one of",
		`appContainers: [{env: [{name: A, valueFrom: {fieldRef: {fieldPath: spec.nodename}}}]}]`:                         `did you mean "spec.nodeName"?`,
		`appContainers: [{env: [{name: A, valueFrom: {resourceFieldRef: {resource: limit.memory}}}]}]`:                   `did you mean "limits.memory"?`,
		`appContainers: [{resources: {limits: {example.com/gpu: 500m}}}]`:                                                "appContainers[0].resources.limits[example.com/gpu]: must be a whole number",
		`spec: {volumes: [{name: v, secret: {secretName: s, defaultMode: 644}}]}`:                                        "spec.volumes[0].secret.defaultMode: must be from 0 to 0777",
		`spec: {volumes: [{name: v, projected: {sources: [{serviceAccountToken: {path: t, expirationSeconds: 300}}]}}]}`: "sources[0].serviceAccountToken.expirationSeconds: must be from 600",
		`spec: {tolerations: [{key: a, operator: Exists, value: b}]}`:                                                    "spec.tolerations[0].value: the operator Exists",
		`metadata: {annotations: {controller.kubernetes.io/pod-deletion-cost: "+1"}}`:                                    "metadata.annotations[controller.kubernetes.io/pod-deletion-cost]: must be",
		`spec: {volumes: [{name: v, ephemeral: {volumeClaimTemplate: {metadata: {name: a}}}}]}`:                          "volumeClaimTemplate.metadata.name: cannot be set",

		// These depend on the pod.
		`spec: {shareProcessNamespace: true, hostPID: true}`:               "",
		`appContainers: [{resources: {requests: {example.com/gpu: "1"}}}]`: "",
		// These count as absent.
		`appContainers: [{lifecycle: {preStop: {exec: {}}}}]`:                           "",
		`spec: {affinity: {nodeAffinity: {` + required + `: {nodeSelectorTerms: []}}}}`: "",
		// A newer server accepts these.
		`spec: {containers: [{` + side + `, restartPolicy: Never, lifecycle: {preStop: {sleep: {seconds: 0}}}}]}`: "",
		`spec: {dnsConfig: {searches: [_sip.example.com., "."]}}`:                                                 "",
	} {
		var faults []string
		for _, fault := range Body(parse(t, body)) {
			faults = append(faults, fault.Field+": "+fault.Cause+": "+fault.Detail)
		}
		got := strings.Join(faults, "\n")
		if !strings.Contains(got, want) || (want == "") != (got == "") {
			t.Errorf("%s\n got %q\nwant %q", body, got, want)
		}
	}
}

// An edit is an EditedValue whose value is YAML.
type edit struct{ container, place, key, value string }

// check makes the edits, and returns their fault as "INDEX FIELD: CAUSE".
func check(t *testing.T, original string, edits ...edit) string {
	t.Helper()
	object := parse(t, original)
	var changes []EditedValue
	for _, e := range edits {
		change := EditedValue{Container: e.container, Place: e.place, Key: e.key, Value: parse(t, e.value).Seal()}
		put(object, change)
		changes = append(changes, change)
	}
	fault := Check(object, changes, func() *jsontree.Node { return parse(t, original) })
	if fault == nil {
		return ""
	}
	return fmt.Sprintf("%d %s: %s", fault.Change, fault.Field, fault.Cause)
}

func put(object *jsontree.Node, change EditedValue) {
	at := object
	if change.isInContainer() {
		at = newPod(object, nil).container(change.Container).Node
	}
	_, isItem := change.path()
	names := strings.FieldsFunc(change.Place, func(r rune) bool { return r == '.' })
	for i, name := range names {
		kind := jsontree.KindObject
		if isItem && i == len(names)-1 {
			kind = jsontree.KindArray
		}
		at = at.Ensure(name, kind)
	}
	if isItem {
		at.Insert(at.Len(), change.Value)
	} else {
		at.Set(change.Key, change.Value)
	}
}

func TestCheckBlamesTheChange(t *testing.T) {
	label := edit{"", "metadata.labels", "seen", "x"}
	sidecar := func(name, fields string) edit {
		return edit{"", "spec.containers", name, "{name: " + name + ", image: s, " + fields + "}"}
	}
	for name, test := range map[string]struct {
		pod   string
		edits []edit
		want  string
	}{
		"a field against the pod's": {
			"spec: {hostPID: true}",
			[]edit{{"", "spec", "shareProcessNamespace", "true"}, label},
			"0 spec.shareProcessNamespace: a pod cannot have both shareProcessNamespace and hostPID",
		},
		"a user namespace against the pod's hostPID": {
			"spec: {hostPID: true}",
			[]edit{{"", "spec", "hostUsers", "false"}},
			"0 spec.hostUsers: a pod with hostUsers: false cannot have hostPID",
		},
		"a long name is cut short": {
			"spec: {containers: [{name: " + strings.Repeat("a", 100) + "}]}",
			[]edit{{strings.Repeat("a", 100), "lifecycle", "preStop", "{sleep: {seconds: 31}}"}},
			"0 spec.containers[" + strings.Repeat("a", 80) + "...].lifecycle",
		},
		"the later of two that disagree": {
			"spec: {}",
			[]edit{{"", "spec", "hostUsers", "false"}, {"", "spec", "hostIPC", "true"}, label},
			"1 spec.hostIPC: a pod with hostUsers: false",
		},
		"a fourth nameserver": {
			"spec: {dnsConfig: {nameservers: [192.0.2.1, 192.0.2.2, 192.0.2.3]}}",
			[]edit{{"", "spec.dnsConfig.nameservers", "192.0.2.9", "192.0.2.9"}, {"", "spec.dnsConfig.searches", "a", "a"}},
			"0 spec.dnsConfig.nameservers: the pod would have more than 3",
		},
		"a fifth is not our finding": {
			"spec: {dnsConfig: {nameservers: [192.0.2.1, 192.0.2.2, 192.0.2.3, 192.0.2.4]}}",
			[]edit{{"", "spec.dnsConfig.nameservers", "192.0.2.9", "192.0.2.9"}},
			"",
		},
		"the container that has the port": {
			"spec: {hostNetwork: true, containers: [{name: app, ports: [{containerPort: 80, hostPort: 80, protocol: TCP}]}]}",
			[]edit{sidecar("a", "ports: [{containerPort: 80}]"), sidecar("b", "ports: [{containerPort: 81}]")},
			"0 spec.containers[a].ports: the pod would have the same hostPort twice",
		},
		"the port among those added": {
			"spec: {containers: [{name: app, ports: [{name: http, containerPort: 80}]}]}",
			[]edit{{"app", "ports", "81/TCP", "{name: http, containerPort: 81}"}, {"app", "ports", "82/TCP", "{containerPort: 82}"}},
			"0 spec.containers[app].ports: two ports",
		},
		"the key of a security context": {
			"spec: {containers: [{name: app, securityContext: {privileged: true}}]}",
			[]edit{{"app", "securityContext", "allowPrivilegeEscalation", "false"}, {"app", "securityContext", "runAsNonRoot", "true"}},
			"0 spec.containers[app].securityContext.allowPrivilegeEscalation: a privileged",
		},
		"the largest of the requests": {
			"spec: {resources: {requests: {cpu: '1'}}, containers: [{name: app, resources: {requests: {cpu: 500m}}}]}",
			[]edit{sidecar("large", "resources: {limits: {cpu: '2'}}"), sidecar("small", "resources: {requests: {cpu: 1m}}")},
			"0 spec.containers[large].resources.requests.cpu: the containers together",
		},
		"an init container does not add to the total": {
			"spec: {resources: {requests: {cpu: '1'}}, containers: [{name: app, resources: {requests: {cpu: '1'}}}]}",
			[]edit{{"", "spec.initContainers", "a", "{name: a, resources: {requests: {cpu: '1'}}}"}},
			"",
		},
		"a sleep past the default grace period": {
			"spec: {containers: [{name: app}]}",
			[]edit{label, {"app", "lifecycle", "preStop", "{sleep: {seconds: 31}}"}},
			"1 spec.containers[app].lifecycle.preStop.sleep.seconds: a hook's sleep",
		},
		"a value, by its name": {
			"spec: {containers: [{name: app}]}",
			[]edit{{"app", "env", "A", "{name: A, valueFrom: {secretKeyRef: {name: s, key: a/b}}}"}},
			"0 spec.containers[app].env[A].valueFrom.secretKeyRef.key: must be",
		},
		"an AppArmor annotation for no container": {
			"spec: {containers: [{name: app}]}",
			[]edit{{"", "metadata.annotations", appArmorPrefix + "setup", "runtime/default"}, label},
			"0 metadata.annotations[" + appArmorPrefix + "setup]: the pod has no container",
		},
		"the pod's own may be for a later webhook's": {
			"{metadata: {annotations: {" + appArmorPrefix + "proxy: unconfined}}, spec: {containers: [{name: app}]}}",
			[]edit{{"", "metadata.annotations", appArmorPrefix + "app", "runtime/default"}},
			"",
		},
		"an AppArmor annotation beats the pod's profile": {
			"spec: {securityContext: {appArmorProfile: {type: Unconfined}}, containers: [{name: app}]}",
			[]edit{{"", "metadata.annotations", appArmorPrefix + "app", "localhost/a"}},
			"",
		},
		"but not if it names none": {
			"spec: {securityContext: {appArmorProfile: {type: Unconfined}}, containers: [{name: app}]}",
			[]edit{{"", "metadata.annotations", appArmorPrefix + "app", "localhost/"}},
			"0 metadata.annotations[" + appArmorPrefix + "app]: the profile in the securityContext",
		},
		"the pod's own term in a combined affinity": {
			"spec: {affinity: {podAffinity: {" + required + ": [{}]}}}",
			[]edit{{"", "spec", "affinity", "{podAffinity: {" + required + ": [{}, {topologyKey: zone}]}}"}},
			"",
		},
		"a user namespace on the host's network": {"spec: {hostNetwork: true}", []edit{{"", "spec", "hostUsers", "false"}}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			got := check(t, test.pod, test.edits...)
			if !strings.HasPrefix(got, test.want) || (test.want == "") != (got == "") {
				t.Errorf("\n got %q\nwant %q", got, test.want)
			}
		})
	}
}

func TestAReplacedVolumeMustStillServeItsDevice(t *testing.T) {
	const pod = "spec: {volumes: [{name: disk, %s}], containers: [{name: app, volumeDevices: [{name: disk, devicePath: /dev/a}]}]}"
	changes := []EditedValue{
		{Place: "spec.volumes", Key: "disk", Value: parse(t, "{name: disk, emptyDir: {}}"), Replaces: true},
		{Place: "spec.volumes", Key: "other", Value: parse(t, "{name: other}")},
	}
	before := func() *jsontree.Node { return parse(t, fmt.Sprintf(pod, "persistentVolumeClaim: {claimName: a}")) }
	fault := Check(parse(t, fmt.Sprintf(pod, "emptyDir: {}")), changes, before)
	if fault == nil || fault.Change != 0 || fault.Field != "spec.volumes" {
		t.Errorf("got %+v, want a fault of the first change", fault)
	}
}

// usualEdits returns a pod with a sidecar and a variable, and those changes.
func usualEdits(tb testing.TB) (*jsontree.Node, []EditedValue) {
	object := parse(tb, "{metadata: {annotations: {a: b}}, spec: {containers: [{name: app, ports: [{containerPort: 80}]}]}}")
	changes := []EditedValue{
		{Place: "spec.containers", Key: "side", Value: parse(tb, `{name: side, image: s, ports: [{containerPort: 81}],
			resources: {requests: {cpu: 10m}, limits: {cpu: "1"}}, securityContext: {seccompProfile: {type: RuntimeDefault}},
			readinessProbe: {httpGet: {port: admin}}}`).Seal()},
		{Place: "spec.volumes", Key: "v", Value: parse(tb, "{name: v, emptyDir: {sizeLimit: 1Gi}}").Seal()},
		{Container: "app", Place: "volumeMounts", Key: "/v", Value: parse(tb, "{name: v, mountPath: /v}").Seal()},
		{Container: "app", Place: "env", Key: "A", Value: parse(tb, `{name: A, valueFrom: {fieldRef: {fieldPath: "metadata.labels['a']"}}}`).Seal()},
	}
	for _, change := range changes {
		put(object, change)
	}
	return object, changes
}

func TestConstantsAreCheckedOnce(t *testing.T) {
	calls := 0
	counted := object(nil, func(*jsontree.Node) *flaw {
		calls++
		return &flaw{cause: "wrong"}
	})
	constant := parse(t, "{a: b}").Seal()
	for range 3 {
		found, _ := inspect(counted, constant)
		if found == nil {
			t.Fatal("the flaw was forgotten")
		}
	}
	if calls != 1 {
		t.Errorf("the rule ran %d times", calls)
	}
}

func BenchmarkCheck(b *testing.B) {
	object, changes := usualEdits(b)
	b.ReportAllocs()
	for b.Loop() {
		fault := Check(object, changes, nil)
		if fault != nil {
			b.Fatal(fault)
		}
	}
}
