// The offline commands refuse the values that Helm would refuse. So that the two cannot drift apart, no rule is
// written again here: Check holds the values to the chart's own schema, and then runs the chart's own templates.

package charts

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"sigs.k8s.io/yaml"
)

// Values is a map of Helm values, as Helm holds them: its numbers are float64.
type Values = map[string]any

// Refusal is a reason for which Helm would not install the chart with some values.
type Refusal struct {
	// Path leads to the value, by keys and list indexes, as far as that is known.
	Path    []string
	Message string
}

func (r Refusal) Error() string { return r.Message }

// Defaults returns the chart's own values.
func Defaults() Values {
	var defaults Values
	if err := yaml.Unmarshal(mustRead("values.yaml"), &defaults); err != nil {
		panic("charts: values.yaml does not parse: " + err.Error())
	}
	return defaults
}

// Check returns why Helm would refuse the values that a user gives, on a current Kubernetes.
func Check(given Values) []Refusal {
	values := withDefaults(given, Defaults())
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](schema().Validate(values)); ok {
		refusals := schemaRefusals(invalid)
		slices.SortFunc(refusals, func(a, b Refusal) int { return strings.Compare(a.Message, b.Message) })
		return refusals
	}
	_, err := execute(values, manifests()...)
	if refusal, ok := errors.AsType[Refusal](err); ok {
		return []Refusal{refusal}
	}
	if err != nil {
		return []Refusal{{Message: err.Error()}}
	}
	return nil
}

// withDefaults fills in what is not given. As in Helm, a null removes a default, and stays a null where there is none.
func withDefaults(given, defaults Values) Values {
	values := Values{}
	maps.Copy(values, given)
	for key, fallback := range defaults {
		value, isGiven := given[key]
		inner, isMap := value.(Values)
		innerDefaults, defaultIsMap := fallback.(Values)
		switch {
		case !isGiven:
			values[key] = fallback
		case value == nil:
			delete(values, key)
		case isMap && defaultIsMap:
			values[key] = withDefaults(inner, innerDefaults)
		}
	}
	return values
}

func schema() *jsonschema.Schema {
	const name = "values.schema.json"
	compiler := jsonschema.NewCompiler()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(mustRead(name)))
	if err := errors.Join(err, compiler.AddResource(name, document)); err != nil {
		panic("charts: " + err.Error())
	}
	return compiler.MustCompile(name)
}

// schemaRefusals returns the leaves of a tree of errors, since the inner ones only say that something below them is wrong.
func schemaRefusals(invalid *jsonschema.ValidationError) []Refusal {
	var refusals []Refusal
	for _, cause := range invalid.Causes {
		refusals = append(refusals, schemaRefusals(cause)...)
	}
	if unknown, ok := invalid.ErrorKind.(*kind.AdditionalProperties); ok {
		for _, key := range unknown.Properties {
			at := append(slices.Clip(invalid.InstanceLocation), key)
			refusals = append(refusals, Refusal{at, strings.Join(at, ".") + ": there is no such value"})
		}
	}
	if len(refusals) > 0 {
		return refusals
	}
	cause := invalid.ErrorKind.LocalizedString(message.NewPrinter(language.English))
	return []Refusal{{invalid.InstanceLocation, strings.TrimPrefix(strings.Join(invalid.InstanceLocation, ".")+": "+cause, ": ")}}
}

// releaseNamespace stands for the one that only helm's command line names.
const releaseNamespace = "release-namespace"

// Excluded returns the namespaces that the chart keeps from the server, but for the release's own.
func Excluded(given Values) ([]string, error) {
	text, err := execute(withDefaults(given, Defaults()), "injector.excluded")
	if err != nil {
		return nil, err
	}
	var names []string
	err = json.Unmarshal([]byte(text), &names)
	return slices.DeleteFunc(names, func(name string) bool { return name == releaseNamespace }), err
}

// ImageRegistries returns what the chart gives the server's --image-registries.
func ImageRegistries(given Values) ([]string, error) {
	text, err := execute(withDefaults(given, Defaults()), "injector.imageRegistries")
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' }), err
}

// manifests returns the names of the templates that helm template renders.
func manifests() []string {
	names, _ := fs.Glob(chartFiles, "injector/templates/[^_]*") // The pattern is valid.
	for i, name := range names {
		names[i] = path.Base(name)
	}
	return names
}

// execute renders some of the chart's templates, one after the other.
func execute(values Values, names ...string) (string, error) {
	chart := template.New("chart").Option("missingkey=zero")
	if _, err := chart.Funcs(sprig.TxtFuncMap()).Funcs(helmFunctions(chart)).ParseFS(chartFiles, "injector/templates/*"); err != nil {
		return "", err
	}
	data := Values{
		"Values":       values,
		"Files":        helmFiles{},
		"Chart":        Values{"Name": "injector", "Version": "0.0.0", "AppVersion": "0.0.0"},
		"Release":      Values{"Name": "release", "Namespace": releaseNamespace, "Service": "Helm", "IsInstall": true, "IsUpgrade": false},
		"Capabilities": Values{"KubeVersion": Values{"Version": "v1.99.0"}},
	}
	var out strings.Builder
	for _, name := range names {
		if err := chart.ExecuteTemplate(&out, name, data); err != nil {
			return "", err
		}
	}
	return out.String(), nil
}

// helmFunctions returns the functions of Helm's that the chart uses.
func helmFunctions(chart *template.Template) template.FuncMap {
	// The chart's messages begin with the value that they are about, as in "namespaces.names: ...".
	refuse := func(text string) error {
		first, _, _ := strings.Cut(text, " ")
		return Refusal{strings.FieldsFunc(first, func(r rune) bool { return strings.ContainsRune(".[]:,", r) }), text}
	}
	return template.FuncMap{
		"include": func(name string, data any) (string, error) {
			var out strings.Builder
			err := chart.ExecuteTemplate(&out, name, data)
			return out.String(), err
		},
		"fail": func(text string) (string, error) { return "", refuse(text) },
		"required": func(text string, value any) (any, error) {
			if value == nil || value == "" {
				return nil, refuse(text)
			}
			return value, nil
		},
		"lookup": func(_, _, _, _ string) Values { return Values{} },
		// Helm's converters never fail. They give nothing, or the error as data.
		"toYaml": func(value any) string {
			text, _ := yaml.Marshal(value)
			return strings.TrimSuffix(string(text), "\n")
		},
		"fromYaml": func(text string) Values {
			value := Values{}
			if err := yaml.Unmarshal([]byte(text), &value); err != nil {
				value["Error"] = err.Error()
			}
			return value
		},
		"fromYamlArray": fromArray,
		"fromJsonArray": fromArray,
	}
}

// fromArray reads a list in YAML, and so in JSON too.
func fromArray(text string) []any {
	items := []any{}
	if err := yaml.Unmarshal([]byte(text), &items); err != nil {
		return []any{err.Error()}
	}
	return items
}

// helmFiles is a template's .Files.
type helmFiles struct{}

// Get returns the text of a file of the chart, or "" if there is none.
func (helmFiles) Get(name string) string {
	text, _ := chartFiles.ReadFile("injector/" + name)
	return string(text)
}

// Glob returns the texts of the files that match, by name.
func (f helmFiles) Glob(pattern string) (map[string]string, error) {
	names, err := fs.Glob(chartFiles, "injector/"+pattern)
	texts := map[string]string{}
	for _, name := range names {
		name = strings.TrimPrefix(name, "injector/")
		texts[name] = f.Get(name)
	}
	return texts, err
}

func mustRead(name string) []byte {
	text, err := chartFiles.ReadFile("injector/" + name)
	if err != nil {
		panic(fmt.Sprintf("charts: the chart lacks %s", name))
	}
	return text
}
