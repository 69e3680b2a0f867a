package node

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// Registry is the address of the node's registry, which speaks plain HTTP.
// Pods reach it too. containerd asks it for the images of every host, by their
// paths alone: example.com/team/app:1 and quay.io/team/app:1 are one image.
const Registry = IP + ":5000"

func (n *Node) startRegistry(ctx context.Context) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", Registry)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(n.layers.dir, "sha256"), 0o700); err != nil {
		return err
	}
	handler := registry.New(registry.WithBlobHandler(registry.NewDiskBlobHandler(n.layers.dir)), registry.Logger(log.New(io.Discard, "", 0)))
	// It serves until the program ends. Should it stop sooner, every push and pull says so.
	go func() { _ = http.Serve(listener, handler) }()
	return n.Push(ctx, "example.com/pause:1", Image{Entrypoint: []string{"sleep", "2147483647"}})
}

// Push builds an image, which pods can then name as given, as in "example.com/app:1" or "busybox:1.37".
func (n *Node) Push(ctx context.Context, reference string, image Image) error {
	built, err := n.build(ctx, image)
	if err != nil {
		return fmt.Errorf("build %s: %w", reference, err)
	}
	return push(ctx, reference, built)
}

func push(ctx context.Context, reference string, image remote.Taggable) error {
	tag, err := name.NewTag(reference)
	if err != nil {
		return err
	}
	local, err := name.NewTag(Registry+"/"+tag.RepositoryStr()+":"+tag.TagStr(), name.Insecure)
	if err != nil {
		return err
	}
	if err := remote.Push(local, image, remote.WithContext(ctx)); err != nil {
		return fmt.Errorf("push %s: %w", reference, err)
	}
	return nil
}
