package released_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"

	"github.com/injector/injector/internal/testbed/released"
	"github.com/injector/injector/internal/testbed/tier"
)

const repository = "../../.."

func TestExportedAPIIsCompatible(t *testing.T) {
	tier.Full(t)
	report := apidiff.ModuleChanges(exported(t, released.Source(t)), exported(t, repository))
	for _, change := range report.Changes {
		if !change.Compatible {
			t.Errorf("this breaks code that builds with the release: %s", change.Message)
		}
	}
}

// exported loads the packages that another module can import.
func exported(t *testing.T, root string) *apidiff.Module {
	t.Helper()
	config := &packages.Config{
		Context:    t.Context(),
		Dir:        root,
		Mode:       packages.NeedName | packages.NeedTypes | packages.NeedModule,
		BuildFlags: []string{"-buildvcs=false"},
	}
	loaded, err := packages.Load(config, "./...")
	if err != nil {
		t.Fatal(err)
	}
	module := &apidiff.Module{}
	for _, one := range loaded {
		if len(one.Errors) > 0 {
			t.Fatalf("%s: %v", one.PkgPath, one.Errors)
		}
		if one.Name != "main" && !slices.Contains(strings.Split(one.PkgPath, "/"), "internal") {
			module.Path = one.Module.Path
			module.Packages = append(module.Packages, one.Types)
		}
	}
	if len(module.Packages) == 0 {
		t.Fatalf("%s exports nothing", root)
	}
	return module
}

// The packages' own tests read these fixtures. That proves something only
// while they are as the release wrote them, wherever they have moved to.
func TestFixturesOfStoredFormatsAreKept(t *testing.T) {
	kept := map[string]bool{}
	for path, text := range filesUnder(t, filepath.Join(repository, "pkg"), filepath.Join(repository, "internal")) {
		if strings.Contains(path, "testdata") {
			kept[text] = true
		}
	}
	source := released.Source(t)
	for _, fixture := range []string{"pkg/templates/testdata/format-1", "pkg/inject/testdata/status-v1", "pkg/certs/testdata/format-1.txtar"} {
		for path, text := range filesUnder(t, filepath.Join(source, fixture)) {
			if !kept[text] {
				t.Errorf("%s of the release was changed or removed; add a fixture instead", strings.TrimPrefix(path, source+"/"))
			}
		}
	}
}

// filesUnder returns the text of each file by its path.
func filesUnder(t *testing.T, roots ...string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	read := func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		texts[path] = string(data)
		return err
	}
	for _, root := range roots {
		err := filepath.WalkDir(root, read)
		if err != nil {
			t.Fatal(err)
		}
	}
	return texts
}
