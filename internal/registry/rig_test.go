package registry

import (
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	memory "github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/injector/injector/internal/podspec"
)

const webImage = "example.com/shop/web:1"

// A rig is a registry on loopback that stands for example.com, and a Reader of it whose clock the test moves.
type rig struct {
	*Reader
	server *httptest.Server
	// store is the registry itself. Requests go to fault instead while that is set.
	store             http.Handler
	fault             atomic.Pointer[http.HandlerFunc]
	requests, lookUps atomic.Int64
	// reads are the requests other than pings. The library sends a second ping if the first takes 300 ms, so their number is chance.
	reads   atomic.Int64
	elapsed atomic.Int64
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{store: memory.New(memory.Logger(log.New(io.Discard, "", 0)))}
	r.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r.requests.Add(1)
		if !isPing(req) {
			r.reads.Add(1)
		}
		if fault := r.fault.Load(); fault != nil {
			(*fault)(w, req)
			return
		}
		r.store.ServeHTTP(w, req)
	}))
	t.Cleanup(r.server.Close)
	r.Reader = New(Options{
		Registries: []Registry{{Host: "example.com", Endpoint: r.server.URL}},
		Observe:    func(string, error) { r.lookUps.Add(1) },
	})
	start := time.Now()
	r.now = func() time.Time { return start.Add(time.Duration(r.elapsed.Load())) }
	r.push(t, "shop/web:1", imageOf(t, "amd64", "OPTS=-Xmx1g"))
	return r
}

func isPing(req *http.Request) bool { return req.URL.Path == "/v2/" }

func (r *rig) serve(handler http.HandlerFunc) { r.fault.Store(&handler) }

func (r *rig) pass(d time.Duration) { r.elapsed.Add(int64(d)) }

func (r *rig) push(t *testing.T, path string, image remote.Taggable) {
	t.Helper()
	ref, err := name.ParseReference(strings.TrimPrefix(r.server.URL, "http://") + "/" + path)
	must(t, err)
	must(t, remote.Push(ref, image))
	r.requests.Store(0)
	r.reads.Store(0)
}

// get asks as an injection does.
func (r *rig) get(ctx context.Context, image string) podspec.ImageConfig {
	if config, cached := r.Cached(image); cached {
		return config
	}
	return r.Read(ctx, []string{image})[image]
}

// says fails the test unless an image has that value of OPTS, or is unknown for that reason.
func (r *rig) says(t *testing.T, image, want string) {
	t.Helper()
	if got := summary(r.get(t.Context(), image)); got != want {
		t.Errorf("%s: got %q, want %q", image, got, want)
	}
}

func summary(config podspec.ImageConfig) string {
	var values []string
	for _, p := range config.Platforms {
		value, _ := p.Variable("OPTS")
		values = append(values, value)
	}
	return config.Why + strings.Join(values, " | ")
}

func imageOf(t *testing.T, architecture string, env ...string) v1.Image {
	t.Helper()
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: architecture,
		Config: v1.Config{Env: env, Entrypoint: []string{"/server"}, Cmd: []string{"--port=80"}},
	})
	must(t, err)
	return image
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
