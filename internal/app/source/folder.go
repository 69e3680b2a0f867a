package source

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/injector/injector/pkg/templates"
)

// readFolder reads the wanted files directly in dir. The kubelet updates a
// mounted ConfigMap by pointing the link ..data at a new folder and deleting
// the old one, so a reading counts only if the link stood still meanwhile.
func readFolder(dir string, wanted func(name string) bool) ([]templates.File, error) {
	link := filepath.Join(dir, "..data")
	for {
		version, err := os.Readlink(link)
		if err != nil {
			return readFiles(dir, dir, wanted)
		}
		files, err := readFiles(link, dir, wanted)
		if now, _ := os.Readlink(link); now == version {
			return files, err
		}
	}
}

func readFiles(dir, shownAs string, wanted func(name string) bool) ([]templates.File, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var files []templates.File
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() || isHidden(name) || !wanted(name) {
			continue
		}
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		files = append(files, templates.File{Name: name, Path: filepath.Join(shownAs, name), Text: text})
	}
	return files, nil
}

func isHidden(name string) bool { return strings.HasPrefix(name, ".") }
