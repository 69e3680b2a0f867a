package controlplane

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

// WebhookCalls returns how often the API server has called the webhook of a name, by its own metrics.
func (c *ControlPlane) WebhookCalls(ctx context.Context, webhook string) (int, error) {
	metrics, err := c.Client.CoreV1().RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	if err != nil {
		return 0, fmt.Errorf("read the API server's metrics: %w", err)
	}
	series := fmt.Sprintf("apiserver_admission_webhook_admission_duration_seconds_count{name=%q,", webhook)
	calls := 0
	for line := range strings.Lines(string(metrics)) {
		if !strings.HasPrefix(line, series) {
			continue
		}
		_, value, _ := strings.Cut(line, "} ")
		count, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
		if err != nil {
			return 0, fmt.Errorf("read the API server's metrics: %w", err)
		}
		calls += int(count)
	}
	return calls, nil
}
