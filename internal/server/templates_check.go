package server

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/pkg/templates"
)

// checkConfigMap returns the errors of the files that proposed adds or edits, and of
// those that it breaks. What is broken already and left alone is no reason to
// refuse, so that faults can be repaired one at a time.
func checkConfigMap(proposed, old *corev1.ConfigMap, others []*corev1.ConfigMap) error {
	after := source.InConfigMaps(append(slices.Clip(others), proposed)...)
	_, faults := loadTemplates(nil, after)
	if len(faults) == 0 {
		return nil
	}
	if old != nil {
		others = append(slices.Clip(others), old)
	}
	before := source.InConfigMaps(others...)
	working, earlier := loadTemplates(nil, before)

	faults = slices.DeleteFunc(faults, func(fault *templates.Error) bool {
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
	if len(faults) == 0 {
		return nil
	}
	return faults
}
