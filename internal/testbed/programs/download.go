package programs

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

// download is a program, bare or in a .tar.gz, and the file that lists its
// SHA-256. It is tested against a local server only: the makers' addresses in
// sourceOf are untried.
type download struct{ url, checksums string }

func (d download) to(ctx context.Context, path string) error {
	checksums, err := get(ctx, d.checksums)
	if err != nil {
		return err
	}
	data, err := get(ctx, d.url)
	if err != nil {
		return err
	}
	if !bytes.Contains(checksums, fmt.Appendf(nil, "%x", sha256.Sum256(data))) {
		return fmt.Errorf("%s does not have the checksum in %s", d.url, d.checksums)
	}
	if strings.HasSuffix(d.url, ".tar.gz") {
		if data, err = extract(data, filepath.Base(path)); err != nil {
			return fmt.Errorf("find %s in %s: %w", filepath.Base(path), d.url, err)
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o700)
}

func get(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}

func extract(archive []byte, name string) ([]byte, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	files := tar.NewReader(unzipped)
	for {
		header, err := files.Next()
		if err != nil {
			return nil, err
		}
		if header.Typeflag == tar.TypeReg && filepath.Base(header.Name) == name {
			return io.ReadAll(files)
		}
	}
}
