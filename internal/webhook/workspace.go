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

// A room is the memory that one review has, and the next can use again.
type workspace struct {
	buffer bytes.Buffer
	nodes  jsontree.Arena
	body   share
	work   workClaim
	// reserve is work.reserve, bound once because binding a method allocates.
	reserve func(bytes int) bool
}

// workspaceFor returns one that holds the share for a body.
func (h *Handler) workspaceFor(body share) *workspace {
	r, pooled := h.workspaces.Get().(*workspace)
	if !pooled {
		r = new(workspace)
		r.reserve = r.work.reserve
	}
	if int64(r.buffer.Cap()) > maxSlack*body.size {
		r.buffer = bytes.Buffer{}
	}
	r.body, r.work = body, workClaim{budget: h.work}
	return r
}

func (h *Handler) recycle(r *workspace) {
	r.work.share.release()
	r.body.release()
	if r.buffer.Cap() <= maxPooled {
		r.buffer.Reset()
		r.nodes.Clear()
		h.workspaces.Put(r)
	}
}

func (r *workspace) hasWaited() bool { return r.body.waited || r.work.share.waited }

// awaitWork waits until the review in a room may be attempted, for the first time or again.
func (h *Handler) awaitWork(ctx context.Context, r *workspace) (ok bool) {
	r.nodes.Clear()
	lane, size := r.work.restart()
	// Small bodies that waited for large work would fill the lane of ordinary
	// pods. So they wait among the large bodies, or not at all.
	if lane == &h.work.large && !r.body.resize(&h.bodies.large, r.body.size) {
		r.work.share, ok = lane.take(size)
	} else {
		r.work.share, ok = lane.await(ctx, size)
	}
	return ok
}
