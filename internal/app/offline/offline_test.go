package offline

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/manifest"
	"github.com/injector/injector/pkg/templates"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parseOne(t *testing.T, text string) (*manifest.File, *manifest.Object) {
	t.Helper()
	file, err := manifest.Parse("in.yaml", []byte(text))
	must(t, err)
	objects, err := file.Objects()
	must(t, err)
	return file, objects[0]
}

func injectorWith(t *testing.T, header, body string) inject.Injector {
	t.Helper()
	text := header + "\ntemplate: |\n  " + strings.ReplaceAll(body, "\n", "\n  ")
	set, err := templates.Load([]templates.File{{Name: "t.yaml", Text: []byte(text)}})
	must(t, err)
	return inject.Injector{Templates: set}
}

func injected(t *testing.T, cluster Cluster, text string) string {
	t.Helper()
	file, object := parseOne(t, text)
	admissions, err := cluster.Inject(t.Context(), object)
	must(t, err)
	for _, a := range admissions {
		if a.Denial != nil {
			t.Fatal(a.Denial)
		}
	}
	return file.Text()
}

const (
	podSpec     = "    spec:\n      containers:\n      - name: app\n        image: app\n"
	deployment  = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\nspec:\n  template:\n" + podSpec
	statefulSet = "apiVersion: apps/v1\nkind: StatefulSet\nmetadata:\n  name: db\nspec:\n" +
		"  volumeClaimTemplates:\n  - metadata: {name: data}\n  template:\n" + podSpec
)

// Each case is also stable on a second run and, unless it replaces a value,
// given back byte for byte by Uninject.
func TestInject(t *testing.T) {
	for name, c := range map[string]struct {
		header, body, object string
		has, lacks           []string
		replaces             bool
	}{
		"templates read what the cluster would fill in": {
			body: `metadata: {annotations: {seen: "{{ .Workload.kind }} {{ .Workload.name }} {{ .Pod.metadata.generateName }} ` +
				`{{ .Namespace.name }} {{ .Pod.spec.serviceAccountName }} {{ (first .Pod.spec.containers).imagePullPolicy }}"}}`,
			object: deployment,
			has:    []string{"seen: Deployment web web- default default Always"},
			lacks:  []string{"generateName", "namespace", "serviceAccount", "imagePullPolicy", "kind: Pod"},
		},
		"a default is the pod's own value": {
			body:   "spec: {dnsPolicy: Default, terminationGracePeriodSeconds: 60, serviceAccountName: a, hostname: h}",
			object: deployment,
			has:    []string{"hostname: h"},
			lacks:  []string{"dnsPolicy", "terminationGracePeriodSeconds", "serviceAccount"},
		},
		"override beats a default": {
			header: "override: [spec.terminationGracePeriodSeconds]",
			body:   "spec: {terminationGracePeriodSeconds: 60}",
			object: deployment,
			has:    []string{"terminationGracePeriodSeconds: 60"},
		},
		"override beats the manifest": {
			header:   "override: [spec.terminationGracePeriodSeconds]",
			body:     "spec: {terminationGracePeriodSeconds: 60}",
			object:   deployment + "      terminationGracePeriodSeconds: 5\n",
			has:      []string{"terminationGracePeriodSeconds: 60"},
			replaces: true,
		},
		"a variable is replaced": {
			body:     "appContainers: [{env: [{name: A, value: new, mode: replace}, {name: B, value: b}]}]",
			object:   deployment + "        env:\n        - {name: A, value: old}\n",
			has:      []string{"{name: A, value: new}"},
			replaces: true,
		},
		"a variable is extended": {
			body:   "appContainers: [{env: [{name: A, value: more, mode: append}]}]",
			object: deployment + "        env:\n        - name: A\n          value: 'own' # mine\n",
			has:    []string{"value: 'own more' # mine"},
		},
		"a defaulted map takes new keys": {
			body:   "spec: {securityContext: {fsGroup: 7}}",
			object: deployment + "        resources: {limits: {cpu: 1}}\n        ports: [{containerPort: 80}]\n",
			has:    []string{"fsGroup: 7"},
			lacks:  []string{"requests", "protocol"},
		},
		"a StatefulSet's claim can be mounted": {
			body:   "spec:\n  containers: [{name: backup, image: b, volumeMounts: [{name: data, mountPath: /d}]}]\n  volumes: [{name: tmp, emptyDir: {}}]",
			object: statefulSet,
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
			object: deployment,
			has:    []string{"\n  labels:\n    marked: \"yes\"\n", "  template:\n" + podSpec},
		},
		"a cluster-scoped object has no namespace": {
			header: "match: {kinds: [ClusterRole]}",
			body:   `metadata: {labels: {in: {{ .Namespace.name | default "none" }} }}`,
			object: "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata:\n  name: view\n",
			has:    []string{"in: none"},
		},
		"the namespace counts as enabled": {
			header: "match: {namespaceSelector: {matchLabels: {sidecar-injection: enabled, kubernetes.io/metadata.name: default}}}",
			body:   "spec: {hostname: h}",
			object: deployment,
			has:    []string{"hostname: h"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := Cluster{Injector: injectorWith(t, c.header, c.body)}
			got := injected(t, cluster, c.object)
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
			if diff := cmp.Diff(got, injected(t, cluster, got)); diff != "" {
				t.Errorf("second run:\n%s", diff)
			}

			file, object := parseOne(t, got)
			removals, err := Uninject(cluster.Injector, object)
			must(t, err)
			if unrestored := removals[len(removals)-1].Unrestored; (len(unrestored) > 0) != c.replaces {
				t.Errorf("unrestored: %q", unrestored)
			}
			if diff := cmp.Diff(c.object, file.Text()); diff != "" && !c.replaces {
				t.Errorf("uninjected:\n%s", diff)
			}
		})
	}
}

func TestOlderInjectionIsReplaced(t *testing.T) {
	older := Cluster{Injector: injectorWith(t, "override: [spec.dnsPolicy]",
		"spec: {dnsPolicy: Default, containers: [{name: old, image: s:1}]}\nappContainers: [{env: [{name: A, value: a}]}]")}
	newer := Cluster{Injector: injectorWith(t, "", "spec: {containers: [{name: new, image: s:2}]}")}
	before := injected(t, older, deployment)
	if diff := cmp.Diff(injected(t, newer, deployment), injected(t, newer, before)); diff != "" {
		t.Error(diff)
	}

	newer.Injector.ExcludeNamespaces = []string{"default"}
	if diff := cmp.Diff(before, injected(t, newer, before)); diff != "" {
		t.Errorf("in an excluded namespace:\n%s", diff)
	}
}
