package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/injector/injector/internal/app/cases"
	"github.com/injector/injector/internal/app/source"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

type testOptions struct {
	templates, junit string
	update           bool
	injector         inject.Injector
	loaded           map[string]*templates.Set
}

func newTestCommand() *cobra.Command {
	o := testOptions{loaded: map[string]*templates.Set{}}
	cmd := &cobra.Command{
		Use:   "test [PATH...]",
		Short: "Run example tests of templates",
		Long: `Inject the input of each test and compare the result with what it expects. Every
test also checks that a second call changes nothing.

A PATH is a test file, a folder of them, or a folder that has one named tests.
A test runs against the templates that it names, else --templates, else the
folder above its own.`,
		Example: `  injector test templates/
  injector test --templates values.yaml tests/ --update`,
		RunE: o.run,
	}
	bindTemplates(cmd, &o.templates)
	bindInjector(cmd, &o.injector)
	cmd.Flags().BoolVar(&o.update, "update", false, "write each result into its test as the expected one")
	cmd.Flags().StringVar(&o.junit, "junit", "", "also write a JUnit report to this `file`")
	return cmd
}

func (o *testOptions) run(cmd *cobra.Command, paths []string) error {
	files, documents, err := source.Manifests(o.testPaths(paths), cmd.InOrStdin())
	if err != nil {
		return err
	}
	if len(documents) == 0 {
		return errors.New("there are no tests in these files")
	}
	out, results, failed := newPrinter(cmd), make([]cases.Result, len(documents)), 0
	for i, document := range documents {
		c, err := cases.Read(document)
		if err != nil {
			return err
		}
		updated, failure := o.runCase(cmd, c)
		switch results[i] = (cases.Result{Case: c, Failure: failure}); {
		case failure != nil:
			out.linef("%s %s: %s", out.paint(red, "FAIL"), c.Place(), c.Name)
			out.block(failure.Error())
			failed++
		case updated:
			out.linef("%s %s: %s", out.paint(yellow, "updated"), c.Place(), c.Name)
		}
	}
	out.linef("%d passed, %d failed", len(results)-failed, failed)
	if err := o.write(files, results); err != nil {
		return err
	}
	return out.finish(failed > 0)
}

// testPaths takes a folder of templates for the tests in it.
func (o *testOptions) testPaths(given []string) []string {
	if len(given) == 0 {
		beside := o.templates
		if info, err := os.Stat(beside); err != nil || !info.IsDir() {
			beside = filepath.Dir(beside)
		}
		return []string{filepath.Join(beside, "tests")}
	}
	for i, path := range given {
		if info, err := os.Stat(filepath.Join(path, "tests")); err == nil && info.IsDir() {
			given[i] = filepath.Join(path, "tests")
		}
	}
	return given
}

func (o *testOptions) runCase(cmd *cobra.Command, c *cases.Case) (updated bool, failure error) {
	path := o.templates
	if c.Templates != "" || path == "" {
		path = filepath.Join(filepath.Dir(c.File()), cmp.Or(c.Templates, ".."))
	}
	if o.loaded[path] == nil {
		set, err := source.Load(path)
		if err != nil {
			return false, err
		} else if len(set.All()) == 0 {
			return false, fmt.Errorf("%s holds no template", path)
		}
		o.loaded[path] = set
	}
	o.injector.Templates = o.loaded[path]
	got, err := c.Run(cmd.Context(), o.injector)
	if err != nil {
		return false, err
	}
	if err = c.Compare(got); err != nil && o.update {
		return true, c.Update(got)
	}
	return false, err
}

func (o *testOptions) write(files []source.Manifest, results []cases.Result) error {
	const anyone = 0o666 // less the umask, and only for a new file
	for _, file := range files {
		if file.Changed() {
			if err := os.WriteFile(file.Name, []byte(file.Text()), anyone); err != nil {
				return err
			}
		}
	}
	if o.junit == "" {
		return nil
	}
	report, err := cases.JUnit(results)
	if err != nil {
		return err
	}
	return os.WriteFile(o.junit, report, anyone)
}
