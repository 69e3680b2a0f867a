package drift

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/injector/injector/internal/jsontree"
)

func setImage(pod *jsontree.Node, container, image string) {
	containerNamed(pod, container).Set("image", jsontree.String(image))
}

func TestTheImageThatAPodRunsCounts(t *testing.T) {
	for image, want := range map[string]State{
		"shipper:1":                        Current,
		"mirror.example.com/hub/shipper:1": Current,
		"shipper:1@sha256:abc":             Current,
		"shipper@sha256:abc":               Current,
		"shipper:0":                        Outdated,
		"shipper":                          Outdated,
		"localhost:1/shipper":              Outdated,
		"other:1":                          Outdated,
	} {
		for _, form := range []string{"in a Deployment", "with no annotation", "bare"} {
			w := usual()
			of := w.workload(t, "Deployment", "", "")
			pod := w.create(t, of)
			setImage(pod, "shipper", image)
			switch form {
			case "with no annotation":
				pod.Get("metadata").Delete("annotations")
			case "bare":
				of = WorkloadOfPod(ID{Kind: KindPod.Name}, pod, of.NamespaceData)
			}
			got := w.assess(t, of, pod)
			if got.State != want || !cmp.Equal(got.Images, []string{image}) || (want == Outdated && !strings.Contains(got.Reason, "runs "+image)) {
				t.Errorf("%s, %s: want %s, got %s", image, form, want, describe(got))
			}
		}
	}
}

func TestATemplateThatPinsADigest(t *testing.T) {
	for running, want := range map[string]bool{"a:1@sha256:new": true, "mirror.example.com/a@sha256:new": true, "a:1@sha256:old": false, "a:1": false} {
		if sameVersion("a@sha256:new", running) != want {
			t.Errorf("%s: want %t", running, want)
		}
	}
}

func TestImagePatterns(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	for _, c := range []struct {
		pattern, image string
		want           bool
	}{
		{"*/envoy:1.31.*", "example.com/mesh/envoy:1.31.2", true},
		{"*/envoy:1.31.*", "envoy:1.31.2", true},
		{"*/envoy:1.31.*", "example.com/envoy:1.310", false},
		{"*/envoy:1.31.*", "example.com/not-envoy:1.31.2", false},
		{"envoy:1.31.?", "example.com/envoy:1.31.2@" + digest, true},
		{"envoy:1.31.1", "example.com/envoy:1.31.10", false},
		{"envoy", "example.com:5000/envoy:1", true},
		{"envoy", "example.com/envoy/tools:1", false},
		{"docker.io/library/redis:latest", "redis", true},
		{"envoy@" + digest, "example.com/envoy:1@" + digest, true},
		{digest, "example.com/envoy@" + digest, true},
	} {
		pattern, err := NewImagePattern(c.pattern)
		if err != nil || pattern.Matches(c.image) != c.want {
			t.Errorf("%+v: %v", c, err)
		}
	}
	for _, text := range []string{"envoy:1.[0-9]", "'envoy'", "envoy "} {
		if _, err := NewImagePattern(text); err == nil {
			t.Errorf("%q would silently match nothing", text)
		}
	}
}

func TestADigestAloneMayBeAnyVersion(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	for _, c := range []struct {
		pattern, image string
		want           bool
	}{
		{"*/envoy:1.31.*", "example.com/envoy@" + digest, true},
		{"*/envoy:1.31.*", "example.com/envoy:1.32.0@" + digest, false},
		{"*/envoy:1.31.*", "example.com/other@" + digest, false},
		{"envoy:1.31.1", "envoy", false},
		{"envoy@sha256:bbb*", "envoy@" + digest, false},
		{"sha256:bbb*", "envoy@" + digest, false},
	} {
		pattern, err := NewImagePattern(c.pattern)
		if err != nil || pattern.CannotTell(c.image) != c.want {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestAnImageIsFoundWhileItRuns(t *testing.T) {
	w := world{files: files{"t.yaml": native("image: side:2")}}
	original := podOf(t, native("image: side:1"))
	const before, after = `containerID: old, imageID: "docker.io/library/side@sha256:aaa"`, `containerID: new, imageID: "docker.io/library/side@sha256:bbb"`
	statusOfSide(t, original, "True", before)
	_, planned := w.planFor(t, original, noDryRun)
	request, _, err := planned.Begin(original)
	pod := applied(t, original, request, err)
	for _, c := range []struct{ status, pattern, want string }{
		{before, "side:1", "side:1@sha256:aaa"},
		{before, "sha256:aaa", "side:1@sha256:aaa"},
		{after, "side:1", ""},
		{after, "sha256:aaa", ""},
		{after, "side@sha256:bbb", "side:2@sha256:bbb"},
		{after, "side", "side:2"},
	} {
		statusOfSide(t, pod, "True", c.status)
		pattern, err := NewImagePattern(c.pattern)
		if got := strings.Join(pattern.In(w.assess(t, w.workload(t, "Deployment", "", ""), pod)), " "); err != nil || got != c.want {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func FuzzImagePattern(f *testing.F) {
	f.Add("example.com/a:1@sha256:abc")
	f.Add("*/a?")
	f.Fuzz(func(t *testing.T, text string) {
		if pattern, err := NewImagePattern(text); err == nil && !pattern.Matches(text) {
			t.Errorf("%q does not match itself", text)
		}
	})
}
