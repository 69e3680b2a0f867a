package main

import (
	"strings"

	"github.com/injector/injector/pkg/fleet"
)

// printPreviewAsMarkdown writes a comment for a pull request. Every name and message stands in
// a code block, so that nothing in a template or a manifest can become a link, a mention or HTML.
func printPreviewAsMarkdown(out *printer, preview *fleet.Preview) {
	const shown = 20
	out.linef("### Injected pods: %s", summaryOf(preview))
	if len(preview.Denied) > 0 {
		var lines []string
		for _, denied := range preview.Denied {
			lines = append(lines, denied.String()+" "+verbOf(denied)+": "+denied.Reason)
		}
		printSection(out, count(len(preview.Denied), "workload")+" denied", "text", lines)
	}
	for _, change := range preview.Changes {
		var lines []string
		for _, name := range namesOf(change.Workloads, shown) {
			lines = append(lines, "# "+name)
		}
		printSection(out, count(change.Count, "workload")+" changed", "diff", append(lines, change.Diff...))
	}
	if len(preview.Warnings) > 0 {
		printSection(out, count(len(preview.Warnings), "warning"), "text", preview.Warnings)
	}
}

// printSection fences the lines with more backticks than any of them has in a row.
func printSection(out *printer, title, language string, lines []string) {
	text, fence := strings.Join(lines, "\n"), "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	out.linef("\n**%s**\n\n%s%s", title, fence, language)
	for line := range strings.SplitSeq(text, "\n") {
		out.linef("%s", line)
	}
	out.linef("%s", fence)
}
