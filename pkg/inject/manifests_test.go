package inject_test

import (
	"errors"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/injector/injector/pkg/inject"
)

// clusterWith has one template, named t.
func clusterWith(t *testing.T, header, body string) inject.Cluster {
	t.Helper()
	text := header + "\ntemplate: |\n  " + strings.ReplaceAll(body, "\n", "\n  ")
	injector, err := inject.Load(fstest.MapFS{"t.yaml": {Data: []byte(text)}})
	if err != nil {
		t.Fatal(err)
	}
	return inject.Cluster{Injector: injector}
}

func injectedManifest(t *testing.T, cluster inject.Cluster, text string) string {
	t.Helper()
	result, _, err := cluster.Inject(t.Context(), []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return string(result)
}

const (
	templateSpecYAML = "    spec:\n      containers:\n      - name: app\n        image: app\n"
	deploymentYAML   = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\nspec:\n  template:\n" + templateSpecYAML
	statefulSetYAML  = "apiVersion: apps/v1\nkind: StatefulSet\nmetadata:\n  name: db\nspec:\n" +
		"  volumeClaimTemplates:\n  - metadata: {name: data}\n  template:\n" + templateSpecYAML
)

// Each case is also stable on a second run and, unless it replaces a value,
// given back byte for byte by Undo.
func TestManifestRoundTrip(t *testing.T) {
	for name, c := range map[string]struct {
		header, body, object string
		has, lacks           []string
		replaces             bool
	}{
		"templates read what the cluster would fill in": {
			body: `metadata: {annotations: {seen: "{{ .Workload.kind }} {{ .Workload.name }} {{ .Pod.metadata.generateName }} ` +
				`{{ .Namespace.name }} {{ .Pod.spec.serviceAccountName }} {{ (first .Pod.spec.containers).imagePullPolicy }}"}}`,
			object: deploymentYAML,
			has:    []string{"seen: Deployment web web- default default Always"},
			lacks:  []string{"generateName", "namespace", "serviceAccount", "imagePullPolicy", "kind: Pod"},
		},
		"a default is the pod's own value": {
			body:   "spec: {dnsPolicy: Default, terminationGracePeriodSeconds: 60, serviceAccountName: a, hostname: h}",
			object: deploymentYAML,
			has:    []string{"hostname: h"},
			lacks:  []string{"dnsPolicy", "terminationGracePeriodSeconds", "serviceAccount"},
		},
		"override beats a default": {
			header: "override: [spec.terminationGracePeriodSeconds]",
			body:   "spec: {terminationGracePeriodSeconds: 60}",
			object: deploymentYAML,
			has:    []string{"terminationGracePeriodSeconds: 60"},
		},
		"override beats the manifest": {
			header:   "override: [spec.terminationGracePeriodSeconds]",
			body:     "spec: {terminationGracePeriodSeconds: 60}",
			object:   deploymentYAML + "      terminationGracePeriodSeconds: 5\n",
			has:      []string{"terminationGracePeriodSeconds: 60"},
			replaces: true,
		},
		"a variable is replaced": {
			body:     "appContainers: [{env: [{name: A, value: new, mode: replace}, {name: B, value: b}]}]",
			object:   deploymentYAML + "        env:\n        - {name: A, value: old}\n",
			has:      []string{"{name: A, value: new}"},
			replaces: true,
		},
		"a variable is extended": {
			body:   "appContainers: [{env: [{name: A, value: more, mode: append}]}]",
			object: deploymentYAML + "        env:\n        - name: A\n          value: 'own' # mine\n",
			has:    []string{"value: 'own more' # mine"},
		},
		"a defaulted map takes new keys": {
			body:   "spec: {securityContext: {fsGroup: 7}}",
			object: deploymentYAML + "        resources: {limits: {cpu: 1}}\n        ports: [{containerPort: 80}]\n",
			has:    []string{"fsGroup: 7"},
			lacks:  []string{"requests", "protocol"},
		},
		"a StatefulSet's claim can be mounted": {
			body:   "spec:\n  containers: [{name: backup, image: b, volumeMounts: [{name: data, mountPath: /d}]}]\n  volumes: [{name: tmp, emptyDir: {}}]",
			object: statefulSetYAML,
			has:    []string{"mountPath: /d", "name: tmp"},
			lacks:  []string{"persistentVolumeClaim", "db-0"},
		},
		"a pod's workload is its owner's": {
			body: `metadata: {labels: {of: "{{ .Workload.kind }}-{{ .Workload.name }}"}}`,
			object: "apiVersion: v1\nkind: Pod\nmetadata:\n  ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: agent, controller: true}]\n" +
				"spec: {containers: [{name: app, image: app}]}\n",
			has: []string{"of: DaemonSet-agent"},
		},
		"a workload's own metadata": {
			header: "match: {kinds: [Deployment]}",
			body:   "metadata: {labels: {marked: 'yes'}}",
			object: deploymentYAML,
			has:    []string{"\n  labels:\n    marked: \"yes\"\n", "  template:\n" + templateSpecYAML},
		},
		"a cluster-scoped object has no namespace": {
			header: "match: {kinds: [ClusterRole]}",
			body:   `metadata: {labels: {in: {{ .Namespace.name | default "none" }} }}`,
			object: "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata:\n  name: view\n",
			has:    []string{"in: none"},
		},
		"what a controller generates is not made up": {
			body:   `metadata: {annotations: {seen: "{{ keys .Pod.metadata.labels | join "," }}."}}`,
			object: deploymentYAML,
			has:    []string{"seen: "},
			lacks:  []string{"pod-template-hash"},
		},
		"a pod template keeps its name": {
			body:   "spec: {hostname: h}",
			object: deploymentYAML + "    metadata:\n      name: first\n",
			has:    []string{"name: first"},
		},
		"each pod template of a custom kind": {
			body: `appContainers: [{env: [{name: OF, value: "{{ .Workload.kind }}/{{ .Workload.name }}"}]}]`,
			object: "apiVersion: ray.io/v1\nkind: RayCluster\nmetadata:\n  name: sum\nspec:\n" +
				"  headGroupSpec:\n    template:\n      spec:\n        containers:\n        - name: head\n          image: ray\n" +
				"  workerGroupSpecs:\n  - template:\n      spec:\n        containers:\n        - name: worker\n          image: ray:2\n",
			has: []string{"image: ray\n          env:", "image: ray:2\n          env:", "value: RayCluster/sum"},
		},
		"a service account among the manifests": {
			body: `appContainers: [{env: [{name: ROLE, value: "{{ .ServiceAccount.name }}:{{ .ServiceAccount.annotations.role }}"}]}]`,
			object: deploymentYAML + "      serviceAccountName: web\n" +
				"---\napiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web, annotations: {role: reader}}\n" +
				"---\napiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web, namespace: other, annotations: {role: writer}}\n",
			has: []string{"web:reader"},
		},
		"a container with no name": {
			body: "spec: {containers: [{name: sidecar, image: s}], volumes: [{name: v, emptyDir: {}}]}\n" +
				"appContainers: [{env: [{name: A, value: a, mode: append}], volumeMounts: [{name: v, mountPath: /v}]}]",
			object: "apiVersion: serving.knative.dev/v1\nkind: Service\nmetadata:\n  name: hello\nspec:\n  template:\n    spec:\n      containers:\n" +
				"      - image: hello\n        env:\n        - name: A\n          value: own\n      - image: other\n",
			has:   []string{"value: own a\n", "value: a\n", "name: sidecar"},
			lacks: []string{"serving.knative.dev/service", "imagePullPolicy"},
		},
		"empty lists and maps stay": {
			body: "metadata: {labels: {a: b}}\nspec: {volumes: [{name: v, emptyDir: {}}], securityContext: {fsGroup: 1}, nodeSelector: {a: b}}\n" +
				"appContainers: [{env: [{name: A, value: a}], resources: {requests: {cpu: 1m}}, securityContext: {runAsUser: 1}}]",
			object: deploymentYAML + "        env: []\n        resources: {}\n        securityContext: {}\n" +
				"      volumes: []\n      securityContext: {}\n      nodeSelector: {}\n    metadata:\n      labels: {}\n      annotations: {}\n",
			has: []string{"fsGroup: 1", "cpu: 1m"},
		},
		"no empty list or map is left": {
			body: "metadata: {labels: {a: b}}\nspec: {securityContext: {fsGroup: 1}}\n" +
				"appContainers: [{resources: {requests: {cpu: 1m}}, ports: [{containerPort: 1}], securityContext: {capabilities: {drop: [ALL]}}}]",
			object: deploymentYAML,
			has:    []string{"fsGroup: 1", "cpu: 1m"},
		},
		"the whole container": {
			header: "override: [appContainers.imagePullPolicy]",
			body: "spec: {priorityClassName: batch}\nappContainers: [{imagePullPolicy: IfNotPresent, wrapCommand: [/tini], ports: [{containerPort: 3}], " +
				"resources: {requests: {cpu: 1m, memory: 1Mi}}, imageRewrite: [{from: docker.io, to: mirror.test}]}]",
			object: deploymentYAML + "        command: [serve]\n        ports: [{containerPort: 1}, {containerPort: 2}]\n        resources: {limits: {cpu: 1}}\n",
			has:    []string{"image: mirror.test/library/app", "imagePullPolicy: IfNotPresent", "[/tini, serve]", "containerPort: 3", "memory: 1Mi", "priorityClassName: batch"},
			lacks:  []string{"protocol", "cpu: 1m", "preemptionPolicy:"},
		},
		"the made-up label cannot be copied": {
			body:   "metadata:\n  labels:\n  {{- range $key, $value := .Namespace.labels }}\n    {{ $key }}: {{ $value }}\n  {{- end }}",
			object: deploymentYAML,
			has:    []string{"kubernetes.io/metadata.name: default"},
			lacks:  []string{"sidecar-injection"},
		},
		"the namespace counts as enabled": {
			header: "match: {namespaceSelector: {matchLabels: {sidecar-injection: enabled, kubernetes.io/metadata.name: default}}}",
			body:   "spec: {hostname: h}",
			object: deploymentYAML,
			has:    []string{"hostname: h"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := clusterWith(t, c.header, c.body)
			got := injectedManifest(t, cluster, c.object)
			for _, text := range c.has {
				if !strings.Contains(got, text) {
					t.Errorf("%q is missing from:\n%s", text, got)
				}
			}
			for _, text := range c.lacks {
				if strings.Contains(got, text) {
					t.Errorf("%q is in:\n%s", text, got)
				}
			}
			if diff := cmp.Diff(got, injectedManifest(t, cluster, got)); diff != "" {
				t.Errorf("second run:\n%s", diff)
			}

			undone, notes, err := cluster.Undo([]byte(got))
			if err != nil || (len(notes) > 0) != c.replaces {
				t.Errorf("undo: %v, with the notes %v", err, notes)
			}
			if diff := cmp.Diff(c.object, string(undone)); diff != "" && !c.replaces {
				t.Errorf("undone:\n%s", diff)
			}
		})
	}
}

func TestOlderInjectionIsReplaced(t *testing.T) {
	older := clusterWith(t, "override: [spec.dnsPolicy]",
		"spec: {dnsPolicy: Default, containers: [{name: old, image: s:1}]}\nappContainers: [{env: [{name: A, value: a}]}]")
	newer := clusterWith(t, "", "spec: {containers: [{name: new, image: s:2}]}")
	before := injectedManifest(t, older, deploymentYAML)
	if diff := cmp.Diff(injectedManifest(t, newer, deploymentYAML), injectedManifest(t, newer, before)); diff != "" {
		t.Error(diff)
	}

	newer.Injector.ExcludeNamespaces = []string{"default"}
	if diff := cmp.Diff(before, injectedManifest(t, newer, before)); diff != "" {
		t.Errorf("in an excluded namespace:\n%s", diff)
	}
}

func TestManifestNotes(t *testing.T) {
	const selected = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  selector: {matchLabels: {app: web}}\n" +
		"  template:\n    metadata: {labels: {app: web}}\n" + templateSpecYAML
	for name, c := range map[string]struct {
		header, body, manifest string
		note, failure          string
	}{
		"an injected workload": {body: "spec: {hostname: h}", manifest: deploymentYAML},
		"no objects":           {body: "spec: {hostname: h}", manifest: "# nothing\n", note: "the input has no objects"},
		"no workload": {
			body: "spec: {hostname: h}", manifest: "apiVersion: v1\nkind: Service\n",
			note: "the input has no pod, no workload, and no object of a kind that a template is for",
		},
		"no pod template": {
			body: "spec: {hostname: h}", manifest: "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\n",
			note: "manifest:1: Deployment web: not injected: it has no pod template",
		},
		"no match": {
			header: "match: {namespaces: [shop]}", body: "spec: {hostname: h}", manifest: deploymentYAML,
			note: "manifest:1: Deployment web: not injected: no template applies; injector explain says why",
		},
		"nothing to add": {
			body: "spec: {hostname: h}", manifest: deploymentYAML + "      hostname: own\n",
			note: "manifest:1: Deployment web: not injected: nothing comes of t (present)",
		},
		"one of several pod templates": {
			body:     "spec: {hostname: h}",
			manifest: `{"apiVersion": "example.com/v1", "kind": "Pair", "spec": {"templates": [{"spec": {"containers": [{"name": "a"}]}}, {"spec": {"hostname": "b", "containers": [{"name": "b"}]}}]}}`,
			note:     "manifest:1: Pair, spec.templates[1]: not injected: nothing comes of t (present)",
		},
		"a first pull secret": {
			body: "spec: {imagePullSecrets: [{name: hub}]}", manifest: deploymentYAML,
			note: "manifest:1: Deployment web: warning: a pod that names a pull secret does not get those of its service account; to keep them, add the ServiceAccount default to the input",
		},
		"a further pull secret": {body: "spec: {imagePullSecrets: [{name: hub}]}", manifest: deploymentYAML + "      imagePullSecrets: [{name: own}]\n"},
		"a deadline, which only a pod can have": {
			body: "spec: {activeDeadlineSeconds: 50}", manifest: deploymentYAML,
			note: "manifest:1: Deployment web: warning: a Deployment's pod template cannot have spec.activeDeadlineSeconds, so the API server would refuse this manifest once injected; leave the template that sets it to the webhook",
		},
		"a restart policy of another kind": {
			header: "override: [spec.restartPolicy]", body: "spec: {restartPolicy: Never}", manifest: deploymentYAML,
			note: "manifest:1: Deployment web: warning: a Deployment's pod template cannot have this spec.restartPolicy, so the API server would refuse this manifest once injected; leave the template that sets it to the webhook",
		},
		"a selector that no longer matches": {
			header: "override: [metadata.labels]\nlint: {accept: [replaced-label]}", body: "metadata: {labels: {app: other}}", manifest: selected,
			failure: "manifest:1: Deployment web: the Deployment's selector needs app=web",
		},
	} {
		t.Run(name, func(t *testing.T) {
			result, notes, err := clusterWith(t, c.header, c.body).Inject(t.Context(), []byte(c.manifest))
			if c.failure != "" {
				note, _ := errors.AsType[inject.Note](err)
				if !strings.HasPrefix(note.Error(), c.failure) || result != nil {
					t.Errorf("got the error %v, and:\n%s", err, result)
				}
				return
			}
			var lines []string
			for _, note := range notes {
				lines = append(lines, note.Error())
			}
			if diff := cmp.Diff(c.note, strings.Join(lines, "\n")); diff != "" || err != nil {
				t.Errorf("%v\n%s", err, diff)
			}
		})
	}
}

func TestManifestZeroValues(t *testing.T) {
	var cluster inject.Cluster
	if got := injectedManifest(t, cluster, deploymentYAML); got != deploymentYAML {
		t.Errorf("no templates gave:\n%s", got)
	}
	if got, _, err := cluster.Undo([]byte(deploymentYAML)); err != nil || string(got) != deploymentYAML {
		t.Errorf("Undo: %v\n%s", err, got)
	}
	if err := cluster.Validate(t.Context(), []byte(deploymentYAML)); err != nil {
		t.Error(err)
	}
	if _, err := inject.Load(nil); err == nil {
		t.Error("a nil folder loads")
	}
	if _, err := inject.Load(fstest.MapFS{"templates/t.yaml": {}}); err == nil {
		t.Error("a folder with no template loads")
	}
	var target inject.Target
	if target.Undo().Changed || cluster.Injector.Inject(t.Context(), target.Request()).Skipped == "" {
		t.Error("the zero Target is not passed over")
	}
}

func TestASecondRunDoesNotBuildOnAReplacedValue(t *testing.T) {
	cluster := clusterWith(t, "", `appContainers: [{env: [{name: A, mode: replace, value: "proxy/{{ (first (first .Pod.spec.containers).env).value }}"}]}]`)
	first, _, err := cluster.Inject(t.Context(), []byte("apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec:\n  containers:\n  - name: app\n    env:\n    - {name: A, value: own}\n"))
	must(t, err)
	second, notes, err := cluster.Inject(t.Context(), first)
	must(t, err)
	if diff := cmp.Diff(string(first), string(second)); diff != "" || len(notes) > 0 || !strings.Contains(string(first), "proxy/own") {
		t.Errorf("%s%v\n%s", first, notes, diff)
	}
}

func TestAnAccountsPullSecretsAreKept(t *testing.T) {
	const account = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: default}\nimagePullSecrets: [{name: team}, {name: hub}]\n---\n"
	injector, err := inject.Load(fstest.MapFS{"t.yaml": {Data: []byte(`template: "spec: {imagePullSecrets: [{name: hub}]}"`)}})
	if err != nil {
		t.Fatal(err)
	}
	cluster := inject.Cluster{Injector: injector}
	injected, notes, err := cluster.Inject(t.Context(), []byte(account+deploymentYAML))
	if err != nil || len(notes) > 0 || !strings.HasSuffix(strings.Split(string(injected), "    metadata:")[0], "- name: team\n      - name: hub\n") {
		t.Fatalf("%v, %v:\n%s", err, notes, injected)
	}
	if diff := cmp.Diff(string(injected), injectedManifest(t, cluster, string(injected))); diff != "" {
		t.Errorf("a second run:\n%s", diff)
	}
	undone, _, err := inject.Cluster{}.Undo(injected)
	if diff := cmp.Diff(account+deploymentYAML, string(undone)); err != nil || diff != "" {
		t.Errorf("undo: %v\n%s", err, diff)
	}
}
