package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

func (b *bench) memory(ctx context.Context) error {
	// As the chart sets it, for its default limit.
	const limit, softLimit = 256, "GOMEMLIMIT=204MiB"
	s, err := b.startInjector(ctx, "memory", map[string]string{"job": job}, softLimit)
	if err != nil {
		return err
	}
	defer s.stop()

	const reloads, between = 100, 10_000
	var resident []float64
	for i := range reloads {
		err := errors.Join(b.write("memory/job.yaml", strings.Replace(job, "2.4.1", fmt.Sprint("3.0.", i), 1)), s.load(ctx, reviewOf(typical.pod()), between, 4))
		now, later := mebibytes(s.PID(), "VmRSS")
		if err = errors.Join(err, later); err != nil {
			return err
		}
		resident = append(resident, now)
	}
	if loaded := strings.Count(s.Log(), "loaded templates"); loaded < reloads {
		return fmt.Errorf("the server reloaded %d times, not %d", loaded, reloads)
	}
	mapped, err := mebibytes(s.PID(), "RssFile")
	if err != nil {
		return err
	}
	early, late, most := median(resident[5:15]), median(resident[reloads-10:]), slices.Max(resident)
	b.report(most < 64, "a million requests and %d reloads: at most %.1f MiB resident, of which %.1f is the binary's pages (target 64)", reloads, most, mapped)
	b.report(late < early*1.05, "  %.1f MiB after a tenth, and %.1f at the end (target: within 5%%)", early, late)

	burst := reviewOf(shape{containers: 60, variables: 560}.pod())
	if err := s.load(ctx, burst, 256, 64); err != nil {
		return err
	}
	peak, err := mebibytes(s.PID(), "VmHWM")
	b.report(peak < limit, "64 parallel reviews of %.1f MiB, all answered: at most %.0f MiB (target %d)", float64(len(burst))/(1<<20), peak, limit)
	return err
}
