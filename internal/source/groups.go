// Several paths may be several installations, as values-dev.yaml and values-prod.yaml are, or the
// parts of one, as the files of templates/*.yaml are.

package source

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/injector/injector/pkg/manifest"
	"github.com/injector/injector/pkg/templates"
)

// Stdin is what messages call the path "-".
const Stdin = "stdin"

// Groups puts together the paths that make one set of templates: single templates of one folder.
// Shared values or helpers stand for their whole folder, since every template there has them.
func Groups(paths []string) [][]string {
	var groups [][]string
	byFolder := map[string]int{}
	for _, path := range paths {
		folder, name := filepath.Dir(path), filepath.Base(path)
		at, started := byFolder[folder]
		switch {
		case name == valuesFile || name == helpersFile:
			groups = append(groups, []string{folder})
		case !holdsOneTemplate(path):
			groups = append(groups, []string{path})
		case started:
			groups[at] = append(groups[at], path)
		default:
			byFolder[folder] = len(groups)
			groups = append(groups, []string{path})
		}
	}
	return groups
}

// holdsOneTemplate opens only a regular file, since a pipe can be read but once.
func holdsOneTemplate(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	data, readErr := os.ReadFile(path)
	file, parseErr := manifest.Parse(path, data)
	return errors.Join(readErr, parseErr) == nil && isTemplate(file)
}

// ReadGroup returns the template files of a group, and an error for each path that gives none.
// stdin is what the path "-" holds.
func ReadGroup(paths []string, stdin []byte) (files []templates.File, errs []error) {
	for _, path := range paths {
		found, err := readPath(path, stdin)
		if err != nil {
			errs = append(errs, err)
		}
		for _, file := range found {
			// Each single template comes with the same shared files.
			if len(paths) == 1 || !slices.ContainsFunc(files, func(other templates.File) bool { return other.Path == file.Path }) {
				files = append(files, file)
			}
		}
	}
	return files, errs
}

func readPath(path string, stdin []byte) ([]templates.File, error) {
	if path != "-" {
		return Read(path)
	}
	return fromText(Stdin, stdin, func() ([]templates.File, error) {
		return []templates.File{{Name: Stdin + ".yaml", Path: Stdin, Text: stdin}}, nil
	})
}
