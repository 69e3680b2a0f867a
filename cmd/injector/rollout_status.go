package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/internal/staging"
)

type rolloutStatusOptions struct {
	clusterOptions
	watch  bool
	output string
}

func newRolloutStatusCommand() *cobra.Command {
	var o rolloutStatusOptions
	cmd := &cobra.Command{
		Use:   "status [TEMPLATE]",
		Short: "Show how far the edits of templates have come",
		Long: `Show each template's phase in the controller's record: stable, waiting, progressing,
paused or rolled-back. With --watch it follows them until the controller has
nothing more to do. The exit status is then 1 unless all are stable, and no
workload has failed or was given up.`,
		Example: `  injector rollout status
  injector rollout status logs --watch`,
		Args: cobra.MaximumNArgs(1),
		RunE: o.run,
	}
	o.bind(cmd)
	cmd.ValidArgsFunction = completingOne(o.platformTemplateNames)
	cmd.Flags().BoolVarP(&o.watch, "watch", "w", false, "follow the progress to its end")
	bindChoice(cmd, &o.output, "output", "o", "output `format`", "wide", "json", "yaml")
	return cmd
}

func (o *rolloutStatusOptions) run(cmd *cobra.Command, names []string) error {
	c, err := o.connect(cmd)
	if err != nil {
		return err
	}
	out := newPrinter(cmd)
	shown := progressView{out: out, wide: o.output == "wide"}
	for isFirst := true; ; isFirst = false {
		all, err := c.Progress(cmd.Context(), c.client)
		if err != nil && !isFirst {
			shown.clear()
			all, err = awaitProgress(cmd, c, err)
		}
		if err != nil {
			return err
		}
		chosen, err := chooseProgress(all, names)
		switch {
		case err != nil && isFirst:
			return err
		case err != nil:
			chosen = []staging.Progress{{Template: names[0], Phase: staging.Stable, Percent: 100, Reason: "it has been removed"}}
		}
		all = chosen
		isLast := !o.watch || !slices.ContainsFunc(all, func(p staging.Progress) bool { return p.Busy })
		switch {
		case isLast && isEncoded(o.output):
			out.encode(o.output, list[staging.Progress]{all})
		case isLast:
			shown.finish(all)
		case !isEncoded(o.output):
			shown.update(all)
		}
		if isLast {
			return out.finish(o.watch && slices.ContainsFunc(all, func(p staging.Progress) bool { return !p.IsSuccess() }))
		}
		time.Sleep(time.Second)
	}
}

// outageLimit is how long --watch goes on without an answer. It outlasts a restart of the API server, or the repair of the record.
const outageLimit = 2 * time.Minute

// awaitProgress reads the progress again after a failure, until it can or outageLimit has passed.
func awaitProgress(cmd *cobra.Command, c *connection, failure error) ([]staging.Progress, error) {
	cmd.PrintErrf("trying again for up to %s: %v\n", outageLimit, failure)
	var all []staging.Progress
	_ = wait.PollUntilContextTimeout(cmd.Context(), time.Second, outageLimit, false, func(context.Context) (bool, error) {
		all, failure = c.Progress(cmd.Context(), c.client)
		return failure == nil, nil
	}) // The last failure says more than that the time is up.
	return all, failure
}

func chooseProgress(all []staging.Progress, names []string) ([]staging.Progress, error) {
	if len(names) == 0 {
		return all, nil
	}
	var known []string
	for _, p := range all {
		if p.Template == names[0] {
			return []staging.Progress{p}, nil
		}
		known = append(known, p.Template)
	}
	return nil, fmt.Errorf("there is no template %q%s", names[0], message.DidYouMean(names[0], known))
}

// A progressView keeps one line up to date on a terminal, and elsewhere prints each new state.
type progressView struct {
	out  *printer
	wide bool
	last string
}

func (v *progressView) update(all []staging.Progress) {
	at := slices.IndexFunc(all, func(p staging.Progress) bool { return p.Busy && p.Phase != staging.Waiting })
	if at < 0 {
		at = slices.IndexFunc(all, func(p staging.Progress) bool { return p.Busy })
	}
	p := all[at]
	line := strings.TrimSuffix(fmt.Sprintf("%s: %s at %d%%, %s updated: %s", p.Template, p.Phase, p.Percent, v.updated(p), p.Reason), ": ")
	if p.Phase != staging.Progressing {
		line = strings.TrimSuffix(fmt.Sprintf("%s: %s: %s", p.Template, p.Phase, p.Reason), ": ")
	}
	switch {
	case line == v.last:
	case v.out.coloured:
		fmt.Fprint(v.out.out, eraseLine+wrapOff+message.Escape(line)+wrapOn)
	default:
		v.out.linef("%s", line)
	}
	v.last = line
}

// updated counts the workloads that have the candidate, with a bar on a terminal.
func (v *progressView) updated(p staging.Progress) string {
	if p.Phase != staging.Progressing && p.Phase != staging.Paused {
		return "-"
	}
	counts := fmt.Sprintf("%d/%d", p.Updated, p.Affected)
	if !v.out.coloured {
		return counts
	}
	const barColumns = 20
	filled := barColumns * p.Updated / max(p.Affected, 1)
	return "[" + strings.Repeat("#", filled) + strings.Repeat("-", barColumns-filled) + "] " + counts
}

// clear takes the line off a terminal, so that something else can be printed.
func (v *progressView) clear() {
	if v.last != "" && v.out.coloured {
		fmt.Fprint(v.out.out, eraseLine)
	}
	v.last = ""
}

func (v *progressView) finish(all []staging.Progress) {
	v.clear()
	rows := [][]string{{"TEMPLATE", "PHASE", "STEP", "UPDATED", "REASON"}}
	for _, p := range all {
		rows = append(rows, []string{p.Template, string(p.Phase), fmt.Sprint(p.Percent, "%"), v.updated(p), p.Reason})
	}
	v.out.table(rows)
	for _, p := range all {
		details := slices.Concat(v.notes("failed", p.Failed), v.notes("given up", p.GivenUp), v.notes("unhealthy", p.Unhealthy), v.notes("outdated", p.Outdated))
		if len(details) > 0 {
			v.out.linef("\n%s", v.out.paint(bold, p.Template))
			v.out.block(strings.Join(details, "\n"))
		}
	}
}

func (v *progressView) notes(what string, notes staging.Notes) []string {
	const shown = 5
	var lines []string
	for _, id := range slices.Sorted(maps.Keys(notes)) {
		lines = append(lines, what+" "+id+": "+notes[id])
	}
	if !v.wide && len(lines) > shown {
		lines = append(lines[:shown], fmt.Sprintf("%s: %d more (-o wide lists all)", what, len(lines)-shown))
	}
	return lines
}
