package registry

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/distribution/reference"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"golang.org/x/sync/semaphore"

	"github.com/injector/injector/internal/podspec"
)

const (
	// tagLifetime is how long a tag is taken to mean the same image. A digest always does.
	tagLifetime = 5 * time.Minute
	// failureLifetime keeps a burst of pods from asking a failing registry once each.
	failureLifetime = 10 * time.Second
	// lookUpTimeout is longer than any pod waits, so that a slow answer serves the next pod.
	lookUpTimeout = 20 * time.Second

	// For each registry, maxRunning look-ups run at a time, and with those that wait their turn there are at most maxPending.
	maxRunning = 8
	maxPending = 512
)

// Options configure a Reader.
type Options struct {
	Registries []Registry
	// AnyHost lifts the limit to the listed hosts, for a user who reads the images of their own manifests.
	AnyHost bool
	// Without Login, registries are asked anonymously.
	Login Login
	// Observe, if set, is told of each look-up when it ends. err is nil if it succeeded.
	Observe func(image string, err error)
}

// Reader is podspec.Images with a cache. New makes one.
type Reader struct {
	options   Options
	transport http.RoundTripper
	now       func() time.Time

	mu      sync.Mutex
	cache   *cache
	pending map[string]*lookUp // by image
	queues  map[string]*queue  // by host, so that a slow registry holds up no other
}

// A lookUp is one reading of an image, which any number of pods wait for.
type lookUp struct {
	done chan struct{}
	// config is set before done is closed.
	config podspec.ImageConfig
}

type queue struct {
	running *semaphore.Weighted
	pending int
}

// New returns a Reader with an empty cache.
func New(options Options) *Reader {
	return &Reader{
		options: options, transport: remote.DefaultTransport, now: time.Now,
		cache: newCache(), pending: map[string]*lookUp{}, queues: map[string]*queue{},
	}
}

// Cached returns an answer that is still good, and asks nobody.
func (r *Reader) Cached(image string) (podspec.ImageConfig, bool) {
	r.mu.Lock()
	last := r.cache.get(image)
	r.mu.Unlock()
	if last != nil {
		return last.config, last.isGoodAt(r.now())
	}
	_, _, whyNot := locate(r.options, image)
	if whyNot == "" {
		return podspec.ImageConfig{}, false
	}
	unlisted := podspec.ImageConfig{State: podspec.ImageUnlisted, Why: whyNot}
	if len(image) <= maxName {
		// This saves parsing the name for each pod, which is a regular expression's work.
		r.mu.Lock()
		r.cache.put(image, &answer{config: unlisted})
		r.mu.Unlock()
	}
	return unlisted, true
}

// Read looks images up side by side, and waits for at most a third of the time that ctx has left. A look-up that takes longer goes on.
func (r *Reader) Read(ctx context.Context, images []string) map[string]podspec.ImageConfig {
	if deadline, limited := ctx.Deadline(); limited {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/3)
		defer cancel()
	}
	configs, awaited := make(map[string]podspec.ImageConfig, len(images)), map[string]*lookUp{}
	for _, image := range images {
		configs[image], awaited[image] = r.begin(image)
	}
	for image, l := range awaited {
		if l != nil && l.await(ctx) {
			configs[image] = l.config
		}
	}
	return configs
}

// await reports whether the look-up has ended, by the time that ctx does.
func (l *lookUp) await(ctx context.Context) bool {
	select {
	case <-l.done:
	case <-ctx.Done():
	}
	select {
	case <-l.done:
		return true
	default:
		return false
	}
}

// begin returns the best answer that there is now, and the look-up that may bring a better one, or nil.
func (r *Reader) begin(image string) (podspec.ImageConfig, *lookUp) {
	image = strings.Clone(image) // It is a part of a review, which a look-up must not keep in memory.
	named, from, whyNot := locate(r.options, image)
	if whyNot != "" {
		return podspec.ImageConfig{State: podspec.ImageUnlisted, Why: whyNot}, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	last := r.cache.get(image)
	if last != nil && last.isGoodAt(r.now()) {
		return last.config, nil
	}
	if r.pending[image] == nil {
		q := r.queueOf(from.Host)
		if q.pending >= maxPending {
			return last.orFailure("too many images are waiting for its registry"), nil
		}
		q.pending++
		r.pending[image] = &lookUp{done: make(chan struct{})}
		go r.run(image, named, *from, q, last)
	}
	return last.orFailure(tooSlow), r.pending[image]
}

func (r *Reader) queueOf(host string) *queue {
	if r.queues[host] == nil {
		r.queues[host] = &queue{running: semaphore.NewWeighted(maxRunning)}
	}
	return r.queues[host]
}

// run carries out a look-up. last is the answer that has grown old, or nil.
func (r *Reader) run(image string, named reference.Named, from Registry, q *queue, last *answer) {
	ctx, cancel := context.WithTimeout(context.Background(), lookUpTimeout)
	defer cancel()
	var platforms []podspec.ImagePlatform
	err := q.running.Acquire(ctx, 1)
	if err == nil {
		platforms, err = r.fetch(ctx, named, from)
		q.running.Release(1)
	}

	next := &answer{config: podspec.ImageConfig{State: podspec.ImageKnown, Platforms: platforms}}
	if err != nil {
		next = &answer{config: last.orFailure(explain(err)), expires: r.now().Add(failureLifetime)}
	} else if _, isDigest := named.(reference.Digested); !isDigest {
		next.expires = r.now().Add(tagLifetime)
	}
	if r.options.Observe != nil {
		r.options.Observe(image, err)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.cache.put(image, next)
	l := r.pending[image]
	l.config = next.config
	close(l.done)
	delete(r.pending, image)
	q.pending--
}
