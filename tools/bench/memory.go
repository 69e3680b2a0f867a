package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The chart's default memory limit in MiB, and what it tells Go of it.
const (
	chartLimit     = 256
	chartSoftLimit = "GOMEMLIMIT=204MiB"
)

func (b *bench) memory(ctx context.Context) error {
	s, err := b.startInjector(ctx, "memory", map[string]string{"job": job}, chartSoftLimit)
	if err != nil {
		return err
	}
	defer s.stop()

	// A leak of 20 bytes a request, or of 100 KB a reload, would show.
	const reloads, between = 40, 5000
	var resident []float64
	for i := range reloads {
		unwritten := b.write("memory/job.yaml", strings.Replace(job, "2.4.1", fmt.Sprint("3.0.", i), 1))
		refused := s.load(ctx, reviewOf(typical.pod()), between, 4)
		now, unread := mebibytes(s.PID(), "VmRSS")
		err := errors.Join(unwritten, refused, unread)
		if err != nil {
			return err
		}
		resident = append(resident, now)
	}
	loaded := strings.Count(s.Log(), "loaded templates")
	if loaded < reloads {
		return fmt.Errorf("the server reloaded %d times, not %d", loaded, reloads)
	}
	mapped, err := mebibytes(s.PID(), "RssFile")
	if err != nil {
		return err
	}
	early, late, most := median(resident[3:10]), median(resident[reloads-7:]), slices.Max(resident)
	b.report(most < 64, "%d requests and %d reloads: at most %.1f MiB resident, of which %.1f is the binary's pages (target 64)", reloads*between, reloads, most, mapped)
	b.report(late < early*1.05, "  %.1f MiB early on, and %.1f at the end (target: within 5%%)", early, late)

	burst := reviewOf(shape{containers: 60, variables: 560}.pod())
	err = s.load(ctx, burst, 128, 64)
	if err != nil {
		return err
	}
	peak, err := mebibytes(s.PID(), "VmHWM")
	b.report(peak < chartLimit, "64 parallel reviews of %.1f MiB, all answered: at most %.0f MiB (target %d)", float64(len(burst))/(1<<20), peak, chartLimit)
	return err
}
