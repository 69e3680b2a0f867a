// Injection without a cluster: the objects of a manifest go through the injector as the API
// server would put them through the webhook, and the result is written back into their text.

package inject

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/pkg/manifest"
	"github.com/injector/injector/pkg/templates"
)

// Load returns an Injector with the templates in the top folder of a file system: its
// NAME.yaml files, _values.yaml and _helpers.tpl. It fails if there is none, or if any is broken.
func Load(folder fs.FS) (Injector, error) {
	if folder == nil {
		return Injector{}, errors.New("no folder of templates is given")
	}
	files, err := templates.ReadFolder(folder)
	if err != nil {
		return Injector{}, err
	}
	set, err := templates.Load(files)
	if err != nil {
		return Injector{}, err
	}
	if len(set.All()) == 0 {
		return Injector{}, errors.New("the folder holds no template; for one in a subfolder, use fs.Sub")
	}
	return Injector{Templates: set, ExcludeNamespaces: podspec.SystemNamespaces()}, nil
}

// Cluster stands in for the cluster that a manifest would be applied to. The zero value
// has no templates. It is safe for concurrent use.
type Cluster struct {
	Injector Injector
	// Namespace is for objects that name none; "" means "default".
	Namespace string
	// Namespaces, by name, and ServiceAccounts, by NAMESPACE/NAME, give labels and
	// annotations. They win over the Namespaces and ServiceAccounts of a manifest.
	Namespaces      map[string]templates.Namespace
	ServiceAccounts map[string]templates.ServiceAccount
	// AsWebhook writes variables just as the webhook does, which may repeat their names. That is for
	// looking at, not for applying: kubectl cannot update a workload that has a name twice.
	AsWebhook bool

	// sources has the keys of the input's ConfigMaps and Secrets.
	sources map[sourceID]map[string]bool

	// pullSecrets are those of the accounts that With has seen, by NAMESPACE/NAME.
	pullSecrets map[string][]string
}

// Inject returns a manifest, in YAML or JSON, with what the webhook would add to its objects and
// their pods. An older injection is replaced, and comments and layout stay.
// If an object is denied there is no manifest, and the error has a Note for each denial.
func (c Cluster) Inject(ctx context.Context, text []byte) ([]byte, []Note, error) {
	return rewriteManifest(text, func(objects []*manifest.Object) ([]Note, error) {
		return c.InjectObjects(ctx, objects)
	})
}

// Undo returns a manifest without what its status annotations list. It needs no templates.
func (c Cluster) Undo(text []byte) ([]byte, []Note, error) {
	return rewriteManifest(text, c.UndoObjects)
}

// Validate returns nil if every pod of a manifest, as it stands, has all that the
// required templates add. Otherwise the error has a Note for each thing that would deny one.
func (c Cluster) Validate(ctx context.Context, text []byte) error {
	_, objects, err := parseManifest(text)
	if err != nil {
		return err
	}
	c, err = c.With(objects)
	if err != nil {
		return err
	}
	var failures []error
	for _, object := range objects {
		targets, err := c.Targets(object)
		failures = append(failures, err)
		for _, target := range targets {
			for _, problem := range c.Injector.Unmet(ctx, target.Request()) {
				failures = append(failures, target.Note(LevelError, problem))
			}
		}
	}
	return errors.Join(failures...)
}

func parseManifest(text []byte) (*manifest.File, []*manifest.Object, error) {
	file, err := manifest.Parse("manifest", text)
	if err != nil {
		return nil, nil, err
	}
	objects, err := file.Objects()
	return file, objects, err
}

func rewriteManifest(text []byte, edit func([]*manifest.Object) ([]Note, error)) ([]byte, []Note, error) {
	file, objects, err := parseManifest(text)
	if err != nil {
		return nil, nil, err
	}
	notes, err := edit(objects)
	switch {
	case err != nil:
		return nil, notes, err
	case !file.Changed():
		return text, notes, nil
	}
	return []byte(file.Text()), notes, nil
}

// Level is how much a Note matters.
type Level string

// The levels.
const (
	LevelError   Level = "error"
	LevelWarning Level = "warning"
	LevelInfo    Level = "info"
)

// The reasons of notes that only a manifest gets, and no request to the webhook.
const (
	ReasonNoWorkload Reason = "no-workload"
	ReasonSelector   Reason = "selector"
	ReasonPullSecret Reason = "pull-secret"
	ReasonUnrestored Reason = "unrestored"
)

// Note is something to tell about an object of a manifest, or about the whole input.
// One of LevelError is returned as an error.
type Note struct {
	Level Level
	File  string
	Line  int
	// Subject is such as "Deployment web". Like File, it is "" for the whole input.
	Subject string
	Problem Problem
}

// Error gives the note as one line: "web.yaml:3: Deployment web: warning: ...".
func (n Note) Error() string {
	text := n.Problem.String()
	if n.Level == LevelWarning {
		text = "warning: " + text
	}
	if n.Subject == "" {
		return text
	}
	return (&manifest.Error{File: n.File, Line: n.Line, Cause: n.Subject + ": " + text}).Error()
}

func (c Cluster) defaultNamespace() string { return cmp.Or(c.Namespace, "default") }

func subjectOf(kind, name string) string { return strings.TrimSpace(kind + " " + name) }
