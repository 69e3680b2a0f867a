package programs

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
)

// apt downloads and unpacks Debian's packages, with lists of its own in a
// folder. It installs none, as that needs root and would start their services.
type apt struct{ dir string }

// newApt reads the package lists into a new folder below parent, which the caller removes.
func newApt(ctx context.Context, parent string) (apt, error) {
	dir, err := os.MkdirTemp(parent, "apt")
	if err != nil {
		return apt{}, err
	}
	a := apt{dir}
	if err := a.get(ctx, "update"); err != nil {
		return apt{}, errors.Join(err, os.RemoveAll(dir))
	}
	return a, nil
}

func (a apt) get(ctx context.Context, args ...string) error {
	private := []string{"-o", "Dir::State::Lists=" + a.dir, "-o", "Dir::Cache=" + a.dir, "-o", "Dir::Cache::Archives=" + a.dir, "-o", "Debug::NoLocking=true"}
	return run(ctx, a.dir, "apt-get", slices.Concat(private, args)...)
}

// unpack extracts every package that was downloaded into a folder.
func (a apt) unpack(ctx context.Context, into string) error {
	archives, _ := filepath.Glob(filepath.Join(a.dir, "*.deb")) // The pattern is valid.
	for _, archive := range archives {
		if err := run(ctx, a.dir, "dpkg-deb", "--extract", archive, into); err != nil {
			return err
		}
	}
	return nil
}

// fromDebian takes the program out of the first of its packages that this release of Debian has.
func (s source) fromDebian(ctx context.Context, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	a, err := newApt(ctx, filepath.Dir(filepath.Dir(path)))
	if err != nil {
		return err
	}
	defer os.RemoveAll(a.dir)
	var failures error
	for _, name := range s.debian {
		if err := a.get(ctx, "download", name); err != nil {
			failures = errors.Join(failures, err)
			continue
		}
		files := filepath.Join(a.dir, "files")
		if err := a.unpack(ctx, files); err != nil {
			return err
		}
		return os.Rename(filepath.Join(files, "usr", "bin", string(s.program)), path)
	}
	return failures
}
