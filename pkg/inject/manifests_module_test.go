package inject_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/injector/injector/internal/testbed/tier"
)

// The program of the docs is built in a module of its own, where nothing under internal/ can be named.
func TestTheAPIWorksFromAnotherModule(t *testing.T) {
	tier.Full(t)
	repo, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(repo, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	program := regexp.MustCompile("(?s)```go title=\"main.go\"\n(.*?)```").FindStringSubmatch(read("docs/go-api.md"))
	if program == nil {
		t.Fatal("docs/go-api.md has no main.go")
	}
	// With our own requirements and sums, the build needs nothing that is not in the module cache.
	const ours = "github.com/injector/injector"
	module := strings.Replace(read("go.mod"), "module "+ours, "module example.com/other", 1) +
		"\nrequire " + ours + " v0.0.0\nreplace " + ours + " => " + repo + "\n"

	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "templates"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"go.mod": module, "go.sum": read("go.sum"), "main.go": program[1],
		"templates/where.yaml": "required: true\ntemplate: 'appContainers: [{env: [{name: WHERE, value: \"{{ .Namespace.name }}/{{ .Workload.name }}\"}]}]'",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	run := exec.CommandContext(t.Context(), "go", "run", ".")
	run.Dir, run.Stdin = dir, strings.NewReader(deploymentYAML)
	run.Env = append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	out, err := run.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "value: shop/web") {
		t.Errorf("%v:\n%s", err, out)
	}
}
