package webhook

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"

	"github.com/injector/injector/internal/jsontree"
)

const (
	maxBody = 8 << 20
	// A review up to this size is never queued behind a larger one.
	smallBody = 128 << 10
	// minShare is the least that a review counts for, since it costs more than its body.
	minShare  = 16 << 10
	maxPooled = 1 << 20
)

// A budget bounds the bytes of reviews in flight. A quarter of it is for small
// ones, so that a burst of large reviews does not hold up ordinary pods.
type budget struct{ small, large lane }

type lane struct {
	free     *semaphore.Weighted
	size     int64
	inflight prometheus.Gauge
}

type share struct {
	lane *lane
	size int64
}

func newBudget(size int64, inflight prometheus.Gauge) *budget {
	newLane := func(size int64) lane { return lane{semaphore.NewWeighted(size), size, inflight} }
	return &budget{small: newLane(size / 4), large: newLane(size - size/4)}
}

// acquire waits for room for a body of this length, which is negative if unknown.
func (b *budget) acquire(ctx context.Context, length int64) (share, *refusal) {
	lane := &b.large
	switch {
	case length > maxBody:
		return share{}, tooLarge()
	case length < 0:
		length = maxBody
	case length <= smallBody:
		lane = &b.small
	}
	size := min(max(length, minShare), lane.size)
	if !lane.free.TryAcquire(size) && lane.free.Acquire(ctx, size) != nil {
		return share{}, &refusal{http.StatusServiceUnavailable, "overloaded", "no room within --max-inflight-bytes before the deadline"}
	}
	lane.inflight.Add(float64(size))
	return share{lane, size}, nil
}

func (s share) release() {
	s.lane.inflight.Sub(float64(s.size))
	s.lane.free.Release(s.size)
}

func tooLarge() *refusal {
	return &refusal{http.StatusRequestEntityTooLarge, "too-large", "the review is larger than the limit of 8 MiB"}
}

func readBody(buffer *bytes.Buffer, r *http.Request) *refusal {
	buffer.Grow(int(max(r.ContentLength, 0)) + bytes.MinRead)
	switch _, err := buffer.ReadFrom(io.LimitReader(r.Body, maxBody+1)); {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return &refusal{http.StatusRequestTimeout, "slow-body", "the review did not arrive before the deadline"}
	case err != nil:
		return &refusal{http.StatusBadRequest, "not-a-review", "the body is cut short"}
	case buffer.Len() > maxBody:
		return tooLarge()
	}
	return nil
}

// A room is the memory that one review needs and the next can use again.
type room struct {
	buffer bytes.Buffer
	nodes  jsontree.Arena
}

func (h *Handler) room() *room {
	if r, ok := h.rooms.Get().(*room); ok {
		return r
	}
	return new(room)
}

func (h *Handler) recycle(r *room) {
	if r.buffer.Cap() <= maxPooled {
		r.buffer.Reset()
		r.nodes.Clear()
		h.rooms.Put(r)
	}
}
