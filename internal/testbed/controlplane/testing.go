package controlplane

import (
	"testing"

	"github.com/injector/injector/internal/testbed/tier"
)

// ForTest starts a control plane that stops with the test, and shows its logs
// if the test fails. A start takes some seconds, so tests that can share one should.
// The quick tier skips the test.
func ForTest(tb testing.TB, options Options) *ControlPlane {
	tb.Helper()
	tier.Full(tb)
	c, err := Start(tb.Context(), options)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if tb.Failed() {
			tb.Log(c.Logs())
		}
		c.Stop()
	})
	return c
}
