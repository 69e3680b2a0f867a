package released_test

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// Each package's tests read a fixture of its stored format. That proves something only while the
// fixture is as a release wrote it. The list is in the format of sha256sum.
func TestFixturesOfStoredFormatsAreKept(t *testing.T) {
	for line := range strings.Lines(read(t, "testdata/fixtures.sha256")) {
		want, path, _ := strings.Cut(strings.TrimSpace(line), "  ")
		got := fmt.Sprintf("%x", sha256.Sum256([]byte(read(t, filepath.Join(repository, path)))))
		if got != want {
			t.Errorf("%s has changed; add a fixture instead", path)
		}
	}
}
