package webhook

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
)

// A team chooses both its templates and how many pods it sends at once, so its reviews take turns. However
// costly they are, only a few of one namespace's are worked on at a time. The rest wait among the large
// bodies, with no share of the work, where they are in the way of no ordinary pod. Once they
// fill half of their lane, further ones are refused at once, so that other namespaces keep the rest.

const turnsPerNamespace = 2

// turns has a queue for each namespace that has reviews under way.
type turns struct {
	mu          sync.Mutex
	byNamespace map[string]*queue
}

type queue struct {
	namespace string
	// working has an item for each review whose turn it is.
	working chan struct{}
	// members counts those and the ones that wait.
	members int
	// waiting is the bytes that the bodies of the latter hold.
	waiting atomic.Int64
}

func (t *turns) join(namespace string) *queue {
	t.mu.Lock()
	defer t.mu.Unlock()
	q := t.byNamespace[namespace]
	if q == nil {
		// The name is a part of the review's body, which the next review will overwrite.
		q = &queue{namespace: strings.Clone(namespace), working: make(chan struct{}, turnsPerNamespace)}
		t.byNamespace[q.namespace] = q
	}
	q.members++
	return q
}

func (t *turns) leave(q *queue) {
	t.mu.Lock()
	defer t.mu.Unlock()
	q.members--
	if q.members == 0 {
		delete(t.byNamespace, q.namespace)
	}
}

// awaitTurn gives the review in a workspace a turn of its namespace, which it keeps until it is recycled.
// If it has to wait, it first gives up its share of the work, so it must be parsed again.
func (h *Handler) awaitTurn(ctx context.Context, w *workspace, namespace string) (waited bool, refused *refusal) {
	q := h.turns.join(namespace)
	select {
	case q.working <- struct{}{}:
		w.turn = q
		return false, nil
	default:
	}
	w.work.share.release()
	w.body.resize(&h.bodies.large, w.body.size) // Without room there, it waits where it is.
	w.body.waited = true
	if !q.await(ctx, w.body) {
		h.turns.leave(q)
		return true, &refusal{http.StatusServiceUnavailable, "team-overloaded", "the namespace's own templates are too slow for so many pods at once"}
	}
	w.turn = q
	return true, nil
}

// await takes a turn for a body, unless too many are ahead of it or ctx ends first.
func (q *queue) await(ctx context.Context, body share) (ok bool) {
	ahead := q.waiting.Add(body.size) - body.size
	defer q.waiting.Add(-body.size)
	if ahead >= body.lane.size/2 {
		return false
	}
	select {
	case q.working <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (h *Handler) endTurn(w *workspace) {
	if w.turn != nil {
		<-w.turn.working
		h.turns.leave(w.turn)
		w.turn = nil
	}
}
