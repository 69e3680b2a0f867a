package e2e

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/injector/injector/internal/testbed/process"
	"github.com/injector/injector/internal/testbed/tier"
)

func TestDemo(t *testing.T) {
	tier.Full(t)
	t.Parallel()
	temp := t.TempDir()
	leftNothing := func(t *testing.T) {
		t.Helper()
		left, err := os.ReadDir(temp)
		must(t, err)
		same(t, "files left", len(left), 0)
	}

	t.Run("shows what was added, and cleans up", func(t *testing.T) {
		cmd := exec.CommandContext(t.Context(), "make", "demo", "KEEP=")
		cmd.Env = append(os.Environ(), "TMPDIR="+temp)
		out, err := capture(cmd)
		must(t, err)
		var added strings.Builder
		for line := range strings.Lines(out.stdout) {
			if strings.HasPrefix(line, "+") {
				added.WriteString(line)
			}
		}
		must(t, contains(added.String(), "name: log-shipper", "/var/log/app/web.log", "mountPath: /var/log/app", "emptyDir", "sidecar.injector/status"))
		leftNothing(t)
	})

	t.Run("ROLLBACK=1 shows a bad sidecar being rolled back", func(t *testing.T) {
		cmd := exec.CommandContext(t.Context(), "make", "demo", "KEEP=", "ROLLBACK=1")
		cmd.Env = append(os.Environ(), "TMPDIR="+temp)
		out, err := capture(cmd)
		must(t, err)
		must(t, contains(out.stdout, "logs: progressing at 25%", "rolled-back", "container log-shipper", "busybox:no-such-tag"))
		same(t, "failed workloads", strings.Count(out.stdout, "failed demo/deployment/"), 1)
		leftNothing(t)
	})

	t.Run("KEEP=1 keeps it running for kubectl", func(t *testing.T) {
		// The command that make would run, so that it is our own child and gets our signal.
		recipe, err := capture(exec.CommandContext(t.Context(), "make", "--dry-run", "demo", "KEEP=1"))
		must(t, err)
		command := regexp.MustCompile(`(?m)^bin/demo .*`).FindString(recipe.stdout)
		demo, err := process.Start("sh", []string{"-c", "cd .. && exec " + command}, []string{"TMPDIR=" + temp})
		must(t, err)
		defer demo.Kill()
		must(t, demo.Await(t.Context(), func(context.Context) error { return contains(demo.Log(), "Ctrl-C") }))

		advice := regexp.MustCompile(`export KUBECONFIG=.*\n.*`).FindString(demo.Log())
		cmd := exec.CommandContext(t.Context(), "sh", "-ec", advice)
		cmd.Env = append(os.Environ(), "KUBECACHEDIR="+t.TempDir())
		out, err := capture(cmd)
		must(t, err)
		must(t, contains(out.stdout, "name: log-shipper"))

		demo.Terminate()
		must(t, demo.Wait())
		leftNothing(t)
	})
}
