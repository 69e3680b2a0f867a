package node

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/google/go-containerregistry/pkg/v1/layout"
)

// buildInjector does what `make image` does, for this machine's platform, and unpacks the archive into built.
func buildInjector(ctx context.Context, repository, built string) error {
	const script = `go run ./tools/release -platforms="$1" -out="$2" image && tar -xf "$2"/injector-*-image.tar -C "$2"`
	cmd := exec.CommandContext(ctx, "sh", "-c", script, "sh", "linux/"+runtime.GOARCH, built)
	cmd.Dir = repository
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build the injector's image: %w\n%s", err, out)
	}
	return nil
}

// pushInjector pushes the image under the name that it has in the archive,
// which is the chart's default. It returns the path of the image's binary.
func pushInjector(ctx context.Context, built string) (string, error) {
	archive, err := layout.ImageIndexFromPath(built)
	if err != nil {
		return "", err
	}
	contents, err := archive.IndexManifest()
	if err != nil {
		return "", err
	}
	entry := contents.Manifests[0]
	image, err := archive.ImageIndex(entry.Digest)
	if err != nil {
		return "", err
	}
	version := entry.Annotations["org.opencontainers.image.ref.name"]
	binary := filepath.Join(built, "injector-"+version+"-linux-"+runtime.GOARCH)
	return binary, push(ctx, entry.Annotations["io.containerd.image.name"], image)
}
