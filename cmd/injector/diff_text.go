package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/injector/injector/pkg/fleet"
)

func (o *diffOptions) print(cmd *cobra.Command, preview *fleet.Preview) error {
	out := newPrinter(cmd)
	switch {
	case isEncoded(o.output):
		out.encode(o.output, preview)
	case o.output == "markdown":
		printPreviewAsMarkdown(out, preview)
	default:
		printPreview(out, preview, o.output == "wide")
	}
	return out.finish(len(preview.Denied) > 0)
}

func printPreview(out *printer, preview *fleet.Preview, wide bool) {
	for _, change := range preview.Changes {
		shown := 5
		if wide {
			shown = change.Count
		}
		out.linef("%s: %s", out.paint(bold, count(change.Count, "workload")), strings.Join(namesOf(change.Workloads, shown), ", "))
		out.block(strings.Join(change.Diff, "\n"))
	}
	for _, denied := range preview.Denied {
		out.linef("%s %s: %s", denied.ID, out.paint(red, verbOf(denied)), denied.Reason)
	}
	for _, warning := range preview.Warnings {
		out.linef("%s: %s", out.paint(yellow, "warning"), warning)
	}
	out.linef("%s", summaryOf(preview))
}

func namesOf(workloads []fleet.ID, most int) []string {
	var names []string
	for _, id := range workloads[:min(most, len(workloads))] {
		names = append(names, id.String())
	}
	if len(workloads) > most {
		names = append(names, "... (-o wide lists all)")
	}
	return names
}

func verbOf(denied fleet.Denied) string {
	if denied.Already {
		return "would still be denied by the " + denied.By
	}
	return "would be denied by the " + denied.By
}

func summaryOf(preview *fleet.Preview) string {
	changed := 0
	for _, change := range preview.Changes {
		changed += change.Count
	}
	return fmt.Sprintf("%d changed, %d denied, %d unchanged", changed, len(preview.Denied), preview.Unchanged)
}
