package released_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/injector/injector/internal/testbed/released"
	"github.com/injector/injector/internal/testbed/tier"
)

const (
	repository = "../../.."
	modulePath = "github.com/injector/injector"
)

const whereTemplate = `required: true
template: 'appContainers: [{env: [{name: WHERE, value: "{{ .Namespace.name }}/{{ .Workload.name }}"}]}]'
`

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      containers:
      - name: app
        image: example.com/web:1
`

// A program that follows the docs keeps working. Each is built in a module of its own, where nothing under internal/ can be named.
func TestDocumentedProgramsWork(t *testing.T) {
	tier.Full(t)
	release := released.Source(t)
	module := otherModule(t, map[string]string{
		"released/main.go":      programOf(t, filepath.Join(release, "docs/go-api.md")),
		"current/main.go":       programOf(t, filepath.Join(repository, "docs/go-api.md")),
		"fleet/example_test.go": read(t, filepath.Join(release, "pkg/fleet/example_test.go")),
		"names/names.go":        read(t, "testdata/names.go"),
		"templates/where.yaml":  whereTemplate,
	})
	runGo(t, module, "vet", "./...")
	for _, program := range []string{"./released", "./current"} {
		if out := runGo(t, module, "run", program); !strings.Contains(out, "value: shop/web") {
			t.Errorf("%s did not inject the Deployment:\n%s", program, out)
		}
	}
}

func programOf(t *testing.T, page string) string {
	t.Helper()
	program := regexp.MustCompile("(?s)```go title=\"main.go\"\n(.*?)```").FindStringSubmatch(read(t, page))
	if program == nil {
		t.Fatalf("%s has no main.go", page)
	}
	return program[1]
}

// otherModule writes a module that imports this checkout. It has our own requirements
// and sums, so building it needs nothing that is not in the module cache.
func otherModule(t *testing.T, files map[string]string) (dir string) {
	t.Helper()
	checkout, err := filepath.Abs(repository)
	if err != nil {
		t.Fatal(err)
	}
	files["go.sum"] = read(t, filepath.Join(checkout, "go.sum"))
	files["go.mod"] = strings.Replace(read(t, filepath.Join(checkout, "go.mod")), "module "+modulePath, "module example.com/other", 1) +
		"\nrequire " + modulePath + " v0.0.0\nreplace " + modulePath + " => " + checkout + "\n"
	dir = t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// runGo runs the go command with the Deployment as its input, and returns what it printed.
func runGo(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(deployment)
	cmd.Env = append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
