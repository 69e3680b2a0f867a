package main

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// imageUser is a number because the kubelet cannot check runAsNonRoot against a name.
const imageUser = "65532:65532"

// image writes the image of every platform to one OCI archive, and pushes it if a repository is named.
func (r release) image(ctx context.Context, repository string) error {
	var tag name.Tag
	if repository != "" {
		var err error
		if tag, err = r.pushTarget(repository); err != nil {
			return err
		}
	}
	index, err := r.index(ctx)
	if err != nil {
		return err
	}
	if err := r.writeArchive(index); err != nil || repository == "" {
		return err
	}
	if err := remote.WriteIndex(tag, index, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return fmt.Errorf("push %s: %w", tag.Name(), err)
	}
	digest, err := index.Digest()
	if err != nil {
		return err
	}
	return r.announce(tag.Name() + "@" + digest.String())
}

// pushTarget refuses a name without a registry, which would otherwise publish the image on Docker Hub.
func (r release) pushTarget(repository string) (name.Tag, error) {
	tag, err := name.NewTag(repository, name.WithDefaultRegistry(""), name.WithDefaultTag(r.version))
	if err == nil && tag.RegistryStr() == "" {
		err = fmt.Errorf("%q names no registry; write it as REGISTRY/PATH", repository)
	}
	return tag, err
}

func (r release) index(ctx context.Context) (v1.ImageIndex, error) {
	var images []mutate.IndexAddendum
	for _, p := range r.platforms {
		if p.os != "linux" {
			return nil, fmt.Errorf("images are for linux only, not %s", p.os)
		}
		binary, err := r.build(ctx, p)
		if err != nil {
			return nil, err
		}
		image, err := r.platformImage(p, binary)
		if err != nil {
			return nil, err
		}
		images = append(images, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: p.os, Architecture: p.arch}}})
	}
	return mutate.AppendManifests(empty.Index, images...), nil
}

// platformImage has no base: the server needs no file but the public CAs, for the registries that it reads.
func (r release) platformImage(p platform, binary string) (v1.Image, error) {
	layer, err := layerOf(binary)
	if err != nil {
		return nil, err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	base, err = mutate.ConfigFile(base, &v1.ConfigFile{
		OS:           p.os,
		Architecture: p.arch,
		RootFS:       v1.RootFS{Type: "layers"},
		Config: v1.Config{
			User:       imageUser,
			Entrypoint: []string{"/injector"},
			Labels: map[string]string{
				"org.opencontainers.image.title":    "injector",
				"org.opencontainers.image.version":  r.version,
				"org.opencontainers.image.licenses": "Apache-2.0",
			},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

// layerOf packs the binary, the licence and the CAs with no time or owner, so that the same source gives the same digest.
func layerOf(binary string) (v1.Layer, error) {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	if err := errors.Join(addFile(w, binary, "injector", 0o555), addFile(w, "LICENSE", "LICENSE", 0o444), addCAs(w), w.Close()); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
}

func addFile(w *tar.Writer, source, target string, mode int64) error {
	data, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	return addData(w, data, target, mode)
}

func addData(w *tar.Writer, data []byte, target string, mode int64) error {
	if err := w.WriteHeader(&tar.Header{Name: target, Mode: mode, Size: int64(len(data))}); err != nil {
		return err
	}
	_, err := w.Write(data)
	return err
}

// addCAs puts Mozilla's roots where Go looks for them. One that is trusted only in part cannot be told in PEM, and is left out.
func addCAs(w *tar.Writer) error {
	var text []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	for _, folder := range []string{"etc/", "etc/ssl/", "etc/ssl/certs/"} {
		if err := w.WriteHeader(&tar.Header{Name: folder, Typeflag: tar.TypeDir, Mode: 0o755}); err != nil {
			return err
		}
	}
	return addData(w, text, "etc/ssl/certs/ca-certificates.crt", 0o444)
}

// writeArchive names the image as the chart's defaults do, so that a node that imports it needs no values.
func (r release) writeArchive(index v1.ImageIndex) (err error) {
	dir, err := os.MkdirTemp("", "injector-image-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	folder, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	err = folder.AppendIndex(index, layout.WithAnnotations(map[string]string{
		"org.opencontainers.image.ref.name": r.version,
		"io.containerd.image.name":          "docker.io/library/injector:" + r.version,
	}))
	if err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(r.out, "injector-"+r.version+"-image.tar"))
	if err != nil {
		return err
	}
	w := tar.NewWriter(file)
	if err := errors.Join(w.AddFS(os.DirFS(dir)), w.Close(), file.Close()); err != nil {
		return err
	}
	return r.announce(file.Name())
}
