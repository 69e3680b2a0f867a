package registry

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"

	"github.com/injector/injector/internal/podspec"
)

func TestReadsVariablesAndEntrypoint(t *testing.T) {
	want := podspec.ImageConfig{State: podspec.ImageKnown, Platforms: []podspec.ImagePlatform{{
		OS: "linux", Architecture: "amd64", Env: []string{"OPTS=-Xmx1g"}, Entrypoint: []string{"/server"}, Cmd: []string{"--port=80"},
	}}}
	if diff := cmp.Diff(want, newRig(t).get(t.Context(), webImage)); diff != "" {
		t.Error(diff)
	}
}

func TestAThousandPodsMakeOneLookUp(t *testing.T) {
	r := newRig(t)
	var pods sync.WaitGroup
	for range 1000 {
		pods.Go(func() { r.says(t, webImage, "-Xmx1g") })
	}
	pods.Wait()
	if r.lookUps.Load() != 1 || r.reads.Load() != 2 {
		t.Errorf("%d look-ups of %d reads, want a manifest and a configuration", r.lookUps.Load(), r.reads.Load())
	}
}

func TestATagIsAskedAgainAndADigestIsNot(t *testing.T) {
	r := newRig(t)
	digest, err := imageOf(t, "amd64", "OPTS=-Xmx1g").Digest()
	must(t, err)
	pinned := webImage + "@" + digest.String()
	r.says(t, webImage, "-Xmx1g")
	r.push(t, "shop/web:1", imageOf(t, "amd64", "OPTS=-Xmx2g"))
	r.says(t, pinned, "-Xmx1g")
	r.pass(5*time.Minute - time.Second)
	r.says(t, webImage, "-Xmx1g")
	r.pass(time.Second)
	r.says(t, webImage, "-Xmx2g")
	r.says(t, pinned, "-Xmx1g")
	if got := r.lookUps.Load(); got != 3 {
		t.Errorf("%d look-ups, want 3", got)
	}
}

func TestAFailingRegistry(t *testing.T) {
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "private detail", code) }
	}
	body := func(text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/vnd.oci.image.manifest.v1+json")
			_, _ = w.Write([]byte(text))
		}
	}
	for name, c := range map[string]struct {
		fault http.HandlerFunc
		why   string
	}{
		"login":       {status(http.StatusUnauthorized), "its registry refused the login"},
		"missing":     {status(http.StatusNotFound), "its registry does not have it"},
		"broken":      {status(http.StatusBadGateway), "its registry answered with HTTP 502"},
		"rubbish":     {body("<html>"), "its registry's answer cannot be understood"},
		"no manifest": {body("{}"), "its registry's answer cannot be understood"},
		"huge":        {body(strings.Repeat(" ", maxManifest+1)), "its registry's answer is too large"},
		"loop": {
			func(w http.ResponseWriter, req *http.Request) { http.Redirect(w, req, req.URL.Path, http.StatusFound) },
			"its registry redirects without end",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.serve(c.fault)
			r.says(t, webImage, c.why)
			r.fault.Store(nil)
			r.says(t, webImage, c.why) // It is not asked again at once.
			r.pass(failureLifetime)
			r.says(t, webImage, "-Xmx1g")

			r.serve(c.fault)
			r.pass(time.Hour)
			r.says(t, webImage, "-Xmx1g")
			if got := r.lookUps.Load(); got != 3 {
				t.Errorf("%d look-ups, want 3", got)
			}
		})
	}
}

func TestARegistryThatIsDown(t *testing.T) {
	r := newRig(t)
	r.server.Close()
	r.says(t, webImage, "its registry cannot be reached")
}

// hang keeps the registry from answering more than a ping until the function that it returns is called.
func (r *rig) hang(t *testing.T) func() {
	t.Helper()
	released := make(chan struct{})
	r.serve(func(w http.ResponseWriter, req *http.Request) {
		if !isPing(req) {
			<-released
		}
		r.store.ServeHTTP(w, req)
	})
	release := sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	return release
}

func TestASlowAnswerServesTheNextPod(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	release := r.hang(t)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
	defer cancel()
	if got := summary(r.get(ctx, webImage)); got != tooSlow || ctx.Err() != nil {
		t.Errorf("got %q, with the deadline at %v", got, ctx.Err())
	}
	release()
	r.says(t, webImage, "-Xmx1g")
	if got := r.lookUps.Load(); got != 1 {
		t.Errorf("%d look-ups, want 1", got)
	}
}

func TestManyImagesWaitWithinABoundAndHoldUpNoOtherRegistry(t *testing.T) {
	slow, other := newRig(t), newRig(t)
	slow.options.Registries = append(slow.options.Registries, Registry{Host: "example.org", Endpoint: other.server.URL})
	slow.hang(t)
	var images []string
	for at := range maxPending + 1 {
		images = append(images, fmt.Sprintf("example.com/made/up:%d", at))
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if got := slow.Read(ended, images)[images[maxPending]].Why; !strings.Contains(got, "too many images") {
		t.Errorf("the last image: %q", got)
	}
	slow.says(t, "example.org/shop/web:1", "-Xmx1g")
	if got := slow.reads.Load(); got > maxRunning {
		t.Errorf("%d reads at once, want at most %d", got, maxRunning)
	}
}

func TestEachPlatformOfAnIndexIsRead(t *testing.T) {
	r := newRig(t)
	child := func(os, architecture, env string) mutate.IndexAddendum {
		platform := &v1.Platform{OS: os, Architecture: architecture}
		return mutate.IndexAddendum{Add: imageOf(t, architecture, env), Descriptor: v1.Descriptor{Platform: platform}}
	}
	unmirrored := child("linux", "s390x", "OPTS=-s390x")
	r.push(t, "shop/both:1", mutate.AppendManifests(empty.Index,
		child("linux", "amd64", "OPTS=-amd"), child("linux", "arm64", "OPTS=-arm"), child("unknown", "unknown", "OPTS=attestation"), unmirrored))
	digest, err := unmirrored.Add.Digest()
	must(t, err)
	r.serve(func(w http.ResponseWriter, req *http.Request) {
		if strings.HasSuffix(req.URL.Path, digest.Hex) {
			http.NotFound(w, req)
			return
		}
		r.store.ServeHTTP(w, req)
	})
	r.says(t, "example.com/shop/both:1", "-amd | -arm")
}

func TestAnOversizedConfigurationIsNotKept(t *testing.T) {
	r := newRig(t)
	r.push(t, "shop/big:1", imageOf(t, "amd64", "OPTS="+strings.Repeat("x", maxKept)))
	r.says(t, "example.com/shop/big:1", "its variables and entrypoint are larger than the limit of 128 KiB")
}

func TestAnEntrypointOfOneEmptyWordIsNone(t *testing.T) {
	platform, err := parseConfig([]byte(`{"os":"linux","config":{"Entrypoint":[""],"Cmd":["nginx"]}}`))
	if err != nil || len(platform.Entrypoint) > 0 || len(platform.Cmd) != 1 {
		t.Errorf("got %+v, %v", platform, err)
	}
}

func FuzzParseConfig(f *testing.F) {
	f.Add(`{"os":"linux","config":{"Env":["A=b","PATH"],"Entrypoint":null}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if platform, err := parseConfig([]byte(text)); err == nil && (platform.OS == "" || sizeOf(platform) > maxKept) {
			t.Errorf("accepted %+v", platform)
		}
	})
}
