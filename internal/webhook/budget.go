package webhook

import (
	"context"
	"net/http"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

// A budget is a number of bytes that reviews share, first come first served. A
// quarter of it is a lane for small ones, so that a burst of large reviews does
// not hold up ordinary pods.
//
// There are two budgets, one for bodies and one for the work on them. A review
// waits for the first with nothing in hand, and for the second with only its
// body. So whoever holds a share of the second waits for neither, and will finish.
type budget struct{ small, large lane }

type lane struct {
	free *semaphore.Weighted
	size int64
	held atomic.Int64
}

// A share is a part of a lane. The zero share is nothing.
type share struct {
	lane *lane
	size int64
	// waited means that there was no room at first.
	waited bool
}

func newBudget(size int64) *budget {
	small, large := size/4, size-size/4
	return &budget{
		small: lane{free: semaphore.NewWeighted(small), size: small},
		large: lane{free: semaphore.NewWeighted(large), size: large},
	}
}

func (b *budget) held() int64 { return b.small.held.Load() + b.large.held.Load() }

// take returns a share if there is room now. What is larger than the lane gets all of it.
func (l *lane) take(size int64) (share, bool) {
	size = min(size, l.size)
	if !l.free.TryAcquire(size) {
		return share{}, false
	}
	l.held.Add(size)
	return share{lane: l, size: size}, true
}

// await is take, but waits for room until ctx ends.
func (l *lane) await(ctx context.Context, size int64) (share, bool) {
	// Acquire would start the deadline's timer even where there is room.
	if taken, ok := l.take(size); ok {
		return taken, true
	}
	size = min(size, l.size)
	if l.free.Acquire(ctx, size) != nil {
		return share{}, false
	}
	l.held.Add(size)
	return share{lane: l, size: size, waited: true}, true
}

// resize makes s at least size bytes of a lane, its own or another, if there is room now.
func (s *share) resize(to *lane, size int64) bool {
	if s.lane != to {
		moved, ok := to.take(size)
		if ok {
			moved.waited = s.waited
			s.release()
			*s = moved
		}
		return ok
	}
	lacking := min(size, to.size) - s.size
	if lacking <= 0 {
		return true
	}
	more, ok := to.take(lacking)
	s.size += more.size
	return ok
}

// release may be called again.
func (s *share) release() {
	if s.lane == nil {
		return
	}
	s.lane.held.Add(-s.size)
	s.lane.free.Release(s.size)
	*s = share{}
}

func overloaded() *refusal {
	return &refusal{http.StatusServiceUnavailable, "overloaded", "no room within --max-inflight-bytes before the deadline"}
}
