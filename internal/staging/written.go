package staging

import (
	"errors"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/injector/injector/pkg/templates"
)

// Written is the templates as the user has written them.
type Written struct {
	Files []templates.File
	// Set has the last good version of a template that has faults, if there was one.
	Set    *templates.Set
	Faults templates.Errors
}

// LoadWritten reads files. last may be nil.
func LoadWritten(last *templates.Set, files []templates.File) Written {
	set, err := last.Reload(files)
	faults, _ := errors.AsType[templates.Errors](err)
	return Written{Files: files, Set: set, Faults: faults}
}

// byName returns each template's text, and the shared files' texts under their file names.
func (w Written) byName() map[string][]byte {
	texts := map[string][]byte{}
	for _, file := range w.Files {
		name := strings.TrimSuffix(file.Name, path.Ext(file.Name))
		switch {
		case !templates.IsFile(file.Name):
		case file.Name == templates.HelpersFile:
			texts[templates.HelpersFile] = file.Text
		case name+".yaml" == templates.ValuesFile:
			texts[templates.ValuesFile] = file.Text
		default:
			texts[name] = file.Text
		}
	}
	return texts
}

// Names returns the templates that have a file, in order.
func (w Written) Names() []string {
	var names []string
	for name := range w.byName() {
		if name != templates.ValuesFile && name != templates.HelpersFile {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Loaded returns a template as it is now written, or nil if it or a shared file has a fault.
func (w Written) Loaded(name string) *templates.Template {
	concerns := func(fault *templates.Error) bool { return fault.Template == name || fault.Template == "" }
	if slices.ContainsFunc(w.Faults, concerns) {
		return nil
	}
	return w.Set.Get(name)
}

// Texts returns the templates in the form that the record keeps.
func (w Written) Texts() Texts {
	texts := Texts{Templates: map[string]Text{}, Files: Files{}}
	keys := map[string]string{}
	for name, text := range w.byName() {
		keys[name] = texts.Files.Add(text)
	}
	for _, name := range w.Names() {
		var text Text
		loaded := w.Loaded(name)
		if loaded != nil {
			text.Revision = &Revision{ID: loaded.Revision(), Text: keys[name], Values: keys[templates.ValuesFile], Helpers: keys[templates.HelpersFile]}
			text.Plan = planOf(loaded.Rollout)
		}
		texts.Templates[name] = text
	}
	return texts
}

func planOf(rollout *templates.Rollout) *Plan {
	if rollout == nil {
		return nil
	}
	return &Plan{
		Steps: rollout.Steps, First: rollout.First, MaxFailures: rollout.MaxFailures,
		Soak: metav1.Duration{Duration: rollout.Soak}, Timeout: metav1.Duration{Duration: rollout.Timeout},
	}
}
