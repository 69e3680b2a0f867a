package staging

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

// The API server may call twice about a pod, and the threshold may move in between,
// or differ for a moment between two replicas. The second call keeps to the revision
// whose hash the first has recorded, so that no pod is half of each.

// firstCall returns the templates that an earlier call gave a pod, or else those that it is due.
func (s *Served) firstCall(ctx context.Context, injector inject.Injector, req inject.Request, due *templates.Set) *templates.Set {
	recorded := slices.DeleteFunc(injector.Status(req.Object), func(r inject.Recorded) bool { return !slices.Contains(s.active, r.Name) })
	if len(recorded) == 0 {
		return due
	}
	var key strings.Builder
	for _, r := range recorded {
		key.WriteString(r.Name + "=" + r.Hash + " ")
	}
	known := s.hashes.get(key.String())
	if known != nil {
		return known
	}
	// A hash covers the pod's parameters too, so only injecting a copy shows whose it is.
	for _, set := range slices.Compact([]*templates.Set{due, s.Stable, s.candidate, s.retired}) {
		if set.Get(recorded[0].Name) == nil {
			continue
		}
		trial := req
		trial.Object, trial.Reserve = req.Object.Copy(), nil
		injector.Templates = set
		if !givesAll(injector.Inject(ctx, trial).Decisions, recorded) {
			continue
		}
		// Both revisions may give the same hashes, where a pod has only templates in which they agree.
		if len(recorded) == len(s.active) {
			s.hashes.put(key.String(), set)
		}
		return set
	}
	return due
}

func givesAll(decisions []inject.Decision, recorded []inject.Recorded) bool {
	for _, r := range recorded {
		if !slices.ContainsFunc(decisions, func(d inject.Decision) bool { return d.Template == r.Name && d.Hash == r.Hash }) {
			return false
		}
	}
	return true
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
