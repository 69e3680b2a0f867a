package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestPages(t *testing.T) {
	for _, page := range []string{"annotations.md", "authoring.md", "cli.md", "concepts.md", "explain.md", "merging.md", "migrating.md", "recipes.md", "staged-changes.md", "templates.md", "variables.md"} {
		t.Run(page, func(t *testing.T) { runExamples(t, page) })
	}
}

func TestTheREADME(t *testing.T) {
	t.Chdir(runExamples(t, "../README.md"))
	runOnText(t, "", "lint", "--strict", "templates")
}

var fencedBlock = regexp.MustCompile("(?ms)^```(\\w+)(?: title=\"([^\"]+)\")?\n(.*?)^```$")

// runExamples follows a page of the docs in an empty folder. A block with
// title="NAME" is a file. In a console block each "$ " line goes to the shell,
// and must print the lines below it.
func runExamples(t *testing.T, page string) (folder string) {
	t.Helper()
	text := readPage(t, filepath.Join("../../docs", page))
	dir, commands := t.TempDir(), 0
	for _, block := range fencedBlock.FindAllStringSubmatch(text, -1) {
		language, title, body := block[1], block[2], block[3]
		if title != "" {
			if err := os.MkdirAll(filepath.Join(dir, filepath.Dir(title)), 0o700); err != nil {
				t.Fatal(err)
			}
			writeTestFile(t, filepath.Join(dir, title), body)
		}
		if language != "console" {
			continue
		}
		for _, example := range strings.Split("\n"+strings.TrimSuffix(body, "\n"), "\n$ ")[1:] {
			command, want, _ := strings.Cut(example+"\n", "\n")
			shell := exec.CommandContext(t.Context(), "sh", "-c", command)
			shell.Dir = dir
			got, err := shell.CombinedOutput()
			if diff := cmp.Diff(want, string(got)); diff != "" || err != nil && want == "" {
				t.Errorf("$ %s (%v)\n%s", command, err, diff)
			}
			commands++
		}
	}
	if commands == 0 {
		t.Errorf("%s has no example", page)
	}
	return dir
}
