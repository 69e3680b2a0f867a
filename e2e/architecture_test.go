package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestTheArchitecturePageFollowsTheTree(t *testing.T) {
	t.Parallel()
	page := readFile(t, "docs/architecture.md")
	packages, err := capture(exec.CommandContext(t.Context(), "go", "list", "-find", "./..."))
	must(t, err)
	for name := range strings.FieldsSeq(packages.stdout) {
		name = strings.TrimPrefix(name, "github.com/injector/injector/")
		if !strings.Contains(page, "`"+name+"`") {
			t.Errorf("the page does not list the package %s", name)
		}
	}
	for _, path := range regexp.MustCompile("`((?:internal|pkg|cmd|charts|tools)/[^` ]+)`").FindAllStringSubmatch(page, -1) {
		if _, err := os.Stat(filepath.Join("..", path[1])); err != nil {
			t.Errorf("the page names a path that is gone: %v", err)
		}
	}
}
