package templates

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	valuesFile  = "_values.yaml"
	helpersFile = "_helpers.tpl"
)

// File is a file of a template folder, or a key of a ConfigMap.
type File struct {
	Name string // NAME.yaml, _values.yaml or _helpers.tpl
	Text []byte
	Path string // what errors call it; Name if empty
	// Lines gives, for a text within a larger file, the line of Path that holds each of its lines.
	Lines []int
}

// IsFile reports whether Load reads a file of this name. It passes over the others.
func IsFile(name string) bool {
	return name == helpersFile || (!strings.HasPrefix(name, ".") && (strings.HasSuffix(name, ".yaml") || strings.HasSuffix(name, ".yml")))
}

// key returns a template's name, or the usual name of a shared file.
func (f File) key() string {
	if f.Name == helpersFile {
		return helpersFile
	}
	name := f.Name[:strings.LastIndexByte(f.Name, '.')]
	return choose(name == "_values", valuesFile, name)
}

func (f File) path() string { return cmp.Or(f.Path, f.Name) }

func (f File) origin() string { return digest(f.path(), f.Lines) }

// place returns where a line of the text, counted from 1, stands.
func (f File) place(line int) place {
	if len(f.Lines) > 0 {
		line = f.Lines[min(max(line, 1), len(f.Lines))-1]
	}
	return place{file: f.path(), line: line}
}

// own puts errors that have a line of the text in their place in the file.
func (f File) own(errs ...*Error) Errors {
	for _, e := range errs {
		e.File, e.Line = f.path(), f.place(e.Line).line
	}
	return errs
}

func (f File) text() (string, Errors) {
	if len(f.Text) > 4*maxSource { // more than any encoding could explain
		return "", f.own(errSource())
	}
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(f.Text)) // neither decoder fails
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", f.own(&Error{Line: i + 1, Cause: "this is not UTF-8 text; save the file as UTF-8"})
		}
	}
	if len(text) > maxSource {
		return "", f.own(errSource())
	}
	return text, nil
}

func (f File) yaml() (*node, Errors) {
	text, errs := f.text()
	if errs != nil {
		return nil, errs
	}
	root, fault := parseYAML(text, true)
	if fault == nil {
		return root, nil
	}
	if lines := strings.Split(text, "\n"); strings.Contains(lines[min(fault.Line, len(lines))-1], "{{") {
		fault.Cause += `; Go template text belongs under "template: |"`
	}
	return nil, f.own(fault)
}

// Load checks and compiles a folder's files. Its error is Errors, with every
// fault of every file. The set then holds the templates that had none, and a
// stand-in for each optional one that had: see Template.LoadError.
func Load(files []File) (*Set, error) { return (*Set)(nil).Reload(files) }

// Reload is Load, but a template with a fault stays as it is in s. A fault in a
// shared file holds back every template, so that none mixes two versions.
func (s *Set) Reload(files []File) (*Set, error) {
	byKey, errs := group(files)
	sound := !slices.ContainsFunc(errs, func(e *Error) bool { return e.Template == "" })
	common, sharedErrs := loadShared(byKey[valuesFile], byKey[helpersFile])
	errs = append(errs, sharedErrs.of("")...)
	if !sound || len(sharedErrs) > 0 {
		common = nil
	}
	byName := map[string]*Template{}
	for _, name := range slices.Sorted(maps.Keys(byKey)) {
		if name == valuesFile || name == helpersFile {
			continue
		}
		t := s.Get(name)
		if t != nil && t.loadError != nil {
			t = nil
		}
		if copies := byKey[name]; len(copies) == 1 {
			next, faults := load(name, copies[0], common, t)
			t, errs = cmp.Or(next, t), append(errs, faults.of(name)...)
		}
		if t == nil {
			t = standInFor(name, byKey[name], errs)
		}
		if t != nil {
			byName[name] = t
		}
	}
	if len(errs) > 0 {
		return newSet(byName), errs
	}
	return newSet(byName), nil
}

// standInFor returns a template that fails with the first of its faults, or nil
// unless its header says plainly that it is optional.
func standInFor(name string, copies []File, errs Errors) *Template {
	at := slices.IndexFunc(errs, func(e *Error) bool { return e.Template == name })
	if at < 0 {
		return nil
	}
	var t *Template
	for _, f := range slices.Backward(copies) {
		root, faults := f.yaml()
		if faults != nil {
			return nil
		}
		reader := headerReader{root: root}
		t, _ = reader.read(name, nil)
		inDoubt := slices.ContainsFunc(reader.errs, func(e *Error) bool {
			return e.Field == "required" || e.Field == "apply" || e.Field == "onError"
		})
		if inDoubt || t.Required || (!t.OnRequest && !t.SkipOnError) {
			return nil
		}
		t.File, t.Line = f.path(), f.place(root.line).line
	}
	fault := errs[at]
	t.loadError = &Error{Template: name, File: fault.File, Line: fault.Line, Field: fault.Field, Cause: "the template does not load: " + fault.Cause}
	t.engine = &engine{}
	return t
}

// group sorts files by what they define. A shared file may be repeated unchanged.
func group(files []File) (map[string][]File, Errors) {
	var errs Errors
	byKey := map[string][]File{}
	for _, f := range files {
		if !IsFile(f.Name) {
			continue
		}
		key := f.key()
		isShared := key == valuesFile || key == helpersFile
		if others := byKey[key]; len(others) > 0 {
			if isShared && bytes.Equal(others[0].Text, f.Text) {
				continue
			}
			errs = append(errs, f.own(&Error{
				Template: choose(isShared, "", key), Cause: "duplicate name: it is also defined in " + others[0].path() + "; remove one",
			})...)
		}
		byKey[key] = append(byKey[key], f)
	}
	return byKey, errs
}

// shared is what every template gets from _values.yaml and _helpers.tpl.
type shared struct {
	values  map[string]any
	helpers *program
	digest  string
	origin  string // where the helpers stand, which their errors name
}

func loadShared(values, helpers []File) (*shared, Errors) {
	var all Errors
	common, helperText := &shared{values: map[string]any{}, helpers: &program{}}, ""
	if len(values) > 0 {
		root, errs := values[0].yaml()
		if root != nil && root.kind != mapNode && root.kind != nullNode {
			errs = values[0].own(&Error{Line: root.line, Cause: "shared values must be a map, not " + root.describe()})
		} else if root != nil {
			common.values = overlay(common.values, root, &errs)
			errs = values[0].own(errs...)
		}
		all = append(all, errs...)
	}
	if len(helpers) > 0 {
		var errs Errors
		common.origin = helpers[0].origin()
		if helperText, errs = helpers[0].text(); errs == nil {
			common.helpers, errs = common.helpers.compile(&source{text: helperText, file: helpers[0], first: 1})
		}
		all = append(all, errs...)
	}
	common.digest = digest(common.values, strings.TrimSpace(helperText))
	return common, all
}

// loadKey is all that a loaded template depends on.
type loadKey struct {
	text            [sha256.Size]byte
	shared          string
	start, helperAt string
}

// load returns a template, or nil and its faults. Without common it only checks the header.
func load(name string, f File, common *shared, current *Template) (*Template, Errors) {
	key := loadKey{text: sha256.Sum256(f.Text), start: f.origin()}
	var values map[string]any
	if common != nil {
		key.shared, key.helperAt, values = common.digest, common.origin, common.values
		if current != nil && current.loadedAs == key {
			return current, nil
		}
	}
	root, errs := f.yaml()
	if errs != nil {
		return nil, errs
	}
	reader := headerReader{root: root}
	if cause := dnsLabel(name); cause != "" {
		reader.errs = Errors{{Cause: "the template's name is " + cause}}
	}
	text := root.get("template")
	if text != nil && text.style == literalStyle && text.text != "" && !strings.HasSuffix(text.text, "\n") {
		text.text += "\n" // A file's last line break must not change the result or the hash.
	}
	t, h := reader.read(name, values)
	errs = f.own(reader.errs...)
	if common == nil || text == nil || text.kind != scalarNode {
		return nil, errs
	}
	src := &source{text: text.text, file: f, first: text.line, folded: text.style != literalStyle}
	if text.style >= foldedStyle {
		src.first++
	}
	t.File, t.Line, t.loadedAs = f.path(), src.line(0).line, key
	for i := range t.Params {
		t.Params[i].at = f.place(t.Params[i].at.line)
	}
	if errs = append(errs, t.compile(src, common.helpers)...); len(errs) > 0 {
		return nil, errs
	}
	t.digest = digest(common.digest, canonical(h, t))
	t.defaults, _ = t.resolve(nil) // with a required parameter there are none
	return t, nil
}

func (t *Template) compile(src *source, helpers *program) Errors {
	p, errs := helpers.compile(src)
	if p == nil {
		return errs
	}
	found := analyse(p)
	t.engine = &engine{program: p, schema: podSchema(bodyKind{required: t.Required, combinesAffinity: len(t.Combine) > 0}), uses: found.uses, parses: found.parses, comparisons: found.comparisons, reads: readsOf(found.uses)}
	if t.match.others {
		t.schema = otherSchema()
	}
	return slices.Concat(errs, found.errs, t.try())
}
