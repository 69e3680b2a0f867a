package main

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/injector/injector/internal/explain"
	"github.com/injector/injector/pkg/inject"
)

func printAccounts(out *printer, accounts []explain.Account) {
	for i, a := range accounts {
		if i > 0 {
			out.linef("")
		}
		printHeading(out, a)
		for _, d := range a.Decisions {
			printDecision(out, d)
		}
		if a.Denial != nil {
			out.linef("  %s: %s", out.paint(red, "denied"), a.Denial)
		}
		for _, warning := range a.Warnings {
			out.linef("  %s: %s", out.paint(yellow, "warning"), warning)
		}
		for _, problem := range a.Problems {
			out.linef("  %s: %s", out.paint(yellow, "problem"), problem)
		}
		for _, hint := range a.Hints {
			out.linef("  %s: %s", out.paint(yellow, "hint"), hint)
		}
		if a.State != "" {
			out.linef("  the running pod is %s", strings.TrimSuffix(string(a.State)+": "+a.Reason, ": "))
		}
		if len(a.Changes) > 0 {
			out.block(strings.Join(a.Changes, "\n"))
		}
	}
}

func printHeading(out *printer, a explain.Account) {
	title := a.Kind + " " + strings.TrimPrefix(a.Namespace+"/"+a.Name, "/")
	if a.Subject == "pod" && a.Kind != "Pod" {
		title = "The pods of " + title
	}
	out.linef("%s", out.paint(bold, title))
	if a.Route != nil && a.Route.Sent {
		out.linef("  sent to the injector: %s", a.Route.Why[0])
	} else if a.Route != nil {
		out.linef("  %s:", out.paint(red, "not sent to the injector"))
		out.block(strings.Join(a.Route.Why, "\n"))
		out.linef("  if it were sent:")
	}
	for _, name := range slices.Sorted(maps.Keys(a.Revisions)) {
		out.linef("  an edit of %s is staged, and it gets the %s revision", name, a.Revisions[name])
	}
	if len(a.Decisions) == 0 && a.Denial == nil {
		out.linef("  no template applies: %s", cmp.Or(string(a.Skipped), "there is none"))
	}
}

func printDecision(out *printer, d inject.Decision) {
	colour := map[inject.Outcome]style{inject.OutcomeApplied: green, inject.OutcomeFailed: red}[d.Outcome]
	note := cmp.Or(d.Note, map[inject.Reason]string{
		inject.ReasonEmpty: "it renders to nothing", inject.ReasonPresent: "it has nothing to add",
	}[d.Reason])
	out.linef("  %s: %s", out.paint(bold, d.Template), strings.TrimSuffix(out.paint(cmp.Or(colour, faint), string(d.Outcome))+": "+note, ": "))
	for _, p := range d.Params {
		if p.From == "" {
			out.linef("    parameter %s has no value", p.Name)
		} else {
			out.linef("    parameter %s = %q, from the %s", p.Name, p.Value, p.From)
		}
	}
	for _, c := range d.Changes {
		why := map[inject.Action]string{inject.ActionKept: ", as the pod has its own", inject.ActionPresent: ", already"}[c.Action]
		if c.By != "" {
			why = ", as template " + c.By + " has set it"
		}
		if c.Note != "" {
			why += "; " + c.Note
		}
		out.linef("    %-9s %s%s", c.Action, c.Item, why)
	}
}
