package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/injector/injector/internal/drift"
)

type statusOptions struct {
	scopeOptions
	image, output string
}

func newStatusCommand() *cobra.Command {
	var o statusOptions
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Find workloads with a missing or outdated injection",
		Long: `Compare each workload's running pods with what the installed templates would give
them now. The exit status is 1 if any that is listed is outdated, missing or failing.
-o wide also says what a restart would change, and what keeps a sidecar from running.`,
		Example: `  injector status -A
  injector status -A --image '*/envoy:1.31.*'
  injector status -n shop -l app=web -o json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	o.bind(cmd)
	o.bindImages(cmd, imageOptions{judgesPods: true})
	cmd.Flags().StringVar(&o.image, "image", "", "only workloads in which an injected container runs an image of this `pattern`, where * is any text")
	bindChoice(cmd, &o.output, "output", "o", "output `format`", "wide", "json", "yaml")
	return cmd
}

func (o *statusOptions) run(cmd *cobra.Command) error {
	pattern, err := drift.NewImagePattern(cmp.Or(o.image, "*"))
	if err != nil {
		return usageErrorf("--image: %w", err)
	}
	c, reports, err := o.status(cmd)
	if err != nil {
		return err
	}
	if o.image != "" && len(reports) > 0 {
		reports = o.keepMatching(cmd, reports, pattern)
	}
	// This takes a request for each ConfigMap and Secret, so the short form does without.
	if o.output != "" {
		c.progress.showf("Looking for the ConfigMaps and Secrets that sidecars need...")
		err := c.FindAbsent(cmd.Context(), reports)
		c.progress.clear()
		if err != nil {
			return err
		}
	}
	out := newPrinter(cmd)
	if isEncoded(o.output) {
		out.encode(o.output, list[*drift.Report]{reports})
	} else if len(reports) > 0 {
		out.table(o.rowsOf(reports, pattern))
		printDetails(out, reports, o.output == "wide")
	}
	return out.finish(slices.ContainsFunc(reports, func(r *drift.Report) bool { return r.State.IsFinding() }))
}

// keepMatching returns the workloads that run an image. It says that there are none only if it can be sure.
func (o *statusOptions) keepMatching(cmd *cobra.Command, reports []*drift.Report, pattern drift.ImagePattern) []*drift.Report {
	kept := []*drift.Report{}
	var untagged []string
	for _, r := range reports {
		if len(pattern.In(r)) > 0 {
			kept = append(kept, r)
			continue
		}
		for _, image := range r.Images {
			if pattern.CannotTell(image) && !slices.Contains(untagged, image) {
				untagged = append(untagged, image)
				cmd.PrintErrf("warning: %s runs %s, which has no tag and may be that version; search for the version's digest too\n", r, image)
			}
		}
	}
	if len(kept) == 0 && len(untagged) == 0 {
		cmd.PrintErrf("No injected container runs an image that matches %s.\n", o.image)
	}
	return kept
}

func (o *statusOptions) rowsOf(reports []*drift.Report, pattern drift.ImagePattern) [][]string {
	rows := make([][]string, 1+len(reports))
	for _, column := range []struct {
		title string
		shown bool
		cell  func(*drift.Report) string
	}{
		{"NAMESPACE", o.all, func(r *drift.Report) string { return r.Namespace }},
		{"WORKLOAD", true, (*drift.Report).Short},
		{"UP-TO-DATE", true, func(r *drift.Report) string { return fmt.Sprintf("%d/%d", r.Pods-r.StalePods, max(r.Pods, r.Wanted)) }},
		{"TEMPLATES", true, func(r *drift.Report) string { return cmp.Or(strings.Join(templatesOf(r), ","), "<none>") }},
		{"IMAGES", o.image != "", func(r *drift.Report) string { return strings.Join(pattern.In(r), ",") }},
		{"STATE", true, func(r *drift.Report) string { return string(r.State) }},
		{"REASON", true, func(r *drift.Report) string { return r.Reason }},
		{"OBSTACLE", o.output == "wide", func(r *drift.Report) string { return r.Obstacle }},
	} {
		if !column.shown {
			continue
		}
		rows[0] = append(rows[0], column.title)
		for i, r := range reports {
			rows[1+i] = append(rows[1+i], column.cell(r))
		}
	}
	return rows
}

func printDetails(out *printer, reports []*drift.Report, wide bool) {
	for _, r := range reports {
		details := detailsOf(r, wide)
		if len(details) > 0 {
			out.linef("\n%s", out.paint(bold, r.String()))
			out.block(strings.Join(details, "\n"))
		}
	}
}

// templatesOf marks the template whose candidate a workload gets.
func templatesOf(r *drift.Report) []string {
	names := slices.Clone(r.Templates)
	for i, name := range names {
		if r.Revisions[name] == "candidate" {
			names[i] += "(candidate)"
		}
	}
	return names
}

// detailsOf returns what is too long for a column. The short form has only what calls for action.
func detailsOf(r *drift.Report, wide bool) []string {
	var details []string
	if wide {
		details = slices.Concat(r.Changes, r.Problems)
	}
	if r.Unfinished {
		details = append(details, "its last restart has not finished")
	}
	switch {
	case r.Unstick != "" && r.Unfinished:
		details = append(details, "it waits for an outdated pod that is not ready; free it with: "+r.Unstick)
	case r.Unstick != "" && wide:
		details = append(details, "a restart would wait for an outdated pod that is not ready; replace that with: "+r.Unstick)
	}
	return details
}
