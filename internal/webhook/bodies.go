package webhook

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
)

// A review waits, unread, until there is room for its body within
// --max-inflight-bytes, and keeps that room until it is answered.

const (
	maxBody = 8 << 20
	// A body up to this size is never queued behind a larger one.
	smallBody = 128 << 10
	// minBody is the least that a body counts for, which bounds how many there are.
	minBody = 16 << 10
)

// admitBody waits for room for a body of this length, which is negative if unknown.
func admitBody(ctx context.Context, bodies *budget, length int64) (share, *refusal) {
	lane := &bodies.large
	switch {
	case length > maxBody:
		return share{}, tooLarge()
	case length < 0:
		length = maxBody
	case length <= smallBody:
		lane = &bodies.small
	}
	body, ok := lane.await(ctx, max(length, minBody))
	if !ok {
		return share{}, overloaded()
	}
	return body, nil
}

func readBody(buffer *bytes.Buffer, r *http.Request) *refusal {
	buffer.Grow(int(max(r.ContentLength, 0)) + bytes.MinRead)
	_, err := buffer.ReadFrom(io.LimitReader(r.Body, maxBody+1))
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return &refusal{http.StatusRequestTimeout, "slow-body", "the review did not arrive before the deadline"}
	case err != nil:
		return &refusal{http.StatusBadRequest, "not-a-review", "the body is cut short"}
	case buffer.Len() > maxBody:
		return tooLarge()
	}
	return nil
}

func tooLarge() *refusal {
	return &refusal{http.StatusRequestEntityTooLarge, "too-large", "the review is larger than the limit of 8 MiB"}
}
