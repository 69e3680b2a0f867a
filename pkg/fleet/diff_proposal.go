package fleet

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/injector/injector/internal/lint"
	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/pkg/policy"
	"github.com/injector/injector/pkg/templates"
)

// Proposal says where the templates to preview are.
type Proposal struct {
	// Paths, if there are any, are laid over each other, and their templates take the place of all installed ones.
	Paths []string
	// Overlays each take the place of the file of their name, or are added.
	Overlays []string
}

// Edit is a proposal that has been read.
type Edit struct {
	keepsInstalled bool
	bundle         source.Bundle
	files          []templates.File
}

// Read reads the proposal's files.
func (p Proposal) Read() (Edit, error) {
	edit := Edit{keepsInstalled: len(p.Paths) == 0}
	if len(p.Paths) > 0 {
		var err error
		edit.bundle, err = source.ReadAll(p.Paths)
		if err != nil {
			return Edit{}, err
		}
		edit.files = edit.bundle.Files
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

// AllowedImages returns the allow-list of a proposal that has Helm values with one, or else nil.
func (e Edit) AllowedImages() (*policy.AllowList, error) { return e.bundle.AllowedImages() }

// ImageRegistries returns those of a proposal that has Helm values with some, as the server's flag spells them.
func (e Edit) ImageRegistries() []string { return e.bundle.ImageRegistries() }

// Load returns the templates that the edit makes of the installed files. It fails where applying the edit would: for
// an error of lint's in a text that is not installed yet, and for values that Helm would refuse or change.
func (e Edit) Load(ctx context.Context, installed []templates.File) (*templates.Set, error) {
	set, err := e.compile(installed)
	if err != nil {
		return set, err
	}
	edited := slices.DeleteFunc(slices.Clone(e.files), func(file templates.File) bool {
		return slices.ContainsFunc(installed, func(old templates.File) bool { return stem(old) == stem(file) && bytes.Equal(old.Text, file.Text) })
	})
	errs := []error{lint.Refusal(ctx, set, edited, installed)}
	for _, err := range e.bundle.HelmErrors() {
		errs = append(errs, err)
	}
	return set, errors.Join(errs...)
}

// compile fails for a fault, unless it is in an installed optional template that the edit leaves alone.
func (e Edit) compile(installed []templates.File) (*templates.Set, error) {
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
