package templates

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func findingsOf(t *testing.T, header, body string) string {
	t.Helper()
	var lines []string
	for _, f := range mustLoad(t, header, body).Trial().Findings(t.Context()) {
		if f.File == "t.yaml" {
			lines = append(lines, fmt.Sprintf("%d [%s] %s", f.Line, f.Rule, f.Message))
		}
	}
	return strings.Join(lines, "\n")
}

// Each of these loads, since it may be stored and give valid pods.
func TestFindings(t *testing.T) {
	const probe = "spec: {containers: [{name: a, image: a, readinessProbe: {periodSeconds: 1}}]}"
	for body, want := range map[string]string{
		"{{ range .Spec.Containers }}{{ end }}":                                          `2 [] .Spec.Containers: there is no field Spec; did you mean ".Pod.spec"?`,
		"{{ if .Namespace.metadata.labels.x }}{{ end }}":                                 "go straight to labels",
		"\n{{ if .Pod.metadata.lables.app }}{{ end }}":                                   `3 [] .Pod.metadata.lables.app: there is no field lables; did you mean "labels"?`,
		"{{ if .Workload.Name }}{{ end }}":                                               `did you mean "name"?`,
		"{{ if .Workload.labels }}{{ end }}":                                             `did you mean ".Pod.metadata.labels"?`,
		"{{ if .ServiceAccount.annotation.a }}{{ end }}":                                 `did you mean "annotations"?`,
		"{{ range .Pod.spec.containers }}{{ if .imag }}{{ end }}{{ end }}":               `did you mean "image"?`,
		"{{ range $c := .Pod.spec.containers }}{{ if $c.Env }}{{ end }}{{ end }}":        `did you mean "env"?`,
		"{{ range .Pod.spec.containers }}{{ if .Values.big }}{{ end }}{{ end }}":         `write "$.Values"`,
		"{{ if .Pod.spec.containers.name }}{{ end }}":                                    "that is a list",
		`{{ if dig "metadata" "lables" "app" "" .Pod }}{{ end }}`:                        `did you mean "labels"?`,
		`{{ if .Pod.spec | dig "hostnetwork" false }}{{ end }}`:                          `did you mean "hostNetwork"?`,
		`{{ if index .Pod.spec "volums" }}{{ end }}`:                                     `did you mean "volumes"?`,
		`{{ define "h" }}{{ if .hostnam }}{{ end }}{{ end }}{{ include "h" .Pod.spec }}`: `did you mean "hostname"?`,

		`spec: {activeDeadlineSeconds: {{ add 1 "512Mi" }} }`:            `2 [] add: "512Mi" is text that is no number`,
		"spec: {activeDeadlineSeconds: {{ mul 15 1.5 }} }":               "2 [] spec.activeDeadlineSeconds: must be a whole number",
		`{{ if regexMatch "(" "a" }}{{ end }}`:                           "2 [] regexMatch failed: error parsing regexp",
		"{{ if .Pod.metadata.labels.probed }}\n" + probe + "\n{{ end }}": "3 [invalid-field] spec.containers[0].readinessProbe",
	} {
		if got := findingsOf(t, "", body); !strings.Contains(got, want) || strings.Contains(got, "\n") {
			t.Errorf("%s\ngives %q, want %q", body, got, want)
		}
	}
}

func TestAValueOfTheWrongShapeIsAFinding(t *testing.T) {
	for body, want := range map[string]string{
		"{{ range .Values.secrets }}{{ end }}":    "range can't iterate over reader",
		"{{ if $.Values.secrets.name }}{{ end }}": "$.Values.secrets.name cannot be evaluated",
	} {
		if got := findingsOf(t, "values: {secrets: reader}\n", body); !strings.Contains(got, want) {
			t.Errorf("%s\ngives %q, want %q", body, got, want)
		}
	}
}

func TestSoundTextHasNoFindings(t *testing.T) {
	for _, body := range []string{
		"{{ if gt .Pod.spec.terminationGracePeriodSeconds 50 }}spec: {hostname: a}{{ end }}",
		"{{ range .Pod.spec.containers }}{{ if .resources.limits.memory }}# {{ $.Values.big }}{{ end }}{{ end }}",
		`{{ if index .Pod.spec "aFieldOfNextYear" }}{{ end }}`,
		`{{ if dig "metadata" "labels" "lables" "" .Pod }}{{ end }}`,
		`{{ if dig "spec" "hostnam" .Pod }}{{ end }}`, // the second word is the default
		"{{ $x := .Workload }}{{ $x = .Namespace }}{{ if $x.labels }}{{ end }}",
		`spec: {activeDeadlineSeconds: {{ add 1 (.Pod.metadata.annotations.seconds | default "5") }} }`,
		`spec: {activeDeadlineSeconds: {{ quantity "512Mi" | add 1 }} }`,
	} {
		if got := findingsOf(t, "", body); got != "" {
			t.Errorf("%s\ngives %s", body, got)
		}
	}
}

func TestWhatIsInvalidForEveryPodDoesNotLoad(t *testing.T) {
	const volume = "volumes: [{name: v, secret: {secretName: s, defaultMode: 644}}]"
	if _, err := Load(withBody("", "spec:\n  "+volume)); err == nil || !strings.Contains(err.Error(), "t.yaml:3: spec.volumes[0].secret.defaultMode") {
		t.Errorf("got %v", err)
	}
	// Some pods are valid with each of these.
	for _, body := range []string{
		"{{ if not .Pod.metadata.labels.plain }}spec: {" + volume + "}{{ end }}",
		"spec: {" + strings.Replace(volume, "644", "{{ .Pod.metadata.annotations.mode | default 644 }} ", 1) + "}",
		"appContainers: [{names: [rare], env: [{name: A, valueFrom: {fieldRef: {fieldPath: spec.nodename}}}]}]",
	} {
		mustLoad(t, "", body)
	}
}

// Helm reads its values with sigs.k8s.io/yaml, and the chart writes them out with it.
func TestAValueMeansTheSameAsInHelm(t *testing.T) {
	const body = "metadata: {annotations: {a: '{{ if .Values.v }}set{{ end }}'}}"
	isSet := func(header string) bool {
		rendered, err := mustLoad(t, header, body).Render(t.Context(), podWith(""))
		if err != nil {
			t.Fatal(err)
		}
		return rendered.Body.Get("metadata", "annotations", "a").Str() == "set"
	}
	for word := range strings.FieldsSeq(`no No NO nO n N y Y Yes off Off OFF on On true False 0 0.0 00 0x0 -0 0e0 .0 1 1.5 "No" '0.0' text`) {
		header := "values: {v: " + word + "}\n"
		asJSON, err := yaml.YAMLToJSON([]byte(header))
		if err != nil {
			t.Fatal(err)
		}
		fromHelm, err := yaml.JSONToYAML(asJSON)
		if err != nil {
			t.Fatal(err)
		}
		if isSet(header) != isSet(string(fromHelm)) {
			t.Errorf("%s differs", word)
		}
	}
}
