// Package manifest reads streams of Kubernetes objects in YAML or JSON as
// kubectl does, and writes changes back into the original text, so that
// comments, order, quoting and layout stay.
package manifest

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Error is a fault at a line of a file.
type Error struct {
	File  string
	Line  int
	Cause string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause)
}

// File is a stream of YAML documents or JSON values.
type File struct {
	// Name is how messages refer to the file.
	Name      string
	documents []*document
	original  string
}

const byteOrderMark = "\ufeff"

// jsonStart also matches after a comment, so that it gets a message of its own.
var jsonStart = regexp.MustCompile(`^\s*(//|/\*|(\[\s*)?\{\s*("|//|/\*))`)

// Parse reads UTF-8, or UTF-16 with a byte order mark, with any line ends; what the
// package writes is UTF-8 with LF. The error is an *Error.
func Parse(name string, data []byte) (*File, error) {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(data)) // neither decoder fails
	original := text
	if bytes.HasPrefix(data, []byte(byteOrderMark)) {
		original = byteOrderMark + text
	}
	text = withLF(text)
	number := 0
	for line := range strings.Lines(text) {
		number++
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return nil, &Error{name, number, "this is not UTF-8 text; save the file as UTF-8"}
		}
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	f := &File{Name: name, original: original}
	if err := f.read(text); err != nil {
		err.File = name
		return nil, err
	}
	return f, nil
}

func (f *File) read(text string) *Error {
	var jsonErr *Error
	if jsonStart.MatchString(text) {
		jsonErr = f.readJSON(text)
		// YAML would take a comment for a part of the next key.
		if jsonErr == nil || jsonErr.Cause == commentInJSON {
			return jsonErr
		}
		f.documents = nil
	}
	lines := 0
	for _, piece := range splitYAML(text) {
		root, err := parseYAML(piece, lines)
		if err != nil {
			if jsonErr != nil && lines == 0 {
				return jsonErr
			}
			return err
		}
		f.add(&document{text: piece, linesBefore: lines}, root)
		lines += strings.Count(piece, "\n")
	}
	return nil
}

// add appends a document, whose root is nil if it holds only comments.
func (f *File) add(d *document, root *Node) {
	f.documents = append(f.documents, d)
	if root == nil {
		return
	}
	d.objects, d.notObjects = f.objectsIn(root, nil)
	// With aliases, a short text can stand for megabytes of JSON, and the nodes are the smaller form.
	if root.size > len(d.text) {
		d.kept = root
		return
	}
	for _, o := range d.objects {
		o.document, o.json, o.value = d, string(o.value.JSON()), nil
	}
}

// Documents returns the values of the documents that are not empty, as read.
func (f *File) Documents() []*Node {
	var roots []*Node
	for _, d := range f.documents {
		d.keep()
		if d.kept != nil {
			roots = append(roots, d.kept)
		}
	}
	return roots
}

// IsJSON reports whether the file is JSON rather than YAML.
func (f *File) IsJSON() bool {
	return len(f.documents) > 0 && f.documents[0].json
}

// Changed reports whether any object now differs from what was read.
func (f *File) Changed() bool {
	return slices.ContainsFunc(f.documents, (*document).isChanged)
}

// Text returns the file in its own format, with the changes to its objects.
func (f *File) Text() string {
	texts := make([]string, len(f.documents))
	for i, d := range f.documents {
		texts[i] = d.edited()
	}
	return strings.Join(texts, "")
}

// Original returns the text that was read, with its own line ends.
func (f *File) Original() string { return f.original }

// YAML joins files into one YAML stream, converting those that are JSON.
func YAML(files ...*File) string {
	var out strings.Builder
	add := func(text string) {
		if out.Len() > 0 && text != "" && !isSeparator(text) {
			out.WriteString("---\n")
		}
		out.WriteString(text)
	}
	l := plainLayout()
	for _, f := range files {
		if !f.IsJSON() {
			add(f.Text())
			continue
		}
		for _, d := range f.documents {
			add(l.blockEntries(d.wanted(d.root()), 0))
		}
	}
	return out.String()
}

// JSON returns the objects as one indented List.
func JSON(objects []*Object) string {
	items := &Node{kind: listKind}
	for _, o := range objects {
		item := cmp.Or(o.current(), &Node{kind: mapKind})
		if o.APIVersion != "" {
			item = item.with("apiVersion", newString(o.APIVersion))
		}
		items.values = append(items.values, item.with("kind", newString(o.Kind)))
	}
	list := &Node{
		kind:   mapKind,
		keys:   []string{"apiVersion", "kind", "items"},
		values: []*Node{newString("v1"), newString("List"), items},
	}
	l := layout{json: true, jsonStep: "    ", gap: " "}
	return l.flowValue(list, "\n", 0) + "\n"
}
