package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// templateFlag is the Helm flag that adds a template file.
func templateFlag(t *testing.T, name, text string) string {
	t.Helper()
	return "--set-file=templates." + name + "=" + tempFile(t, name+".yaml", text)
}

// The chart's selectors and the handler each decide a part of this.
func TestWhichPodsAreInjected(t *testing.T) {
	t.Parallel()
	r := sharedCluster(t).installRelease(t,
		templateFlag(t, "logs", sidecarNamed("shipper")),
		templateFlag(t, "trace", "apply: onRequest\noptOut: [example.com/trace]\n"+sidecarNamed("tracer")))
	enabled, disabled := "labels: {"+r.label+": enabled}", "labels: {"+r.label+": disabled}"
	annotated := func(pairs string) string { return "annotations: {" + pairs + "}" }

	for name, test := range map[string]struct {
		namespace, pod, spec string // YAML: the metadata of each, and more of the pod's spec
		want, warning        string
	}{
		"labelled namespace":            {namespace: enabled, want: "[app shipper]"},
		"unlabelled namespace":          {want: "[app]"},
		"labelled pod":                  {pod: enabled, want: "[app shipper]"},
		"disabled namespace wins":       {namespace: disabled, pod: enabled, want: "[app]"},
		"pod opts out by label":         {namespace: enabled, pod: disabled, want: "[app]"},
		"pod opts out by annotation":    {namespace: enabled, pod: annotated(`sidecar.injector/inject: "false"`), want: "[app]"},
		"in any case, spaces trimmed":   {namespace: enabled, pod: annotated(`sidecar.injector/inject: " OFF "`), want: "[app]"},
		"an annotation cannot opt in":   {pod: annotated(`sidecar.injector/inject: "true"`), want: "[app]"},
		"an unknown word":               {namespace: enabled, pod: annotated("sidecar.injector/inject: nope"), want: "[app shipper]", warning: `"nope"`},
		"pod skips a template":          {namespace: enabled, pod: annotated("sidecar.injector/skip: logs"), want: "[app]"},
		"namespace skips a template":    {namespace: enabled + ", " + annotated("sidecar.injector/skip: logs"), want: "[app]"},
		"pod requests a template":       {namespace: enabled, pod: annotated("sidecar.injector/templates: trace"), want: "[app shipper tracer]"},
		"namespace requests a template": {namespace: enabled + ", " + annotated("sidecar.injector/templates: trace"), want: "[app shipper tracer]"},
		"a template's own opt-out": {
			namespace: enabled + ", " + annotated("sidecar.injector/templates: trace"),
			pod:       annotated(`example.com/trace: "no"`),
			want:      "[app shipper]",
		},
		"host network": {namespace: enabled, spec: "hostNetwork: true,", want: "[app]"},
		"Windows":      {namespace: enabled, spec: "os: {name: windows},", want: "[app]"},
	} {
		t.Run(name, func(t *testing.T) {
			namespace := decode[metav1.ObjectMeta](t, "{"+test.namespace+"}")
			namespace.Name = uniqueName("test")
			r.createNamespace(t, *namespace)
			pod := decode[corev1.Pod](t, fmt.Sprintf("{metadata: {%s}, spec: {%s containers: [{name: app, image: app}]}}", test.pod, test.spec))
			pod.Namespace, pod.Name = namespace.Name, "app"

			warnings, err := r.tryCreate(t, pod, client.DryRunAll)
			must(t, err)
			same(t, "containers", fmt.Sprint(containerNames(pod)), test.want)
			if test.warning == "" {
				same(t, "warnings", warnings, nil)
			} else {
				must(t, anyContains(warnings, test.warning))
			}
		})
	}
}
