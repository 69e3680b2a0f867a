package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/injector/injector/internal/testbed/controlplane"
	"github.com/injector/injector/internal/testbed/process"
	"github.com/injector/injector/internal/testbed/tier"
)

// patience is how long a test waits for anything. It is generous, since only a
// failing test uses it up.
const patience = 90 * time.Second

// shared holds what is too slow to make for each test. Each is made on first use.
var shared struct {
	binary       func() (string, error)
	controlPlane func() (*controlplane.ControlPlane, error)
}

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	dir, remove, err := process.Scratch("injector-e2e-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer remove()

	var started *controlplane.ControlPlane
	shared.binary = sync.OnceValues(func() (string, error) { return buildBinary(dir) })
	shared.controlPlane = sync.OnceValues(func() (_ *controlplane.ControlPlane, err error) {
		started, err = controlplane.Start(context.Background(), controlplane.Options{
			Controllers:    true,
			APIServerFlags: []string{"--feature-gates=ImageVolume=true"},
		})
		return started, err
	})
	m.Run()
	if started != nil {
		started.Stop()
	}
}

// buildBinary builds the injector, with the race detector if the tests have it.
func buildBinary(dir string) (string, error) {
	path := filepath.Join(dir, "injector")
	cmd := exec.Command("go", "build", raceFlag(), "-buildvcs=false", "-o", path, "../cmd/injector")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the injector: %w\n%s", err, out)
	}
	return path, nil
}

// raceFlag is the flag of go build that the tests were built with.
func raceFlag() string {
	info, ok := debug.ReadBuildInfo()
	race := ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	return fmt.Sprintf("-race=%t", race)
}

// binary returns the path of the built injector.
func binary(t *testing.T) string {
	t.Helper()
	tier.Full(t)
	path, err := shared.binary()
	must(t, err)
	return path
}

// must ends the test on an error.
func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually calls check until it returns nil, and ends the test with its last
// error if it never does.
func eventually(t *testing.T, what string, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s: %v", what, err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// readFile returns a file of the repository, by its path from the root.
func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", path))
	must(t, err)
	return string(data)
}

// tempFile writes a file that lasts as long as the test, and returns its path.
func tempFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
