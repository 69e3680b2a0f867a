package fleet

// What the injector says about a pod. A preview shows only what is new with the proposed templates.

import (
	"slices"
	"strings"

	"github.com/injector/injector/internal/drift"
)

func onlyAfter(before, after []string) []string {
	return slices.DeleteFunc(after, func(text string) bool { return slices.Contains(before, text) })
}

func warningsOf(next drift.Next) []string {
	var warnings []string
	for _, warning := range next.Warnings {
		warnings = append(warnings, warning.String())
	}
	return warnings
}

// notesOf leaves out the container's name, which would put each workload in a group of its own. A guess needs it, to be put right.
func notesOf(next drift.Next) []string {
	var notes []string
	for _, decision := range next.Decisions {
		for _, change := range decision.Changes {
			switch {
			case change.Guess:
				notes = append(notes, change.Item+": "+change.Note)
			case change.Note != "":
				notes = append(notes, withinContainer(change.Item)+": "+change.Note)
			}
		}
	}
	slices.Sort(notes)
	return slices.Compact(notes)
}

// withinContainer makes env[TZ] of containers[app].env[TZ].
func withinContainer(item string) string {
	_, rest, found := strings.Cut(item, "].")
	if !found {
		return item
	}
	return rest
}
