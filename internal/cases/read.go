// Package cases runs example tests of templates: an object, and what must become of it.
package cases

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/injector/injector/pkg/manifest"
)

// Kind is what a test's document has under kind.
const Kind = "Test"

// Case is one document of a test file.
type Case struct {
	Name string
	// Templates is a path from the file's folder, or "".
	Templates string
	Namespace Metadata
	// ServiceAccount is the one of its name or, if it has none, whichever the pod runs as.
	ServiceAccount *Metadata
	Input          json.RawMessage
	Expect         Effect

	document *manifest.Object
}

// Metadata describes a namespace or a service account.
type Metadata struct {
	Name                string
	Labels, Annotations map[string]string
}

// Effect is what becomes of an object.
type Effect struct {
	// Denied and each of Warnings are, when expected, a part of the message.
	Denied    string   `json:"denied,omitempty"`
	Unchanged bool     `json:"unchanged,omitempty"`
	Warnings  []string `json:"warnings,omitempty"`
	// Object lacks the status annotation, whose hash changes with every edit of a template.
	Object json.RawMessage `json:"object,omitempty"`
	// Contains is a part of Object: see contains.go.
	Contains json.RawMessage `json:"contains,omitempty"`
}

// Place returns where the case is, as file:line.
func (c *Case) Place() string { return fmt.Sprintf("%s:%d", c.document.File, c.document.Line) }

// File returns the path of the case's file.
func (c *Case) File() string { return c.document.File }

// Read returns the case in a document.
func Read(document *manifest.Object) (*Case, error) {
	fault := func(at *manifest.Node, format string, args ...any) error {
		return &manifest.Error{File: document.File, Line: cmp.Or(at.Line(), document.Line), Cause: fmt.Sprintf(format, args...)}
	}
	if document.Kind != Kind {
		return nil, fault(nil, "expected kind: %s, not %s", Kind, document.Kind)
	}
	if at, cause := testShape().check("", document.Get()); cause != "" {
		return nil, fault(at, "%s", cause)
	}
	if part := document.Get("expect", "contains"); part != nil && len(part.Keys()) == 0 {
		return nil, fault(part, "contains: expected a map with the fields to look for")
	}
	c := &Case{document: document}
	if err := json.Unmarshal(document.JSON(), c); err != nil {
		return nil, fault(nil, "%v", err)
	}
	if document.Get("input", "kind").Str() == "" {
		return nil, fault(document.Get("input"), "input: expected an object with a kind, such as a Pod or a Deployment")
	}
	c.Name = cmp.Or(c.Name, fmt.Sprintf("line %d", document.Line))
	return c, nil
}
