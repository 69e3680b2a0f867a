package webhook

import (
	"strings"
	"time"
)

// The API server's default and greatest timeoutSeconds.
const (
	defaultTimeout = 10 * time.Second
	maxTimeout     = 30 * time.Second
)

// timeAllowed leaves a fifth of the API server's ?timeout= for the answer to
// reach it.
func timeAllowed(query string) time.Duration {
	timeout := defaultTimeout
	for parameter := range strings.SplitSeq(query, "&") {
		if text, ok := strings.CutPrefix(parameter, "timeout="); ok {
			if given, err := time.ParseDuration(text); err == nil && given > 0 {
				timeout = min(given, maxTimeout)
			}
		}
	}
	return timeout - timeout/5
}
