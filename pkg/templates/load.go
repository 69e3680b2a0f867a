package templates

import (
	"bytes"
	"context"
	"crypto/sha256"
	"maps"
	"slices"
	"strings"

	"github.com/injector/injector/internal/render"
	"github.com/injector/injector/internal/render/value"
)

// Load checks and compiles a folder's files. Its error is Errors, with every
// fault of every file. The set then holds the templates that had none, and a
// stand-in for each optional one that had: see Template.LoadError.
func Load(files []File) (*Set, error) { return (*Set)(nil).Reload(files) }

// Reload is Load, but a template with a fault stays as it is in s. A fault in a
// shared file holds back every template, so that none mixes two versions.
func (s *Set) Reload(files []File) (*Set, error) { return s.reload(files, platformRules{}) }

// rules are what depends on who wrote the templates: the platform, or a team.
type rules interface {
	// checkHeader reports to the reader what the author may not ask for.
	checkHeader(r *headerReader, t *Template)
	limits(f File) render.Limits
	// try returns the faults that a compiled template shows on made-up pods.
	try(t *Template) []*Error
}

type platformRules struct{}

func (platformRules) checkHeader(*headerReader, *Template) {}
func (platformRules) limits(File) render.Limits            { return render.DefaultLimits() }
func (platformRules) try(t *Template) []*Error             { return t.Trial().LoadErrors(context.Background()) }

func (s *Set) reload(files []File, author rules) (*Set, error) {
	byKey := group(files)
	common, sharedErrs := loadShared(byKey[ValuesFile], byKey[HelpersFile])
	errs := errorsOf("", sharedErrs)
	var all []*Template
	for _, name := range slices.Sorted(maps.Keys(byKey)) {
		if isShared(name) {
			continue
		}
		t, faults := loadOrKeep(name, byKey[name], common, s.Get(name), author)
		errs = append(errs, errorsOf(name, faults)...)
		if t != nil {
			all = append(all, t)
		}
	}
	if len(errs) > 0 {
		return NewSet(all...), errs
	}
	return NewSet(all...), nil
}

func isShared(key string) bool { return key == ValuesFile || key == HelpersFile }

// group sorts files by what they define. A shared file may be repeated unchanged.
func group(files []File) map[string][]File {
	byKey := map[string][]File{}
	for _, f := range files {
		if !IsFile(f.Name) {
			continue
		}
		key := f.key()
		isRepeat := isShared(key) && len(byKey[key]) > 0 && bytes.Equal(byKey[key][0].Text, f.Text)
		if !isRepeat {
			byKey[key] = append(byKey[key], f)
		}
	}
	return byKey
}

func duplicates(copies []File) []*Error {
	var errs []*Error
	for i := 1; i < len(copies); i++ {
		errs = append(errs, copies[i].place(0).Errorf("duplicate name: it is also defined in %s; remove one", copies[0].path()))
	}
	return errs
}

// shared is what every template gets from _values.yaml and _helpers.tpl.
type shared struct {
	values     map[string]any
	helpers    *render.Program
	helperText string
	digest     string
	origin     string // where the helpers stand, which their errors name
	weight     int
}

// loadShared returns nil if there is a fault.
func loadShared(values, helpers []File) (*shared, []*Error) {
	all := append(duplicates(values), duplicates(helpers)...)
	common := &shared{values: map[string]any{}, helpers: render.BuiltIn()}
	if len(values) > 0 {
		root, _, unreadable := values[0].yaml()
		own, errs := value.Overlay(common.values, root)
		common.values = own
		all = slices.Concat(all, unreadable, values[0].own(errs...))
		if root != nil {
			common.weight = root.Weight()
		}
	}
	if len(helpers) > 0 {
		f := helpers[0]
		text, unreadable := f.text()
		compiled, errs := common.helpers.With(render.Source{Text: text, Line: func(index int) value.Place { return f.place(index + 1) }})
		common.helpers, common.origin, common.helperText = compiled, f.origin(), strings.TrimSpace(text)
		all = slices.Concat(all, unreadable, errs)
	}
	if len(all) > 0 {
		return nil, all
	}
	if len(helpers) > 0 {
		common.weight += common.helpers.Weight()
	}
	common.digest = digest(common.values, common.helperText)
	return common, nil
}

// loadOrKeep returns the template in some files, else its last good version, else its stand-in, else nil.
func loadOrKeep(name string, copies []File, common *shared, current *Template, author rules) (*Template, []*Error) {
	var t *Template
	errs := duplicates(copies)
	if len(errs) == 0 {
		t, errs = load(name, copies[0], common, current, author)
	}
	switch {
	case t != nil:
		return t, nil
	case current != nil && (current.LoadError() == nil || len(errs) == 0):
		return current, errs
	case len(errs) == 0:
		return nil, nil // A shared file holds it back.
	}
	return standIn(name, copies, errorsOf(name, errs)[0]), errs
}

// standIn returns a template that fails with a load error, or nil unless its header says plainly that it is optional.
func standIn(name string, copies []File, first *Error) *Template {
	var t *Template
	for _, f := range slices.Backward(copies) {
		root, _, errs := f.yaml()
		if errs != nil {
			return nil
		}
		reader := headerReader{file: f, root: root}
		t = reader.template(name, reader.decode())
		inDoubt := slices.ContainsFunc(reader.errs, func(e *Error) bool {
			return e.Field == "required" || e.Field == "apply" || e.Field == "onError"
		})
		if inDoubt || t.Required || (!t.OnRequest() && !t.SkipOnError()) {
			return nil
		}
		t.File, t.Line, t.weight = f.path(), f.place(root.Line).Line, root.Weight()
	}
	t.loadError = standInError(name, first)
	return t
}

// standInError leaves out the fault's detail: that is for the template's author, and this error goes to a pod's.
func standInError(name string, fault *Error) *Error {
	return &Error{Template: name, File: fault.File, Line: fault.Line, Field: fault.Field, Cause: "the template does not load: " + fault.Cause}
}

// loadKey is all that a loaded template depends on.
type loadKey struct {
	text            [sha256.Size]byte
	shared          string
	start, helperAt string
}

// load returns a template, or nil and its faults. Without common it only checks the header.
func load(name string, f File, common *shared, current *Template, author rules) (*Template, []*Error) {
	key := loadKey{text: sha256.Sum256(f.Text), start: f.origin()}
	var sharedValues map[string]any
	if common != nil {
		key.shared, key.helperAt, sharedValues = common.digest, common.origin, common.values
		if current != nil && current.loadedAs == key {
			return current, nil
		}
	}
	root, layers, errs := f.yaml()
	if errs != nil {
		return nil, errs
	}
	text := root.Get("template")
	if text != nil && text.Style == value.Literal && text.Text != "" && !strings.HasSuffix(text.Text, "\n") {
		text.Text += "\n" // A file's last line break must not change the result or the hash.
	}
	reader := headerReader{file: f, root: root}
	h := reader.decode()
	t := reader.template(name, h)
	values, valueErrs := value.Overlay(sharedValues, root.Get("values"))
	declared := values
	for _, layer := range layers {
		var layerErrs []*Error
		values, layerErrs = value.Overlay(values, layer)
		valueErrs = append(valueErrs, layerErrs...)
	}
	author.checkHeader(&reader, t)
	errs = f.own(append(reader.errs, valueErrs...)...)
	if common == nil || text == nil || text.Kind != value.ScalarNode {
		return nil, errs
	}

	compiled, textErrs := common.helpers.Compile(f.source(text))
	errs = append(errs, textErrs...)
	if compiled == nil {
		return nil, errs
	}
	t.engine = render.New(name, compiled, &t.Options, render.Kinds{Pods: t.match.pods, Others: t.match.others}, values, author.limits(f))
	errs = append(errs, author.try(t)...)
	if len(errs) > 0 {
		return nil, errs
	}

	t.File, t.Line, t.loadedAs = f.path(), compiled.Start().Line, key
	t.sharedWeight = common.weight
	t.weight = root.Weight() + weightPerValue*len(values) + compiled.Weight() + author.limits(f).Kept
	if len(layers) > 0 {
		t.layers, t.declared = layers, declared
	}
	t.weight += weightPerValue * len(t.declared)
	for _, layer := range layers {
		t.weight += layer.Weight()
	}
	t.digest = digest(common.digest, canonical(h, t, values))
	read := maps.Clone(values)
	maps.DeleteFunc(read, func(key string, _ any) bool { return !t.engine.Reads("Values", key) })
	t.revision = digest(common.helperText, canonical(h, t, read), t.Settings(nil))
	t.defaults, _ = t.resolve(nil) // with a required parameter there are none
	return t, nil
}
