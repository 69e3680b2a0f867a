package webhook

import (
	"bytes"
	"context"

	"github.com/injector/injector/internal/jsontree"
)

const (
	maxPooled = 1 << 20
	// maxSlack is how many times larger than its share a review's buffer may be.
	maxSlack = 4
)

// A workspace is the memory that one review has, and the next can use again.
type workspace struct {
	buffer bytes.Buffer
	nodes  jsontree.Arena
	body   share
	work   workClaim
	// turn is nil unless the review runs a team's templates.
	turn *queue
	// reserve is work.reserve, bound once because binding a method allocates.
	reserve func(bytes int) bool
}

// workspaceFor returns one that holds the share for a body.
func (h *Handler) workspaceFor(body share) *workspace {
	w, pooled := h.workspaces.Get().(*workspace)
	if !pooled {
		w = new(workspace)
		w.reserve = w.work.reserve
	}
	if int64(w.buffer.Cap()) > maxSlack*body.size {
		w.buffer = bytes.Buffer{}
	}
	w.body, w.work = body, workClaim{budget: h.work}
	return w
}

func (h *Handler) recycle(w *workspace) {
	h.endTurn(w)
	w.work.share.release()
	w.body.release()
	if w.buffer.Cap() <= maxPooled {
		w.buffer.Reset()
		w.nodes.Clear()
		h.workspaces.Put(w)
	}
}

func (w *workspace) hasWaited() bool { return w.body.waited || w.work.share.waited }

// awaitWork waits until the review in a workspace may be attempted, for the first time or again.
func (h *Handler) awaitWork(ctx context.Context, w *workspace) (ok bool) {
	w.nodes.Clear()
	lane, size := w.work.restart()
	mayWait := true
	if lane == &h.work.large {
		// Small bodies that waited for large work would fill the lane of ordinary
		// pods. So they wait among the large bodies, or not at all.
		mayWait = w.body.resize(&h.bodies.large, w.body.size)
	}
	if mayWait {
		w.work.share, ok = lane.await(ctx, size)
	} else {
		w.work.share, ok = lane.take(size)
	}
	return ok
}
