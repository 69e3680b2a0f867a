// Package tier decides which tests `go test -short` leaves out. It is the only
// place where a test is skipped: without -short, one that cannot run fails.
package tier

import "testing"

// Full marks a test that starts a control plane, or builds a program, and so
// has no place in the quick tier.
func Full(tb testing.TB) {
	tb.Helper()
	if testing.Short() {
		tb.Skip("not in the quick tier") //nolint:forbidigo // the one skip of the project
	}
}

// IsQuick reports whether this is a test binary that runs only the quick tier.
func IsQuick() bool { return testing.Testing() && testing.Short() }
