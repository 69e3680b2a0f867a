package main

// Many copies of a hostile pod arrive at once. A refusal will do for an answer,
// as long as it comes in time and within the chart's memory limit.

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// chartTimeout is how long the API server waits for the chart's webhooks.
const chartTimeout = 3 * time.Second

func (b *bench) hostile(ctx context.Context) error {
	var failures []error
	for i, shape := range hostileShapes() {
		err := b.withstand(ctx, fmt.Sprint("hostile", i), shape)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", shape.what, err))
		}
	}
	return errors.Join(failures...)
}

// withstand starts a server for one shape, since a process's peak memory never falls.
func (b *bench) withstand(ctx context.Context, folder string, shape hostileShape) error {
	s, err := b.startInjector(ctx, folder, shape.templates, chartSoftLimit)
	if err != nil {
		return err
	}
	defer s.stop()

	route, parallel, review := cmp.Or(shape.route, "/mutate"), cmp.Or(shape.parallel, 32), reviewOf(shape.pod)
	alone, cost, err := s.answerAlone(ctx, route, review)
	if err != nil {
		return err
	}
	var (
		mu       sync.Mutex
		slowest  time.Duration
		outcomes = map[string]int{}
		group    errgroup.Group
	)
	for range parallel {
		group.Go(func() error {
			for range 2 {
				start := time.Now()
				status, answer, err := s.exchange(ctx, http.MethodPost, route, review, chartTimeout)
				took := time.Since(start)
				outcome, unexpected := outcomeOf(status, answer, err)
				if unexpected != nil {
					return unexpected
				}
				mu.Lock()
				slowest = max(slowest, took)
				outcomes[outcome]++
				mu.Unlock()
			}
			return nil
		})
	}
	err = group.Wait()
	peak, unread := mebibytes(s.PID(), "VmHWM")
	err = errors.Join(err, unread)
	if err != nil {
		return err
	}
	var counts []string
	for _, outcome := range slices.Sorted(maps.Keys(outcomes)) {
		counts = append(counts, fmt.Sprint(outcomes[outcome], " ", outcome))
	}
	b.report(peak < chartLimit && slowest < chartTimeout, "%s (%d KB): %s alone, for %d ms of CPU",
		shape.what, len(shape.pod)/1000, alone, cost.Milliseconds())
	fmt.Printf("           %d in parallel: %.0f MiB, slowest %.2f s (targets %d and %.0f): %s\n",
		parallel, peak, slowest.Seconds(), chartLimit, chartTimeout.Seconds(), strings.Join(counts, ", "))
	return nil
}

// answerAlone gives one review ten times the usual timeout, so that its cost is that of the work and not of the deadline.
func (s *server) answerAlone(ctx context.Context, route string, review []byte) (outcome string, cost time.Duration, err error) {
	before, err := s.cpu()
	if err != nil {
		return "", 0, err
	}
	outcome, unexpected := outcomeOf(s.exchange(ctx, http.MethodPost, route, review, 10*chartTimeout))
	after, err := s.cpu()
	return outcome, after - before, errors.Join(unexpected, err)
}

// outcomeOf returns an error for an answer which shows that the shape never came to the work that it is meant to cause.
func outcomeOf(status int, answer []byte, err error) (string, error) {
	switch {
	case errors.Is(err, syscall.EPIPE), errors.Is(err, syscall.ECONNRESET), status == http.StatusServiceUnavailable, status == http.StatusRequestTimeout:
		// A review for which there is no room is refused unread, which can cut off its sender.
		return "turned away", nil
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), err != nil && strings.Contains(err.Error(), "bad record MAC"):
		// The server stops writing at its deadline, which may be in the middle of a TLS record.
		return "cut off", nil
	case err != nil:
		return "", err
	case bytes.Contains(answer, []byte(`"patch":"`)):
		return "patched", nil
	case bytes.Contains(answer, []byte("deadline")):
		return "out of time", nil
	case bytes.Contains(answer, []byte("limit")):
		return "over a limit", nil
	case bytes.Contains(answer, []byte("is required")), bytes.Contains(answer, []byte("cannot have")):
		return "denied", nil
	}
	return "", fmt.Errorf("unexpected answer %d: %.400s", status, answer)
}
