package templates

import (
	"cmp"
	"io/fs"
	"path"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/injector/injector/internal/render"
	"github.com/injector/injector/internal/render/value"
)

// The names of the files that all templates of a folder share.
const (
	ValuesFile  = "_values.yaml"
	HelpersFile = "_helpers.tpl"
)

// MaxFileSize is the most bytes of text that a file may have.
const MaxFileSize = 256 << 10

// File is a file of a template folder, or a key of a ConfigMap.
type File struct {
	Name string // NAME.yaml, _values.yaml or _helpers.tpl
	Text []byte
	Path string // what errors call it; Name if empty
	// Lines gives, for a text within a larger file, the line of Path that holds each of its lines.
	Lines []int

	// limits is zero for the platform's files.
	limits fileLimits
}

// fileLimits bound what a few bytes of a file can stand for.
type fileLimits struct {
	// aliases is the bytes that YAML aliases expand to, and patterns the parts of all the parameters' patterns.
	aliases, patterns int
}

// VersionGuard is a file that the chart puts beside its recipes. Load passes over it. To a version
// that is too old for those recipes it is a broken template, which keeps a restarted replica unready.
const VersionGuard = "_needs-injector-0.2.yaml"

// IsFile reports whether Load reads a file of this name. It passes over the others.
func IsFile(name string) bool {
	if name == VersionGuard {
		return false
	}
	extension := strings.ToLower(path.Ext(name))
	return name == HelpersFile || (!strings.HasPrefix(name, ".") && (extension == ".yaml" || extension == ".yml"))
}

// key returns a template's name, or the usual name of a shared file.
func (f File) key() string {
	if f.Name == HelpersFile {
		return HelpersFile
	}
	name := f.Name[:strings.LastIndexByte(f.Name, '.')]
	if name == "_values" {
		return ValuesFile
	}
	return name
}

// ReadFolder returns the files for Load that are in the top folder of a file system.
func ReadFolder(folder fs.FS) ([]File, error) {
	entries, err := fs.ReadDir(folder, ".")
	if err != nil {
		return nil, err
	}
	var files []File
	for _, entry := range entries {
		if entry.IsDir() || !IsFile(entry.Name()) {
			continue
		}
		text, err := fs.ReadFile(folder, entry.Name())
		if err != nil {
			return nil, err
		}
		files = append(files, File{Name: entry.Name(), Text: text})
	}
	return files, nil
}

func (f File) path() string { return cmp.Or(f.Path, f.Name) }

func (f File) origin() string { return digest(f.path(), f.Lines) }

// place returns where a line of the text, counted from 1, stands.
func (f File) place(line int) value.Place {
	if len(f.Lines) > 0 {
		line = f.Lines[min(max(line, 1), len(f.Lines))-1]
	}
	return value.Place{File: f.path(), Line: line}
}

// own puts errors that have a line of the text in their place in the file.
func (f File) own(errs ...*Error) []*Error {
	for i, e := range errs {
		errs[i] = e.At(f.place(e.Line))
	}
	return errs
}

// text reads UTF-8, or UTF-16 with a byte order mark, and gives every line end as LF.
func (f File) text() (string, []*Error) {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(f.Text)) // neither decoder fails
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	if len(text) > MaxFileSize {
		return "", f.own(value.OverLimit("the file is larger than the limit of 256 KiB"))
	}
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", f.own(&Error{Line: i + 1, Cause: "this is not UTF-8 text; save the file as UTF-8"})
		}
	}
	return text, nil
}

// yaml reads the file's first document. Further documents may have only the key values, and
// are returned as layers to lay over the first one's. The chart appends templateValues in this way:
//
//	values: {tag: "1", debug: true}
//	template: ...
//	---
//	values: {tag: "2"}
func (f File) yaml() (root *value.Node, layers []*value.Node, errs []*Error) {
	text, errs := f.text()
	if errs != nil {
		return nil, nil, errs
	}
	documents, err := value.ParseDocuments(text, cmp.Or(f.limits.aliases, value.MaxRendered))
	if err != nil {
		lines := strings.Split(text, "\n")
		if strings.Contains(lines[min(err.Line, len(lines))-1], "{{") {
			err.Cause += `; Go template text belongs under "template: |"`
		}
		return nil, nil, f.own(err)
	}
	var others []*value.Node
	for i, document := range documents {
		isLayer := i > 0 && f.key() != ValuesFile && len(document.Items) == 2 && document.Get("values") != nil
		if isLayer {
			layers = append(layers, document.Get("values"))
		} else {
			others = append(others, document)
		}
	}
	root, err = value.OnlyDocument(others)
	if err != nil {
		return nil, nil, f.own(err)
	}
	return root, layers, nil
}

// source returns the Go template text in a scalar of the file. Only a literal block has the file's own lines.
func (f File) source(scalar *value.Node) render.Source {
	first := scalar.Line
	if scalar.Style >= value.Folded {
		first++
	}
	isLiteral := scalar.Style == value.Literal
	return render.Source{Text: scalar.Text, Line: func(index int) value.Place {
		if !isLiteral {
			return f.place(first)
		}
		return f.place(first + index)
	}}
}
