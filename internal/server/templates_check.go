package server

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/injector/injector/internal/lint"
	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/pkg/templates"
)

// checked is what a proposed ConfigMap would bring about.
type checked struct {
	// all are the templates that there would be, and edited those that the ConfigMap adds or edits.
	all    *templates.Set
	edited []*templates.Template
}

// checkConfigMap returns the errors of the files that proposed adds or edits, and of those that it breaks. What is
// wrong already and left alone is no reason to refuse, so that faults can be repaired one at a time and block no upgrade.
func checkConfigMap(ctx context.Context, load loader, proposed, old *corev1.ConfigMap, others []*corev1.ConfigMap) (checked, error) {
	after := source.InConfigMaps(append(slices.Clip(others), proposed)...)
	if old != nil {
		others = append(slices.Clip(others), old)
	}
	before := source.InConfigMaps(others...)
	set, faults := loadSafely(load, after)
	if faults = newFaults(load, faults, before, after); len(faults) > 0 {
		return checked{}, faults
	}
	edited := slices.DeleteFunc(after, func(file templates.File) bool {
		return slices.ContainsFunc(before, func(earlier templates.File) bool { return sameFile(earlier, file) })
	})
	// The other half of the time is for lint's warnings, and for the answer.
	ctx, cancel := withHalfTheTime(ctx)
	defer cancel()
	if err := lint.Refusal(ctx, set, edited, before); err != nil {
		return checked{}, err
	}
	isUnedited := func(t *templates.Template) bool {
		return !slices.ContainsFunc(edited, func(file templates.File) bool { return file.Path == t.File })
	}
	return checked{all: set, edited: slices.DeleteFunc(set.All(), isUnedited)}, nil
}

// newFaults leaves out the faults that an unchanged file had before.
func newFaults(load loader, faults templates.Errors, before, after []templates.File) templates.Errors {
	if len(faults) == 0 {
		return nil
	}
	working, earlier := loadSafely(load, before)
	return slices.DeleteFunc(faults, func(fault *templates.Error) bool {
		at := slices.IndexFunc(after, func(file templates.File) bool { return file.Path == fault.File })
		if at < 0 || !slices.ContainsFunc(before, func(file templates.File) bool { return sameFile(file, after[at]) }) {
			return false
		}
		if fault.Template != "" && working != nil {
			// It may have had no error of its own, behind a broken shared file.
			t := working.Get(fault.Template)
			return t == nil || t.LoadError() != nil
		}
		return slices.ContainsFunc(earlier, func(e *templates.Error) bool { return e.File == fault.File })
	})
}
