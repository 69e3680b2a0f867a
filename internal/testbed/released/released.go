// Package released gives tests the last release, out of the repository's
// history: its source, its chart and its binary. Each is made once, in the
// folder injector/released of the user's cache, and must not be changed.
package released

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/injector/injector/internal/testbed/tier"
)

// Commit is that of the last release, which every upgrade must start from.
const Commit = "c88e28db88c7fb3c133f82c9ded0f938fcd151e4"

// Source returns the root of the release's files.
func Source(tb testing.TB) string {
	tb.Helper()
	return cached(tb, "source", export)
}

// Chart returns the folder of the release's Helm chart.
func Chart(tb testing.TB) string {
	tb.Helper()
	return filepath.Join(Source(tb), "charts", "injector")
}

// Binary returns the path of the release's injector. The quick tier skips the test.
func Binary(tb testing.TB) string {
	tb.Helper()
	tier.Full(tb)
	source := Source(tb)
	build := func(ctx context.Context, dir string) error {
		_, err := run(ctx, source, "go", "build", "-buildvcs=false", "-o", dir, "./cmd/injector")
		return err
	}
	return filepath.Join(cached(tb, "bin", build), "injector")
}

func export(ctx context.Context, dir string) error {
	root, err := run(ctx, ".", "git", "rev-parse", "--show-toplevel")
	if err != nil {
		return err
	}
	archive := dir + ".tar"
	defer os.Remove(archive)
	_, err = run(ctx, root, "git", "archive", "--output", archive, Commit)
	if err != nil {
		return fmt.Errorf("%w\nA shallow clone lacks the release: run git fetch --unshallow", err)
	}
	_, err = run(ctx, dir, "tar", "-xf", archive)
	return err
}

// cached returns a folder that fill has filled, now or in an earlier run.
func cached(tb testing.TB, name string, fill func(ctx context.Context, dir string) error) string {
	tb.Helper()
	must := func(err error) {
		tb.Helper()
		if err != nil {
			tb.Fatalf("make the %s of the release: %v", name, err)
		}
	}
	cache, err := os.UserCacheDir()
	must(err)
	dir := filepath.Join(cache, "injector", "released", Commit, name)
	must(os.MkdirAll(filepath.Dir(dir), 0o750))
	unlock, err := lockedfile.MutexAt(dir + ".lock").Lock()
	must(err)
	defer unlock()

	_, err = os.Stat(dir)
	if err == nil {
		return dir
	}
	// The folder gets its name last, so that an interrupted run is not taken for a finished one.
	draft := dir + ".draft"
	must(os.RemoveAll(draft))
	must(os.Mkdir(draft, 0o750))
	must(fill(tb.Context(), draft))
	must(os.Rename(draft, dir))
	return dir
}

// run returns what a program printed.
func run(ctx context.Context, dir, program string, args ...string) (string, error) {
	var complaint strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stderr = dir, &complaint
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w: %s", program, args[0], err, strings.TrimSpace(complaint.String()))
	}
	return strings.TrimSpace(string(out)), nil
}
