package fleet

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/pkg/policy"
	"github.com/injector/injector/pkg/templates"
)

// Proposal says where the templates to preview are.
type Proposal struct {
	// Path, if set, has templates that take the place of all installed ones.
	Path string
	// Overlays each take the place of the file of their name, or are added.
	Overlays []string
}

// Edit is a proposal that has been read.
type Edit struct {
	keepsInstalled bool
	files          []templates.File
}

// Read reads the proposal's files.
func (p Proposal) Read() (Edit, error) {
	edit := Edit{keepsInstalled: p.Path == ""}
	if p.Path != "" {
		var err error
		edit.files, err = source.Read(p.Path)
		if err != nil {
			return Edit{}, err
		}
	}
	for _, path := range p.Overlays {
		over, err := readOverlay(path)
		if err != nil {
			return Edit{}, err
		}
		edit.files = lay(edit.files, over)
	}
	return edit, nil
}

// AllowedImages returns the allow-list of a proposal that is a Helm values file with one, or else nil.
func (p Proposal) AllowedImages() (*policy.AllowList, error) {
	var values struct {
		AllowedImages *[]string `json:"allowedImages"`
	}
	// Read has accepted the path, so what is no values file is a folder or a manifest.
	text, _ := os.ReadFile(p.Path)
	if yaml.Unmarshal(text, &values) != nil || values.AllowedImages == nil {
		return nil, nil //nolint:nilerr // See above.
	}
	list, err := policy.ParseAllowList(*values.AllowedImages)
	if err != nil {
		return nil, fmt.Errorf("%s: allowedImages: %w", p.Path, err)
	}
	return &list, nil
}

// Load returns the templates that the edit makes of the installed files. A fault
// is an error, unless it is in an installed optional template that the edit leaves alone.
func (e Edit) Load(installed []templates.File) (*templates.Set, error) {
	if !e.keepsInstalled {
		return templates.Load(e.files)
	}
	set, err := templates.Load(lay(installed, e.files))
	before, _ := templates.Load(installed) // Its faults are in its stand-ins.
	faults, _ := errors.AsType[templates.Errors](err)
	isNew := func(fault *templates.Error) bool {
		was := before.Get(fault.Template)
		isEdited := slices.ContainsFunc(e.files, func(file templates.File) bool { return stem(file) == fault.Template })
		return isEdited || was == nil || was.LoadError() == nil
	}
	if len(faults) > 0 && set.Confines(faults) && !slices.ContainsFunc(faults, isNew) {
		return set, nil
	}
	return set, err
}

func lay(under, over []templates.File) []templates.File {
	isCovered := func(old templates.File) bool {
		return slices.ContainsFunc(over, func(file templates.File) bool { return stem(file) == stem(old) })
	}
	return append(slices.DeleteFunc(slices.Clone(under), isCovered), over...)
}

// stem is the same for logs.yaml and logs.yml.
func stem(file templates.File) string { return strings.TrimSuffix(file.Name, filepath.Ext(file.Name)) }

// readOverlay returns a single template without the shared files beside it, since it is to be tried with the installed ones.
func readOverlay(path string) ([]templates.File, error) {
	name := filepath.Base(path)
	if strings.HasPrefix(name, "_") && templates.IsFile(name) {
		text, err := os.ReadFile(path)
		return []templates.File{{Name: name, Path: path, Text: text}}, err
	}
	files, err := source.Read(path)
	at := slices.IndexFunc(files, func(file templates.File) bool { return file.Path == path && file.Name == name && file.Lines == nil })
	if at >= 0 {
		return files[at : at+1], err
	}
	return files, err
}
