package charts

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

func TestTextReachesTheConfigMapByteForByte(t *testing.T) {
	texts := map[string]string{
		"actions":         "template: |\n  {{ .Release.Name }} {{ fail \"no\" }}\n",
		"no-newline":      "template: a",
		"many-newlines":   "template: |+\n  a\n\n\n",
		"indented":        "   # comment\ntemplate: a\n",
		"blank-first":     "\n \n      \ntemplate: a\n",
		"blank-last":      "template: a\n  \n",
		"trailing-spaces": "template: a  \n# b \n",
		"tabs":            "\t# comment\ntemplate: \"a\tb\"\n",
		"windows":         "\ufefftemplate: |\r\n  a\r\n",
		"documents":       "---\ntemplate: a\n...\n---\n# b\n",
		"no-value":        "template: <no value>\n",
		"unicode":         "description: Größe 日本語 🙂 \u00a0\ntemplate: a\n",
		"line-breaks":     "# \u0085 \u2028 \x7f \x1b\ntemplate: a\n",
		"quotes":          `template: "\n \\ \" ' <&>"` + "\n",
		"zz-last":         "template: a \n",
		"123":             "template: a\n",
	}
	want := map[string]string{"_values.yaml": "version: 1.10\n", "_helpers.tpl": `{{ define "a" }}b{{ end }}`}
	flags := []string{"--set-file=sharedValues=" + tempFile(t, want["_values.yaml"]), "--set-file=helpers=" + tempFile(t, want["_helpers.tpl"])}
	for name, text := range texts {
		want[name+".yaml"] = text
		flags = append(flags, "--set-file=templates."+name+"="+tempFile(t, text))
	}
	equal(t, "data", only[corev1.ConfigMap](t, render(t, "", flags...).named("injector-templates")).Data, want)
}

func TestMapsKeepTheirNumbersAndStrings(t *testing.T) {
	const values = `
sharedValues:
  big: 9007199254740991
  million: 1000000
  ratio: 0.5
  words: ["1.10", "010", "on", "1e3", "", "null", "9007199254740993"]
templates:
  gone: null
  logs:
    priority: -5
    template: |
      spec:
        hostname: {{ .Values.ratio }}
`
	equal(t, "data", only[corev1.ConfigMap](t, render(t, values).named("injector-templates")).Data, map[string]string{
		"_values.yaml": "big: 9007199254740991\nmillion: 1000000\nratio: 0.5\nwords:\n" +
			"- \"1.10\"\n- \"010\"\n- \"on\"\n- \"1e3\"\n- \"\"\n- \"null\"\n- \"9007199254740993\"\n",
		"logs.yaml": "priority: -5\ntemplate: |\n  spec:\n    hostname: {{ .Values.ratio }}\n",
	})
}

func TestChangingTemplatesRestartsNothing(t *testing.T) {
	before := only[appsv1.Deployment](t, render(t, ""))
	after := only[appsv1.Deployment](t, render(t, "{templates: {a: {required: true, template: a}}, sharedValues: {a: b}, helpers: c}"))
	equal(t, "Deployment", after, before)
}
