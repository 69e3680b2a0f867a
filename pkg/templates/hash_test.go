package templates

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Pods record Hash and Reads, and the controller records Revision. These are the
// values of release 0.1: with any other, an upgrade would make every pod look outdated.
func TestStoredTemplatesKeepTheirHashes(t *testing.T) {
	type stored struct{ Hash, Reads, Revision string }
	want := map[string]stored{
		"optional": {"0ffe3af4161b7b7f", "e1425fdfb65d", "957407e284d1f053f739de31ef4b34aa81983bcc8fa0c6c33b4b88e73d409236"},
		"plain":    {"66433af18b5d2a8a", "", "5b2257e7bb7ab69304de3fcf24e7825993b5c71a1a8f64f26e787b22e722a559"},
		"required": {"41e08cb55084fe75", "", "41e321a160b0c5fe851b31f1c497dcdccc8c9560090c2b696dbf1f1671b1710a"},
		"services": {"54edef9cc1f20d5e", "", "3e281729e2d985c5c2481b7c69296b983ffbf503bc5d908c636559b64d6f4620"},
	}
	files, err := ReadFolder(os.DirFS("testdata/every-key"))
	if err != nil {
		t.Fatal(err)
	}
	set, err := Load(files)
	if err != nil {
		t.Fatal(err)
	}
	in := podWith("")
	in.Namespace.Labels = map[string]string{"team": "shop"}
	in.Settings = []Setting{{Name: "note", Value: "$(TOKEN), and more", From: FromPod}, {Name: "files", Value: "a b, c", From: FromPod}}
	got := map[string]stored{}
	for _, template := range set.All() {
		rendered, err := template.Render(t.Context(), in)
		if err != nil {
			t.Fatal(err)
		}
		got[template.Name] = stored{rendered.Hash, rendered.Reads, template.Revision()}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
