package server

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/injector/injector/internal/lint"
	"github.com/injector/injector/pkg/templates"
)

// maxFindings is about as many as fit in the 4,096 characters of warnings that the API server passes on.
const maxFindings = 12

// linter returns webhook.Options.Lint. with gives a ConfigMap's files among all
// the others, whose helpers and shared values its templates may need.
func linter(with func(proposed *corev1.ConfigMap) []templates.File, readsImages bool) func(context.Context, *corev1.ConfigMap) []string {
	return func(ctx context.Context, proposed *corev1.ConfigMap) []string {
		// What does not load was broken before, or the ConfigMap would have been refused.
		set, _ := templates.Load(with(proposed))
		return lintFindings(ctx, set, proposed.Name, readsImages)
	}
}

// lintFindings returns the findings in one ConfigMap's files.
func lintFindings(ctx context.Context, set *templates.Set, configMap string, readsImages bool) []string {
	ctx, cancel := withHalfTheTime(ctx)
	defer cancel()
	var lines []string
	for _, finding := range lint.ForServer(ctx, set, readsImages) {
		if strings.HasPrefix(finding.File, configMap+"/") {
			lines = append(lines, finding.String())
		}
	}
	if ctx.Err() != nil {
		return []string{"there was no time to finish; run injector lint"}
	}
	if len(lines) > maxFindings {
		return append(lines[:maxFindings], fmt.Sprintf("and %d more; run injector lint", len(lines)-maxFindings))
	}
	return lines
}

// withHalfTheTime leaves a margin: when its context ends, lint ends the render that it is in, but may still have other work to finish.
func withHalfTheTime(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, has := ctx.Deadline()
	if !has {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, time.Until(deadline)/2)
}
