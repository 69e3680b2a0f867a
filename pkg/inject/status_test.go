package inject_test

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/manifest"
)

// The fixture is as release 0.1 injected it. Its status has every key of format 1, an affinity that is listed
// as one whole field, and a plain sidecar in a pod that finishes.
const everyKey = "testdata/status-v1-every-key/"

// podOfFixture returns the request for the last object of a manifest.
func podOfFixture(t *testing.T, injector inject.Injector, name string) inject.Request {
	t.Helper()
	text, err := os.ReadFile(everyKey + name)
	must(t, err)
	file, err := manifest.Parse(name, text)
	must(t, err)
	objects, err := file.Objects()
	must(t, err)
	cluster, err := inject.Cluster{Injector: injector}.With(objects)
	must(t, err)
	targets, err := cluster.Targets(objects[len(objects)-1])
	must(t, err)
	return targets[0].Request()
}

func TestAStatusOfTheFirstReleaseWithEveryKey(t *testing.T) {
	injector, err := inject.Load(os.DirFS(everyKey + "templates"))
	must(t, err)
	injected := func() inject.Request { return podOfFixture(t, injector, "injected.yaml") }

	t.Run("a second call changes nothing", func(t *testing.T) {
		if _, result := admit(t, injector, injected()); result.Denial != nil || len(result.Patch) > 0 {
			t.Errorf("it gives %v %s", result.Denial, result.Patch)
		}
	})
	t.Run("it is undone", func(t *testing.T) {
		pod := injected().Object
		if undone := injector.Undo(pod); len(undone.Unrestored) > 0 {
			t.Errorf("not restored: %q", undone.Unrestored)
		}
		sameJSON(t, "undone", podOfFixture(t, injector, "undone.yaml").Object.JSON(), pod.JSON())
	})
	t.Run("its digests are today's", func(t *testing.T) {
		today := podOfFixture(t, injector, "undone.yaml")
		admit(t, injector, today)
		want, got := injector.Status(injected().Object), injector.Status(today.Object)
		if len(want) != 2 || len(got) != 2 {
			t.Fatalf("the fixture lists %v, and today's pod %v", want, got)
		}
		want[1].Edits = got[1].Edits // Today that template's sidecar is a native one.
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("(-fixture +today):\n%s", diff)
		}
	})
}
