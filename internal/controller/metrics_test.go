package controller

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/staging"
)

func TestWorkloadsAreCountedByTemplateWithinABound(t *testing.T) {
	record := &staging.Record{Templates: map[string]*staging.Entry{}}
	for i := range maxTemplateLabels + 1 {
		record.Templates[fmt.Sprintf("t%03d", i)] = &staging.Entry{}
	}
	sums := totals{all: map[drift.State]int{}, byTemplate: map[string]map[drift.State]int{}}
	sums.add(counted{state: drift.Outdated, templates: []string{"t000", "t001"}, stale: []string{"t001"}})
	sums.add(counted{state: drift.Current, templates: []string{"t001", "t100", "made-up"}})
	want := map[string]map[drift.State]int{"t000": {drift.Current: 1}, "t001": {drift.Current: 1, drift.Outdated: 1}, "(other)": {drift.Current: 2}}
	diff := cmp.Diff(want, bounded(sums.byTemplate, record))
	if diff != "" {
		t.Error(diff)
	}
}
