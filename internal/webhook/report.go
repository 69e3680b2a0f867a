package webhook

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/injector/injector/pkg/inject"
)

// maxText bounds a name or message in a log line or Event.
const maxText = 1000

// report counts and logs an answer, and posts its warnings as Events.
func (h *Handler) report(ctx context.Context, route string, r *review, a *answer) {
	outcome, reason := a.outcome()
	h.metrics.count(route, outcome, string(reason), a)
	h.events.post(r, a)

	level := slog.LevelDebug
	if len(a.denials)+len(a.warnings) > 0 {
		level = slog.LevelInfo
	}
	if !h.options.Log.Enabled(ctx, level) {
		return
	}
	attributes := []slog.Attr{
		slog.String("route", route), slog.String("outcome", outcome), slog.String("reason", string(reason)),
		slog.String("uid", clip(r.uid)), slog.String("kind", clip(r.Kind)),
		slog.String("namespace", clip(r.Namespace.Name)), slog.String("name", clip(r.name())), slog.Bool("dryRun", r.dryRun),
	}
	for _, list := range [...][2]string{{"applied", a.applied()}, {"denials", summary(a.denials...)}, {"warnings", summary(a.warnings...)}} {
		if list[1] != "" {
			attributes = append(attributes, slog.String(list[0], list[1]))
		}
	}
	h.options.Log.LogAttrs(ctx, level, "review", attributes...)
}

func (a *answer) outcome() (string, inject.Reason) {
	switch {
	case len(a.denials) > 0:
		return outcomeDenied, a.denials[0].Reason
	case len(a.patch) > 0:
		return outcomePatched, ""
	case a.skipped != "":
		return outcomeSkipped, a.skipped
	}
	return outcomeAllowed, ""
}

func (a *answer) applied() string {
	var names []string
	for _, decision := range a.decisions {
		if decision.Outcome == inject.OutcomeApplied {
			names = append(names, decision.Template)
		}
	}
	return strings.Join(names, ",")
}

// summary leaves out the problems' details, which may quote values.
func summary(problems ...inject.Problem) string {
	texts := make([]string, len(problems))
	for i, problem := range problems {
		problem.Detail = ""
		texts[i] = problem.String()
	}
	return clip(strings.Join(texts, "; "))
}

// clip returns a copy of the start of text, which holds no review in memory.
func clip(text string) string { return fmt.Sprintf("%.*s", maxText, text) }
