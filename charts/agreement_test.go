package charts_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/injector/injector/charts"
	"github.com/injector/injector/internal/lint"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/internal/testbed/tier"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

// The chart decides which pods reach the server, and the server what becomes of
// them. Where the two read one input differently, a rule is off without a word.

// What a reader can make of an input.
const (
	required = "required"
	optional = "optional"
	refused  = "refused"
)

const (
	body     = `'metadata: {labels: {a: b}}'`
	bodyLine = "template: " + body + "\n"
)

func utf16(t *testing.T, order unicode.Endianness, text string) string {
	t.Helper()
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	charts.Must(t, err)
	return encoded
}

func TestGoAndTheChartReadTemplateFilesAlike(t *testing.T) {
	tier.Full(t)
	for name, test := range map[string]struct {
		text string
		want string
	}{
		"true":                        {"required: true\n" + bodyLine, required},
		"a quoted yes":                {`required: "yes"` + "\n" + bodyLine, required},
		"a quoted letter":             {"required: 'Y'\n" + bodyLine, required},
		"mixed case":                  {"required: oN\n" + bodyLine, required},
		"tagged":                      {"required: !!str yes\n" + bodyLine, required},
		"a block scalar":              {"required: >-\n  true\n" + bodyLine, required},
		"on the next line":            {"required: # why\n  yes\n" + bodyLine, required},
		"an escaped key":              {`"requir\x65d": true` + "\n" + bodyLine, required},
		"an explicit key":             {"? required\n: true\n" + bodyLine, required},
		"flow style":                  {`{"template": ` + body + `, "required": True}`, required},
		"an alias":                    {"values: {on: &on yes}\nrequired: *on\n" + bodyLine, required},
		"merged in":                   {"<<: {required: true}\n" + bodyLine, required},
		"before a merge that says no": {"required: true\n<<: {required: false}\n" + bodyLine, required},
		"after an empty document":     {"# a\n---\n---\nrequired: true\n" + bodyLine, required},
		"from Windows":                {"\ufeffrequired: true\r\ntemplate: " + body + "\r\n", required},
		"with tolerate":               {"required: true\ntolerate: {env: [AWS_*]}\n" + bodyLine, required},

		"false":                          {"required: false\n" + bodyLine, optional},
		"a quoted no":                    {`required: "No"` + "\n" + bodyLine, optional},
		"null":                           {"required:\n" + bodyLine, optional},
		"false, after an empty document": {"---\n---\nrequired: off\n" + bodyLine, optional},
		"of a parameter":                 {"apply: onRequest\nparams:\n  p:\n    required: true\n" + bodyLine, optional},
		"in a comment":                   {"# required: true\n" + bodyLine, optional},
		"in the body":                    {"template: |\n  metadata:\n    labels:\n      required: 'true'\n", optional},

		"UTF-16":            {utf16(t, unicode.LittleEndian, "required: true\n"+bodyLine), refused},
		"UTF-16 big-endian": {utf16(t, unicode.BigEndian, bodyLine), refused},
		"Latin-1":           {"description: Gr\xf6\xdfe\n" + bodyLine, refused},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := charts.NamedFile(t, "a.yaml", test.text)
			charts.Equal(t, "Go", goReads(t, path), test.want)
			charts.Equal(t, "the chart", chartReads(t, "", "--set-file=templates.a="+path), test.want)
		})
	}
}

func TestGoAndTheChartReadValuesAlike(t *testing.T) {
	tier.Full(t)
	template := func(header string) string { return "templates: {a: {" + header + ", template: " + body + "}}" }
	for values, want := range map[string]string{
		template("required: true"):                                        required,
		template("required: yes"):                                         required,
		template(`required: "yes"`):                                       required,
		template("required: On, tolerate: {volumeMounts: [/var/run/*]}"):  required,
		"recipes: {ca-bundle: {required: 'y', apply: always}}":            required,
		"sharedValues: &on {required: true}\n" + template("<<: *on"):      required,
		"\ufeff" + template("required: true") + "\r\n":                    required,
		utf16(t, unicode.LittleEndian, template("required: true")):        refused,
		`templates: {a: "required: Yes\ntemplate: ` + body + `"}`:         required,
		template("required: Off"):                                         optional,
		template(`required: "n"`):                                         optional,
		"sharedValues: {required: true}\n" + template("priority: 1"):      optional,
		template("apply: onRequest, optIn: [a.com/b=c]"):                  optional,
		template("combine: [spec.affinity]"):                              optional,
		template("rollout: {steps: [50, 100], soak: 1m, maxFailures: 1}"): optional,
		template("params: {p: {default: a, annotations: [a.com/p]}}"):     optional,
		template("required: 1"):                                           refused,
		template("required: perhaps"):                                     refused,
		template("requierd: true"):                                        refused,
		template("combine: [spec.volumes]"):                               refused,
		template("rollout: {step: [100]}"):                                refused,
	} {
		t.Run(fmt.Sprintf("%+q", values), func(t *testing.T) {
			t.Parallel()
			charts.Equal(t, "Go", goReads(t, charts.NamedFile(t, "values.yaml", values)), want)
			charts.Equal(t, "the chart", chartReads(t, values), want)
		})
	}
}

func TestWhatTheChartCannotReadIsEnforced(t *testing.T) {
	for name, text := range map[string]string{
		"broken text":        "template: [\n",
		"a misspelt key":     "requierd: true\n" + bodyLine,
		"a capital letter":   "Required: true\n" + bodyLine,
		"a misspelt word":    "required: ture\n" + bodyLine,
		"a repeated key":     "required: true\nrequired: false\n" + bodyLine,
		"a second document":  bodyLine + "---\nrequired: true\n",
		"a line that is cut": "required true\n" + bodyLine,
	} {
		charts.Equal(t, name, chartReads(t, "", "--set-file=templates.a="+charts.NamedFile(t, "a.yaml", text)), required)
	}
	charts.Equal(t, "outside the release", chartReads(t, "webhook: {externalRequiredTemplates: true}"), required)
}

func TestGoAndTheChartReadTheAllowListAlike(t *testing.T) {
	tier.Full(t)
	for entry, want := range map[string]string{
		"nginx":                "docker.io/library/nginx/",
		"bitnami/redis/":       "docker.io/bitnami/redis/",
		"index.docker.io/shop": "docker.io/shop/",
		"example.com:7":        "example.com:7/",
		"localhost:7":          "localhost:7/",
		"registry:5000":        "registry:5000/",
		"registry:443":         "registry:443/",
		"redis:7/":             "redis:7/",
		"[::1]:7":              "[::1]:7/",
		"redis:7":              "",
		"debian:20240101":      "",
		"nginx:1.29":           "",
		"example.com/app:1":    "",
	} {
		t.Run(entry, func(t *testing.T) {
			t.Parallel()
			prefix, _ := podspec.ImagePrefix(entry)
			charts.Equal(t, "Go", prefix, want)
			text, err := charts.TryRender(t, fmt.Sprintf("{allowedImages: [%q], imagePolicy: {engine: admissionPolicy}}", entry))
			var inPolicy string
			if err == nil {
				inPolicy = regexp.MustCompile(`\["(.*)"\]\.exists\(p,`).FindStringSubmatch(text)[1]
			}
			charts.Equal(t, "the chart", inPolicy, want)
		})
	}
}

// goReads is refused if lint has an error, and otherwise what the server loads.
func goReads(t *testing.T, path string) string {
	t.Helper()
	defaults := func(source.Bundle) (inject.Injector, error) { return inject.Injector{}, nil }
	findings, err := lint.Run(t.Context(), lint.Job{Groups: [][]string{{path}}, InjectorFor: defaults})
	if err != nil || slices.ContainsFunc(findings, func(f lint.Finding) bool { return f.Severity == lint.Error }) {
		t.Log(findings, err)
		return refused
	}
	files, err := source.Read(path)
	charts.Must(t, err)
	set, err := templates.Load(files)
	charts.Must(t, err)
	if slices.ContainsFunc(set.All(), func(template *templates.Template) bool { return template.Required }) {
		return required
	}
	return optional
}

// chartReads is required if opt-outs reach the server and pods are validated.
func chartReads(t *testing.T, values string, flags ...string) string {
	t.Helper()
	text, err := charts.TryRender(t, values, flags...)
	if err != nil {
		t.Log(err)
		return refused
	}
	validated := strings.Contains(text, "name: containers-change")
	filtered := strings.Contains(text, "name: not-opted-out")
	switch {
	case validated && !filtered:
		return required
	case filtered && !validated:
		return optional
	}
	return "half enforced"
}
