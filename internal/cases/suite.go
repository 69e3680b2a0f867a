package cases

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

// anyone is the mode of a new file, less the umask.
const anyone = 0o666

// Suite runs the tests in some files.
type Suite struct {
	// Injector has the installation's settings. Its templates are replaced by those of each test.
	Injector inject.Injector
	// Templates is the path for tests that name none. Without it they get the folder above their own.
	Templates string
	// Update writes its result into each test that fails.
	Update bool
	// JUnit is a file to write a report to, or "".
	JUnit string
}

// Report is what became of a case.
type Report struct {
	*Case
	// Failure is nil if the case passed, or was updated.
	Failure error
	Updated bool
}

// Run takes test files, folders of them, and folders that have one named tests.
// The error is for a file that cannot be read or written.
func (s Suite) Run(ctx context.Context, paths []string, stdin io.Reader) ([]Report, error) {
	files, documents, err := source.Manifests(s.testPaths(paths), stdin)
	if err != nil {
		return nil, err
	}
	if len(documents) == 0 {
		return nil, errors.New("there are no tests in these files")
	}
	var results []Report
	loaded := map[string]*templates.Set{}
	for _, document := range documents {
		c, err := Read(document)
		if err != nil {
			return nil, err
		}
		updated, failure := s.runCase(ctx, c, loaded)
		results = append(results, Report{Case: c, Failure: failure, Updated: updated})
	}
	return results, errors.Join(saveUpdates(files), s.saveReport(results))
}

// testPaths takes a folder of templates for the tests in it.
func (s Suite) testPaths(given []string) []string {
	if len(given) == 0 && isFolder(s.Templates) {
		return []string{filepath.Join(s.Templates, "tests")}
	}
	if len(given) == 0 {
		return []string{filepath.Join(filepath.Dir(s.Templates), "tests")}
	}
	var paths []string
	for _, path := range given {
		if tests := filepath.Join(path, "tests"); isFolder(tests) {
			path = tests
		}
		paths = append(paths, path)
	}
	return paths
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// runCase keeps the templates that it loads in loaded, by their path.
func (s Suite) runCase(ctx context.Context, c *Case, loaded map[string]*templates.Set) (updated bool, failure error) {
	path := s.Templates
	if c.Templates != "" || path == "" {
		path = filepath.Join(filepath.Dir(c.File()), cmp.Or(c.Templates, ".."))
	}
	if loaded[path] == nil {
		set, err := source.Load(path)
		if err != nil {
			return false, err
		}
		if len(set.All()) == 0 {
			return false, fmt.Errorf("%s holds no template", path)
		}
		loaded[path] = set
	}
	s.Injector.Templates = loaded[path]
	got, err := c.Run(ctx, s.Injector)
	if err != nil {
		return false, err
	}
	difference := c.Compare(got)
	if difference != nil && s.Update {
		return true, c.Update(got)
	}
	return false, difference
}

func saveUpdates(files []source.Manifest) error {
	for _, file := range files {
		if !file.Changed() {
			continue
		}
		if file.Name == source.Stdin {
			return errors.New("--update cannot write to standard input; name the test's file")
		}
		if err := os.WriteFile(file.Name, []byte(file.TextAsSaved()), anyone); err != nil {
			return err
		}
	}
	return nil
}

func (s Suite) saveReport(results []Report) error {
	if s.JUnit == "" {
		return nil
	}
	report, err := JUnit(results)
	if err != nil {
		return err
	}
	return os.WriteFile(s.JUnit, report, anyone)
}
