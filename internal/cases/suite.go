package cases

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/injector/injector/internal/lint"
	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/manifest"
)

// anyone is the mode of a new file, less the umask.
const anyone = 0o666

// Suite runs the tests in some files.
type Suite struct {
	// InjectorFor returns the settings to use with the templates of a test.
	InjectorFor func(source.Bundle) (inject.Injector, error)
	// Templates are the paths for tests that name none. Without them they get the folder above their own.
	Templates []string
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
	if len(paths) == 0 {
		folder := s.defaultFolder()
		if !isFolder(folder) {
			return nil, fmt.Errorf("there is no folder %s; name the tests, or the folder of templates that has them", folder)
		}
		paths = []string{folder}
	}
	files, documents, err := source.Manifests(testPaths(paths), stdin)
	if fault, ok := errors.AsType[*manifest.Error](err); ok && fault.Cause == manifest.NoKind {
		fault.Cause = "expected kind: " + Kind
	}
	if err != nil {
		return nil, err
	}
	if len(documents) == 0 {
		return nil, errors.New("there are no tests in these files")
	}
	var results []Report
	loaded := map[string]inject.Injector{}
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

// defaultFolder is where the tests are if none are named: beside the first templates, or else in the working folder.
func (s Suite) defaultFolder() string {
	folder := cmp.Or(s.Templates...)
	if !isFolder(folder) {
		folder = filepath.Dir(folder)
	}
	return filepath.Join(folder, "tests")
}

// testPaths takes a folder of templates for the tests in it.
func testPaths(given []string) []string {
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
func (s Suite) runCase(ctx context.Context, c *Case, loaded map[string]inject.Injector) (updated bool, failure error) {
	paths := s.Templates
	switch {
	case filepath.IsAbs(c.Templates):
		paths = []string{c.Templates}
	case c.Templates != "" || len(paths) == 0:
		paths = []string{filepath.Join(filepath.Dir(c.File()), cmp.Or(c.Templates, ".."))}
	}
	key := strings.Join(paths, ", ")
	if _, isLoaded := loaded[key]; !isLoaded {
		injector, err := s.load(ctx, paths)
		if err != nil {
			return false, err
		}
		loaded[key] = injector
	}
	got, err := c.Run(ctx, loaded[key])
	if err != nil {
		return false, err
	}
	difference := c.Compare(got)
	if difference != nil && s.Update {
		return true, c.Update(got)
	}
	return false, difference
}

func (s Suite) load(ctx context.Context, paths []string) (inject.Injector, error) {
	bundle, err := source.ReadAll(paths)
	if err != nil {
		return inject.Injector{}, err
	}
	injector, err := s.InjectorFor(bundle)
	if err != nil {
		return injector, err
	}
	injector.Templates, err = lint.Load(ctx, bundle)
	if err == nil && len(injector.Templates.All()) == 0 {
		err = fmt.Errorf("%s holds no template", strings.Join(paths, ", "))
	}
	return injector, err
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
