package programs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// fromDebian takes the program out of the first of its packages that this
// release of Debian has. Nothing is installed, as that needs root and would
// start the package's service.
func (s source) fromDebian(ctx context.Context, path string) error {
	prefix := filepath.Dir(filepath.Dir(path))
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(prefix, "apt")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	run := func(name string, args ...string) error {
		cmd := exec.CommandContext(ctx, name, args...)
		cmd.Dir = scratch
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", name, err, strings.TrimSpace(string(out)))
		}
		return nil
	}
	apt := func(args ...string) error {
		return run("apt-get", append([]string{"-o", "Dir::State::Lists=" + scratch, "-o", "Dir::Cache=" + scratch}, args...)...)
	}
	if err := apt("update"); err != nil {
		return err
	}
	var failures error
	for _, name := range s.debian {
		failures = errors.Join(failures, apt("download", name))
		archives, _ := filepath.Glob(filepath.Join(scratch, "*.deb")) // The pattern is valid.
		if len(archives) == 0 {
			continue
		}
		if err := run("dpkg-deb", "--extract", archives[0], "files"); err != nil {
			return err
		}
		return os.Rename(filepath.Join(scratch, "files", "usr", "bin", string(s.program)), path)
	}
	return failures
}
