// Several paths may be several installations, as values-dev.yaml and values-prod.yaml are, or the
// parts of one, as the files of templates/*.yaml are.

package source

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/injector/injector/pkg/manifest"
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
		case isSharedFile(name):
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
