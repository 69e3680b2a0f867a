package registry

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/injector/injector/internal/podspec"
)

func TestParse(t *testing.T) {
	got, err := Parse([]string{"index.docker.io", " Example.com:443; endpoint=https://mirror.example.com/;pullSecret=reader;via=*.example.org;via=example.net"})
	must(t, err)
	want := []Registry{
		{Host: "docker.io"},
		{Host: "example.com", Endpoint: "https://mirror.example.com", PullSecret: "reader", Via: []string{"*.example.org", "example.net"}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	for text, cause := range map[string]string{
		"":                                       "expected a registry's host",
		"https://example.com":                    "expected a registry's host",
		"example.com/shop":                       "expected a registry's host",
		"shop":                                   "expected a registry's host",
		"example.com,EXAMPLE.com":                "listed twice",
		"example.com;endpoint=example.org":       "expected https://HOST",
		"example.com;endpoint=https://a:hush@b":  "with no user or path",
		"example.com;endpoint=https://b.org/hub": "with no user or path",
		"example.com;pullSecret=":                "not the name of a Secret",
		"example.com;via=[":                      "expected a host or a glob",
		"example.com;pullsecret=reader":          `did you mean "pullSecret"`,
	} {
		_, err := Parse(strings.Split(text, ","))
		if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%q: got %v, want %q", text, err, cause)
		}
	}
}

func TestUnreadKnowsWhatTheServerWouldRead(t *testing.T) {
	images := Unread([]Registry{{Host: "docker.io"}})
	for image, want := range map[string]podspec.ImageState{"nginx": podspec.ImageUnread, "example.com/nginx": podspec.ImageUnlisted} {
		if got, _ := images.Cached(image); got.State != want {
			t.Errorf("%s: %+v", image, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("example.com:5000;endpoint=http://example.org;pullSecret=a;via=*.b")
	f.Fuzz(func(t *testing.T, text string) {
		registries, err := Parse([]string{text})
		if err != nil {
			return
		}
		if _, from, whyNot := locate(Options{Registries: registries}, registries[0].Host+"/shop/web"); from == nil {
			t.Errorf("%q lists no image: %s", text, whyNot)
		}
	})
}
