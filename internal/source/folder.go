package source

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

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

// sharedFiles returns the values and helpers in dir, as far as it has them.
func sharedFiles(dir string) ([]templates.File, error) {
	var files []templates.File
	for _, name := range []string{templates.HelpersFile, templates.ValuesFile} {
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
