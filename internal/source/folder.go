package source

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/injector/injector/pkg/templates"
)

// readFolder reads the template files directly in dir. The kubelet updates a
// mounted ConfigMap by pointing the link ..data at a new folder and deleting
// the old one, so a reading counts only if the link stood still meanwhile.
func readFolder(dir string) ([]templates.File, error) {
	link := filepath.Join(dir, "..data")
	for {
		version, err := os.Readlink(link)
		if err != nil {
			return readFiles(dir, dir)
		}
		files, err := readFiles(link, dir)
		if now, _ := os.Readlink(link); now == version {
			return files, err
		}
	}
}

// readFiles gives files and errors the path by which the user knows them.
func readFiles(dir, shownAs string) ([]templates.File, error) {
	files, err := templates.ReadFolder(os.DirFS(dir))
	if fault, ok := errors.AsType[*fs.PathError](err); ok {
		fault.Path = filepath.Join(shownAs, fault.Path)
	}
	for i := range files {
		files[i].Path = filepath.Join(shownAs, files[i].Name)
	}
	return files, err
}

// isValuesFile reports whether loading takes a file for the shared values. It may have any extension that a template may, such as .yml.
func isValuesFile(name string) bool {
	return templates.IsFile(name) && strings.TrimSuffix(name, filepath.Ext(name))+".yaml" == templates.ValuesFile
}

func isSharedFile(name string) bool { return name == templates.HelpersFile || isValuesFile(name) }

// sharedFiles returns the values and helpers in dir, as far as it has them.
func sharedFiles(dir string) ([]templates.File, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var files []templates.File
	for _, entry := range entries {
		name := entry.Name()
		if !isSharedFile(name) {
			continue
		}
		path := filepath.Join(dir, name)
		text, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		files = append(files, templates.File{Name: name, Path: path, Text: text})
	}
	return files, nil
}
