// Several paths are laid over each other as Helm lays its values files. A folder, a single template or a manifest of
// ConfigMaps counts as the values that "injector values" would print for it. So "--templates templates/ --templates
// prod.yaml" gives what "injector values templates/ | helm template -f - -f prod.yaml" does.

package source

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/injector/injector/charts"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/manifest"
	"github.com/injector/injector/pkg/policy"
	"github.com/injector/injector/pkg/templates"
)

// Bundle is what some paths hold together: templates and, if there are Helm values among them, settings.
type Bundle struct {
	Files []templates.File

	layers []layer
	values *value // nil if no path has Helm values
}

// ReadAll reads paths, each of which is a folder, one template, a manifest with ConfigMaps or a Helm values file.
func ReadAll(paths []string) (Bundle, error) { return ReadWithStdin(paths, nil) }

// ReadWithStdin is ReadAll with a text that the path "-" stands for.
func ReadWithStdin(paths []string, stdin []byte) (Bundle, error) {
	var b Bundle
	for _, path := range paths {
		next, err := readLayer(path, stdin, len(paths) > 1)
		if err != nil {
			return b, err
		}
		b.layers = append(b.layers, next)
	}
	if len(b.layers) == 1 && b.layers[0].values == nil {
		b.Files = b.layers[0].files
		return b, nil
	}
	var all *value
	for _, next := range b.layers {
		all = layered(all, next.asValues())
	}
	if slices.ContainsFunc(b.layers, func(l layer) bool { return l.values != nil }) {
		b.values = all
	}
	var err error
	b.Files, err = helmFiles(all)
	return b, err
}

// Configure fills in the prefix, the label and the excluded namespaces of an injector, where it has none of its own.
func (b Bundle) Configure(injector inject.Injector) inject.Injector {
	injector.Prefix = cmp.Or(injector.Prefix, b.values.get("prefix").text(), inject.DefaultPrefix)
	injector.Label = cmp.Or(injector.Label, b.values.get("label").text(), inject.DefaultLabel)
	if injector.ExcludeNamespaces == nil {
		injector.ExcludeNamespaces = b.excluded()
	}
	return injector
}

func (b Bundle) excluded() []string {
	if given, hasValues := b.values.plain().(helmMap); hasValues {
		if names, err := charts.Excluded(given); err == nil { // HelmErrors reports an error.
			return names
		}
	}
	return podspec.SystemNamespaces()
}

// ImageRegistries returns the registries whose images the values let the server read, as --image-registries takes them.
func (b Bundle) ImageRegistries() []string {
	given, _ := b.values.plain().(helmMap)
	registries, _ := charts.ImageRegistries(given) // HelmErrors reports an error.
	return registries
}

// AllowedImages returns the allow-list that the values set, or nil.
func (b Bundle) AllowedImages() (*policy.AllowList, error) {
	allowed := b.values.get("allowedImages")
	if allowed.isNull() {
		return nil, nil
	}
	list, err := policy.ParseAllowList(allowed.texts())
	if err != nil {
		return nil, allowed.errorf("allowedImages: %v", err)
	}
	return &list, nil
}

// HelmErrors returns what Helm would refuse in the values, or change or drop without a word.
func (b Bundle) HelmErrors() []*manifest.Error {
	if b.values == nil {
		return nil
	}
	var errs []*manifest.Error
	var below, last *value
	for _, l := range b.layers {
		if l.values != nil {
			last = l.values
			errs = append(errs, changedByHelm(l.values.path, l.text)...)
		}
		next := l.asValues()
		errs = append(errs, lostTexts(below, next)...)
		below = layered(below, next)
	}
	if len(errs) > 0 {
		return errs
	}
	given, _ := b.values.plain().(helmMap)
	for _, refusal := range charts.Check(given) {
		at := b.values.nearest(refusal.Path)
		if at.path == "" { // The value is in no file, so blame the last that has values.
			at = last
		}
		errs = append(errs, at.errorf("the chart refuses these values: %s", refusal.Message))
	}
	return errs
}

// lostTexts finds a map that was meant to change a text, and that Helm would put in its place.
func lostTexts(below, next *value) []*manifest.Error {
	var errs []*manifest.Error
	if over := next.get("sharedValues"); len(over.keys()) > 0 && below.get("sharedValues").isText() && !isEmpty(below.get("sharedValues")) {
		errs = append(errs, over.errorf("sharedValues: Helm cannot lay this map over a text, and would drop the text; make both maps, or use templateValues"))
	}
	for _, name := range next.get("templates").keys() {
		if over := next.get("templates", name); over.isMap() && over.get("template") == nil && below.get("templates", name).isText() {
			errs = append(errs, over.errorf("templates.%s: Helm cannot lay this map over a file's text; put the values under templateValues.%[1]s", name))
		}
	}
	return errs
}

// asValues returns Helm values as they are, and files as the values that would hold them.
func (l layer) asValues() *value {
	if l.values != nil {
		return l.values
	}
	named := &value{members: map[string]*value{}}
	values := &value{members: map[string]*value{"templates": named}}
	for _, file := range l.files {
		parent, key := named, strings.TrimSuffix(file.Name, filepath.Ext(file.Name))
		switch {
		case file.Name == templates.HelpersFile:
			parent, key = values, "helpers"
		case isValuesFile(file.Name):
			parent, key = values, "sharedValues"
		}
		if parent.members[key] == nil {
			parent.members[key] = &value{path: file.Path}
		}
		parent.members[key].files = append(parent.members[key].files, file)
	}
	if shared := values.get("sharedValues"); shared != nil && len(shared.files) == 1 {
		values.members["sharedValues"] = cmp.Or(asMap(shared.files[0]), shared)
	}
	return values
}

// asMap returns shared values as a map, which later values can change key by key.
// It returns nil if Helm would not keep them as they are written. They must then stay a text.
func asMap(file templates.File) *value {
	parsed, err := manifest.Parse(file.Path, file.Text)
	if err != nil || len(parsed.Documents()) != 1 || !parsed.Documents()[0].IsMap() || file.Lines != nil {
		return nil
	}
	shared := valueOf(file.Path, parsed.Documents()[0])
	// Decoding finds a repeated key, which is for loading to report.
	spelling := parseSpelling(file.Text)
	if len(respellings(spelling, "")) > 0 || inexactNumber(shared) != nil || spelling.Decode(new(helmMap)) != nil {
		return nil
	}
	return shared
}
