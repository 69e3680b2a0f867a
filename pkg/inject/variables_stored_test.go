package inject_test

import (
	"os"
	"testing"

	"github.com/injector/injector/pkg/inject"
)

// The pod was injected by a release that read neither envFrom nor images, and wrote plain values.
func TestPlainVariablesOfAnEarlierReleaseAreUnderstood(t *testing.T) {
	const folder = "testdata/variables-v1"
	injector, err := inject.Load(os.DirFS(folder))
	must(t, err)
	injector.Images = imageWith("NEW=-Xmx1g")
	injected, err := os.ReadFile(folder + "/injected.json")
	must(t, err)
	undone, err := os.ReadFile(folder + "/undone.json")
	must(t, err)

	if _, again := admit(t, injector, request(t, injected)); again.Patch != nil || again.Denial != nil || again.Warnings != nil {
		t.Errorf("a second call gives %s %v %v", again.Patch, again.Denial, again.Warnings)
	}
	root := parse(t, injected)
	recorded := injector.Status(root)[0]
	if unrestored := injector.Undo(root).Unrestored; len(unrestored) > 0 {
		t.Errorf("not restored: %q", unrestored)
	}
	sameJSON(t, "undone", undone, root.JSON())
	if now := injector.Inject(t.Context(), request(t, undone)).Decisions[0]; now.Hash != recorded.Hash || now.Edits != recorded.Edits {
		t.Errorf("its digests are %+v, and would now be %+v", recorded, now)
	}
}
