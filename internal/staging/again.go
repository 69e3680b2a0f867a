package staging

import (
	"context"
	"slices"
	"sync"

	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

// The API server may call twice about a pod, and the threshold may move in between,
// or differ for a moment between two replicas. The second call keeps to the revision
// whose hash the first has recorded, so that no pod is half of each.

// firstCall returns the templates that an earlier call gave a pod, or else those that it is due.
func (s *Served) firstCall(ctx context.Context, injector inject.Injector, req inject.Request, due *templates.Set) *templates.Set {
	recorded := injector.Status(req.Object)
	at := slices.IndexFunc(recorded, func(r inject.Recorded) bool { return r.Name == s.staged })
	if at < 0 {
		return due
	}
	hash := recorded[at].Hash
	known := s.hashes.get(hash)
	if known != nil {
		return known
	}
	// A hash covers the pod's parameters too, so only injecting a copy shows whose it is.
	gives := func(d inject.Decision) bool { return d.Template == s.staged && d.Hash == hash }
	for _, set := range slices.Compact([]*templates.Set{due, s.Stable, s.candidate, s.retired}) {
		if set.Get(s.staged) == nil {
			continue
		}
		trial := req
		trial.Object, trial.Reserve = req.Object.Copy(), nil
		injector.Templates = set
		if slices.ContainsFunc(injector.Inject(ctx, trial).Decisions, gives) {
			s.hashes.put(hash, set)
			return set
		}
	}
	return due
}

// maxHashes bounds the memory that pods with parameters of their own can take.
const maxHashes = 4096

// hashes remembers which revision gives a hash, so that nearly no second call pays for finding out.
type hashes struct {
	mu   sync.RWMutex
	sets map[string]*templates.Set
}

func (h *hashes) get(hash string) *templates.Set {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.sets[hash]
}

func (h *hashes) put(hash string, set *templates.Set) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.sets == nil || len(h.sets) >= maxHashes {
		h.sets = map[string]*templates.Set{}
	}
	h.sets[hash] = set
}
