package source

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/injector/injector/pkg/manifest"
)

// Manifest is a file of Kubernetes objects.
type Manifest struct {
	*manifest.File
	// Data is the file as it was read.
	Data []byte
}

// Manifests reads files, folders with their subfolders, and "-" for stdin. It
// returns the files and all their objects, in order.
func Manifests(paths []string, stdin io.Reader) ([]Manifest, []*manifest.Object, error) {
	var names []string
	for _, path := range paths {
		found, err := manifestFiles(path)
		if err != nil {
			return nil, nil, err
		}
		names = append(names, found...)
	}
	var files []Manifest
	var objects []*manifest.Object
	for _, name := range names {
		file, err := readManifest(name, stdin)
		if err != nil {
			return nil, nil, err
		}
		found, err := file.Objects()
		if err != nil {
			return nil, nil, err
		}
		files, objects = append(files, file), append(objects, found...)
	}
	return files, objects, nil
}

func readManifest(name string, stdin io.Reader) (file Manifest, err error) {
	if name == "-" {
		name = Stdin
		file.Data, err = io.ReadAll(stdin)
	} else {
		file.Data, err = os.ReadFile(name)
	}
	if err == nil {
		file.File, err = manifest.Parse(name, file.Data)
	}
	return file, err
}

func manifestFiles(path string) ([]string, error) {
	info, err := os.Stat(path)
	if path == "-" || err != nil || !info.IsDir() {
		return []string{path}, nil // Reading it reports any fault.
	}
	var names []string
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := err == nil && name != "." && strings.HasPrefix(entry.Name(), ".")
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", path, err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			names = append(names, filepath.Join(path, name))
		}
		return nil
	})
	if err == nil && len(names) == 0 {
		err = fmt.Errorf("%s: this folder has no .yaml, .yml or .json file", path)
	}
	return names, err
}
