// Package programs finds the outside programs that the tests, the demo and
// the linter run. It takes each from PATH, else from conda-forge through
// micromamba or from Debian, else from its makers' downloads. What it installs goes into the
// folder injector/programs of the user's cache.
package programs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"
	"k8s.io/apimachinery/pkg/util/version"
)

// Program is the name of a program's file.
type Program string

// The programs that Find knows.
const (
	Etcd              Program = "etcd"
	APIServer         Program = "kube-apiserver"
	ControllerManager Program = "kube-controller-manager"
	Scheduler         Program = "kube-scheduler"
	Kubelet           Program = "kubelet"
	Proxy             Program = "kube-proxy"
	Kubectl           Program = "kubectl"
	Helm              Program = "helm"
	Prometheus        Program = "prometheus"
	Promtool          Program = "promtool"
	Actionlint        Program = "actionlint"
	Linter            Program = "golangci-lint"
)

// Find returns the path of a working copy of the program, which it installs
// if need be. Several processes may call it at once.
func Find(ctx context.Context, program Program) (string, error) {
	source, known := sourceOf(program)
	if !known {
		return "", fmt.Errorf("unknown program %q", program)
	}
	return source.find(ctx)
}

func (s source) find(ctx context.Context) (string, error) {
	path, notOnPath := exec.LookPath(string(s.program))
	if notOnPath == nil {
		notOnPath = s.check(ctx, path)
	}
	if notOnPath == nil {
		return path, nil
	}
	path, notInstalled := s.install(ctx)
	if notInstalled == nil {
		return path, nil
	}
	return "", fmt.Errorf("put %s %s or later on PATH, or install micromamba to have it fetched from conda-forge\n  PATH: %w\n%w",
		s.program, s.oldest, notOnPath, notInstalled)
}

// install returns the copy in the cache, after fetching it if it is not there.
func (s source) install(ctx context.Context) (string, error) {
	cache, unlock, err := lockCache()
	if err != nil {
		return "", fmt.Errorf("  cache: %w", err)
	}
	defer unlock()

	prefix := filepath.Join(cache, strings.ReplaceAll(cmp.Or(s.conda, string(s.program)), "=", "-"))
	path := filepath.Join(prefix, "bin", string(s.program))
	if s.check(ctx, path) == nil {
		return path, nil
	}
	fmt.Fprintf(os.Stderr, "Installing %s into %s\n", s.program, prefix)
	if packageErr := s.fromPackage(ctx, prefix, path); packageErr != nil {
		if err := s.download.to(ctx, path); err != nil {
			return "", fmt.Errorf("  %w\n  download: %w", packageErr, err)
		}
	}
	if err := s.check(ctx, path); err != nil {
		return "", fmt.Errorf("  installed: %w", err)
	}
	return path, nil
}

// lockCache returns the folder to install into, which no other process changes until unlock is called.
func lockCache() (dir string, unlock func(), err error) {
	dir, err = os.UserCacheDir()
	if err != nil {
		return "", nil, err
	}
	dir = filepath.Join(dir, "injector", "programs")
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return "", nil, err
	}
	unlock, err = lockedfile.MutexAt(filepath.Join(dir, "lock")).Lock()
	return dir, unlock, err
}

func (s source) fromPackage(ctx context.Context, prefix, path string) error {
	if s.conda == "" {
		return from("Debian", s.fromDebian(ctx, path))
	}
	return from("conda-forge", fromConda(ctx, prefix, s.conda))
}

func from(origin string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", origin, err)
	}
	return nil
}

func fromConda(ctx context.Context, prefix string, packages ...string) error {
	micromamba, err := exec.LookPath("micromamba")
	if err != nil {
		return err
	}
	// micromamba refuses a folder that an interrupted run has left half made.
	if err := os.RemoveAll(prefix); err != nil {
		return err
	}
	args := []string{"create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}
	return run(ctx, "", micromamba, append(args, packages...)...)
}

// run runs a program in a folder. Its error holds what the program printed.
func run(ctx context.Context, dir, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", filepath.Base(program), err, strings.TrimSpace(string(out)))
	}
	return nil
}

var versionNumber = regexp.MustCompile(`\d+\.\d+\.\d+`)

// check runs the file, since a name on PATH may be a broken wrapper or an old release.
func (s source) check(ctx context.Context, path string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, s.probe...)
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("%s does not run: %w", path, err)
	}
	if s.unversioned {
		return nil
	}
	found, err := version.ParseGeneric(versionNumber.FindString(string(out)))
	if err != nil {
		return errors.New(path + " prints no version")
	}
	if found.LessThan(version.MustParseGeneric(s.oldest)) {
		return fmt.Errorf("%s is version %s", path, found)
	}
	return nil
}
