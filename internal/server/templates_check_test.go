package server

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/injector/injector/pkg/templates"
)

const (
	label = "example.com/templates"

	good       = "template: |\n  spec:\n    containers:\n    - {name: one, image: one}\n"
	better     = "description: better\n" + good
	broken     = "template: |\n  spec:\n    containers:\n    - {name: one, image: one, arg: [x]}\n"
	onRequest  = "apply: onRequest\n"
	usesHelper = "template: |\n  spec:\n    containers:\n    - {name: two, image: {{ include \"image\" . }} }\n"
	helper     = `{{ define "image" }}two{{ end }}`
	misspelt   = "template: '{{ if .Pod.metadata.lables.a }}spec: {hostname: a}{{ end }}'\n"
	useless    = "template: 'spec: {dnsPolicy: Default}'\n"
	badHelper  = `{{ define "image" }}two`
)

type data = map[string]string

func configMap(name string, files data) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, Labels: data{label: "true"}}, Data: files}
}

func TestCheck(t *testing.T) {
	for name, c := range map[string]struct {
		other, old, proposed data
		want                 string
	}{
		"new and good":                      {proposed: data{"a.yaml": good, "README.md": "{{"}},
		"new and broken":                    {proposed: data{"a.yaml": broken}, want: "mine/a.yaml:4: spec.containers[0].arg"},
		"edit that breaks":                  {old: data{"a.yaml": good}, proposed: data{"a.yaml": broken}, want: "mine/a.yaml:4"},
		"edit that stays broken":            {old: data{"a.yaml": broken}, proposed: data{"a.yaml": "priority: 1\n" + broken}, want: "mine/a.yaml:5"},
		"helper from the other":             {other: data{"_helpers.tpl": helper}, proposed: data{"a.yaml": usesHelper}},
		"helper that the other needs":       {other: data{"a.yaml": usesHelper}, old: data{"_helpers.tpl": helper}, proposed: data{}, want: "other/a.yaml:4"},
		"broken helper":                     {old: data{"_helpers.tpl": helper}, proposed: data{"_helpers.tpl": badHelper}, want: "mine/_helpers.tpl:1"},
		"name that the other has":           {other: data{"a.yaml": good}, proposed: data{"a.yml": good}, want: "other/a.yaml"},
		"shared file that the other has":    {other: data{"_values.yaml": "a: 1"}, proposed: data{"_values.yaml": "b: 1"}, want: "_values.yaml"},
		"the other is broken":               {other: data{"b.yaml": broken}, proposed: data{"a.yaml": good}},
		"optional and broken":               {proposed: data{"a.yaml": onRequest + broken}, want: "mine/a.yaml:5"},
		"the other is optional and broken":  {other: data{"b.yaml": onRequest + broken}, proposed: data{"a.yaml": good}},
		"repair of one file of two":         {old: data{"a.yaml": broken, "b.yaml": broken}, proposed: data{"a.yaml": good, "b.yaml": broken}},
		"repair of a duplicate":             {other: data{"a.yaml": good}, old: data{"a.yaml": good}, proposed: data{}},
		"repair that shows another fault":   {other: data{"b.yaml": broken}, old: data{"_helpers.tpl": badHelper}, proposed: data{"_helpers.tpl": helper}},
		"a misspelt name":                   {proposed: data{"a.yaml": misspelt}, want: "mine/a.yaml:1: error: .Pod.metadata.lables"},
		"a field with no effect":            {old: data{"a.yaml": good}, proposed: data{"a.yaml": useless}, want: "[defaulted-field]"},
		"an error that is accepted":         {proposed: data{"a.yaml": "lint: {accept: [defaulted-field]}\n" + useless}},
		"lint's error in an unchanged text": {old: data{"a.yaml": misspelt}, proposed: data{"a.yaml": misspelt, "b.yaml": good, "_values.yaml": "a: 1"}},
		"lint's error in the other":         {other: data{"b.yaml": useless}, proposed: data{"a.yaml": good}},
		"a misspelt name in a helper":       {other: data{"a.yaml": usesHelper}, old: data{"_helpers.tpl": helper}, proposed: data{"_helpers.tpl": `{{ define "image" }}{{ .Pod.spek.a | default "two" }}{{ end }}`}, want: "mine/_helpers.tpl:1"},
		"a shared value that breaks a text": {other: data{"a.yaml": `template: "spec: {activeDeadlineSeconds: {{ add 1 .Values.limit }} }"`}, old: data{"_values.yaml": "limit: 5"}, proposed: data{"_values.yaml": "limit: 5m"}, want: "other/a.yaml:1: error: add"},
		"a size that a helper cannot read":  {proposed: data{"a.yaml": "values: {resources: {limits: {memory: 512MB}}}\ntemplate: |\n  appContainers:\n  - resources: {{- include \"injector.resources\" . | nindent 4 }}\n"}, want: "mine/a.yaml:4: quantity failed"},
		"a mistyped limit in a helper":      {proposed: data{"a.yaml": "values: {resources: {requests: {memory: 32Mi}, limits: {memory: 512m}}}\ntemplate: |\n  appContainers:\n  - resources: {{- include \"injector.resources\" . | nindent 4 }}\n"}, want: "mine/a.yaml:4: error: memory: 512m"},
		"only the metadata changes":         {old: data{"a.yaml": broken, "_values.yaml": "["}, proposed: data{"a.yaml": broken, "_values.yaml": "["}},
	} {
		t.Run(name, func(t *testing.T) {
			var old *corev1.ConfigMap
			if c.old != nil {
				old = configMap("mine", c.old)
			}
			_, err := checkConfigMap(t.Context(), templates.Load, configMap("mine", c.proposed), old, []*corev1.ConfigMap{configMap("other", c.other)})
			if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestFilesInBinaryDataAreChecked(t *testing.T) {
	utf16 := []byte{0xff, 0xfe}
	for _, b := range []byte(broken) {
		utf16 = append(utf16, b, 0)
	}
	proposed := configMap("mine", nil)
	proposed.BinaryData = map[string][]byte{"a.yaml": utf16}
	if err := new(pathTemplates).Check(t.Context(), proposed, nil); err == nil || !strings.Contains(err.Error(), "mine/a.yaml:4") {
		t.Errorf("got %v", err)
	}
}
