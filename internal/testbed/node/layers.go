package node

import (
	"archive/tar"
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// layerStore writes layers straight into the registry's folder, so that a push
// finds them there. A JVM's layer is then neither held in memory nor uploaded.
type layerStore struct {
	dir string

	mu     sync.Mutex
	copies map[Copy]func() (v1.Layer, error)
}

// get returns the layer of a copy, which is written only once however many images have it.
func (s *layerStore) get(c Copy, write func(*tar.Writer) error) (v1.Layer, error) {
	s.mu.Lock()
	if s.copies == nil {
		s.copies = map[Copy]func() (v1.Layer, error){}
	}
	layer, isKnown := s.copies[c]
	if !isKnown {
		layer = sync.OnceValues(func() (v1.Layer, error) { return s.add(write) })
		s.copies[c] = layer
	}
	s.mu.Unlock()
	return layer()
}

func (s *layerStore) add(write func(*tar.Writer) error) (v1.Layer, error) {
	file, err := os.CreateTemp(s.dir, "layer")
	if err != nil {
		return nil, err
	}
	hash := sha256.New()
	buffer := bufio.NewWriterSize(io.MultiWriter(file, hash), 1<<20)
	archive := tar.NewWriter(buffer)
	if err := errors.Join(write(archive), archive.Close(), buffer.Flush(), file.Close()); err != nil {
		return nil, err
	}
	digest := v1.Hash{Algorithm: "sha256", Hex: hex.EncodeToString(hash.Sum(nil))}
	layer := fileLayer{path: filepath.Join(s.dir, digest.Algorithm, digest.Hex), digest: digest}
	return layer, os.Rename(file.Name(), layer.path)
}

// fileLayer is a tar file. It is not compressed, which would cost seconds of CPU at each end.
type fileLayer struct {
	path   string
	digest v1.Hash
}

func (l fileLayer) Digest() (v1.Hash, error)             { return l.digest, nil }
func (l fileLayer) DiffID() (v1.Hash, error)             { return l.digest, nil }
func (l fileLayer) Compressed() (io.ReadCloser, error)   { return os.Open(l.path) }
func (l fileLayer) Uncompressed() (io.ReadCloser, error) { return os.Open(l.path) }
func (l fileLayer) MediaType() (types.MediaType, error)  { return types.OCIUncompressedLayer, nil }

func (l fileLayer) Size() (int64, error) {
	info, err := os.Stat(l.path)
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}
