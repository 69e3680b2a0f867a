package programs

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// Tree is a set of packages that are unpacked into one folder, with the
// packages that they depend on. It serves where one file is not enough: for
// the node's container runtime, and for the contents of images.
type Tree struct {
	origin   origin
	packages []string
}

type origin string

const (
	debianTools origin = "debian-tools"
	debianRoot  origin = "debian-root"
	condaForge  origin = "conda"
)

// DebianTools is Debian's packages for use on this machine: it leaves out the
// dependencies that are installed here. Programs are in usr/bin and usr/sbin.
func DebianTools(packages ...string) Tree { return Tree{debianTools, packages} }

// DebianRoot is Debian's packages with all their dependencies, down to the C
// library, and so can be the root of an image. No package's scripts are run.
func DebianRoot(packages ...string) Tree { return Tree{debianRoot, packages} }

// Conda is an environment of conda-forge's packages. Programs are in bin.
func Conda(packages ...string) Tree { return Tree{condaForge, packages} }

// Folder returns the tree's folder in the cache, after fetching it if it is
// not there. Several processes may call it at once.
func (t Tree) Folder(ctx context.Context) (string, error) {
	cache, unlock, err := lockCache()
	if err != nil {
		return "", err
	}
	defer unlock()
	sum := sha256.Sum256(fmt.Append(nil, t.packages))
	folder := filepath.Join(cache, fmt.Sprintf("%s-%x", t.origin, sum[:6]))
	// The marker is written last, so that an interrupted run is begun again.
	marker := folder + ".complete"
	if exists(folder) && exists(marker) {
		return folder, nil
	}
	fmt.Fprintf(os.Stderr, "Installing %v into %s\n", t.packages, folder)
	if err := os.RemoveAll(marker); err != nil {
		return "", err
	}
	if err := t.fetch(ctx, folder); err != nil {
		return "", fmt.Errorf("install %v, which needs apt-get for Debian's packages and micromamba for conda-forge's: %w", t.packages, err)
	}
	return folder, os.WriteFile(marker, nil, 0o600)
}

func (t Tree) fetch(ctx context.Context, folder string) error {
	if t.origin == condaForge {
		return fromConda(ctx, folder, t.packages...)
	}
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	a, err := newApt(ctx, filepath.Dir(folder))
	if err != nil {
		return err
	}
	defer os.RemoveAll(a.dir)
	install := []string{"install", "--yes", "--download-only", "--reinstall", "--no-install-recommends"}
	if t.origin == debianRoot {
		install = append(install, "-o", "Dir::State::Status="+os.DevNull)
	}
	if err := a.get(ctx, slices.Concat(install, t.packages)...); err != nil {
		return err
	}
	if err := a.unpack(ctx, folder); err != nil {
		return err
	}
	return mergeUsr(ctx, folder)
}

// mergeUsr moves bin to usr/bin and leaves a link, and the same for its
// siblings. Which of the two a package uses differs between Debian's releases.
func mergeUsr(ctx context.Context, root string) error {
	const script = `for d in bin sbin lib lib64; do
		mkdir -p usr/$d
		if [ -d $d ] && [ ! -L $d ]; then cp -a --remove-destination $d/. usr/$d; fi
		rm -rf $d
		ln -s usr/$d $d
	done`
	return run(ctx, root, "sh", "-ec", script)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
