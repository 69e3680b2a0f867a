package registry

import (
	"strings"
	"time"

	"k8s.io/utils/lru"

	"github.com/injector/injector/internal/podspec"
)

// maxCacheBytes has room for about 10,000 ordinary images.
const maxCacheBytes = 16 << 20

// An answer is what the last look-up of an image found.
type answer struct {
	config podspec.ImageConfig
	// expires is zero for an answer that is good for ever.
	expires time.Time
	bytes   int
}

func (a *answer) isGoodAt(now time.Time) bool { return a.expires.IsZero() || now.Before(a.expires) }

// orFailure is for a registry that gives no answer: the last one serves, however old it is. a may be nil.
func (a *answer) orFailure(why string) podspec.ImageConfig {
	if a != nil && a.config.State == podspec.ImageKnown {
		return a.config
	}
	return podspec.ImageConfig{State: podspec.ImageFailed, Why: why}
}

// A cache drops the answers that were used longest ago. It is not safe for concurrent use.
//
// Any pod's author can make up names without end, so the images that are
// not known have a small room of their own, and push out no image that is.
type cache struct{ known, unknown *room }

type room struct {
	answers      *lru.Cache
	bytes, limit int
}

func newCache() *cache {
	return &cache{known: newRoom(maxCacheBytes), unknown: newRoom(maxCacheBytes / 16)}
}

func newRoom(limit int) *room {
	r := &room{limit: limit}
	r.answers = lru.NewWithEvictionFunc(0, func(_ lru.Key, dropped any) { r.bytes -= dropped.(*answer).bytes })
	return r
}

// get returns an image's answer, good or old, or nil.
func (c *cache) get(image string) *answer {
	for _, r := range [...]*room{c.known, c.unknown} {
		if found, ok := r.answers.Get(image); ok {
			return found.(*answer)
		}
	}
	return nil
}

func (c *cache) put(image string, a *answer) {
	c.known.answers.Remove(image)
	c.unknown.answers.Remove(image)
	r := c.unknown
	if a.config.State == podspec.ImageKnown {
		r = c.known
	}
	const bookkeeping = 256
	a.bytes = bookkeeping + len(image) + len(a.config.Why) + sizeOf(a.config.Platforms...)
	r.bytes += a.bytes
	r.answers.Add(strings.Clone(image), a)
	for r.bytes > r.limit {
		r.answers.RemoveOldest()
	}
}

// sizeOf estimates the memory of some platforms.
func sizeOf(platforms ...podspec.ImagePlatform) int {
	const perPlatform, perText = 128, 24
	size := 0
	for _, p := range platforms {
		size += perPlatform + len(p.OS) + len(p.Architecture)
		for _, texts := range [...][]string{p.Env, p.Entrypoint, p.Cmd} {
			for _, text := range texts {
				size += perText + len(text)
			}
		}
	}
	return size
}
