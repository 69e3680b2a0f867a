package main

import (
	"context"
	"errors"
	"fmt"
)

const (
	oneCore = "GOMAXPROCS=1"
	rounds  = 9
)

// A work is requests of one kind to one server.
type work struct {
	*server
	pod   string
	count int // in each round
}

func (w work) microseconds(ctx context.Context) (float64, error) {
	before, err := w.cpu()
	err = errors.Join(err, w.load(ctx, reviewOf(w.pod), w.count, 4))
	after, later := w.cpu()
	return float64((after - before).Microseconds()) / float64(w.count), errors.Join(err, later)
}

// A comparison is the median cost of two works, and the median of their ratios.
type comparison struct{ first, second, ratio float64 }

// compare takes turns, so that a change in the machine's speed affects both.
func compare(ctx context.Context, first, second work) (comparison, error) {
	var firsts, seconds, ratios []float64
	for range rounds {
		a, err := first.microseconds(ctx)
		b, later := second.microseconds(ctx)
		err = errors.Join(err, later)
		if err != nil {
			return comparison{}, err
		}
		firsts, seconds, ratios = append(firsts, a), append(seconds, b), append(ratios, b/a)
	}
	return comparison{median(firsts), median(seconds), median(ratios)}, nil
}

func (b *bench) cpu(ctx context.Context) error {
	ours, err := b.startInjector(ctx, "cpu", map[string]string{"job": job}, oneCore)
	if err != nil {
		return err
	}
	defer ours.stop()
	theirs, err := b.startTextbook(ctx, oneCore)
	if err != nil {
		return err
	}
	defer theirs.stop()
	for _, size := range []struct {
		shape
		count  int
		target float64
	}{{typical, 300, 8}, {large, 40, 20}, {huge, 5, 25}} {
		pod := size.pod()
		injected, _, err := ours.inject(ctx, pod)
		if err != nil {
			return err
		}
		first := work{ours, pod, 6 * size.count}
		c, err := compare(ctx, first, work{theirs, pod, size.count})
		if err != nil {
			return err
		}
		b.report(c.ratio >= size.target, "%d KB review: %.0f µs, the textbook %.0f µs: %.1f times less (target %.0f)", len(reviewOf(pod))/1000, c.first, c.second, c.ratio, size.target)
		if c, err = compare(ctx, first, work{ours, injected, first.count}); err != nil {
			return err
		}
		b.report(c.ratio <= 1, "  its second call: %.2f of the first (target 1)", c.ratio)
	}
	return nil
}

// many returns the job and more templates, each made of its number.
func many(count int, format string) map[string]string {
	templates := map[string]string{"job": job}
	for i := range count {
		templates[fmt.Sprint("t", i)] = fmt.Sprintf(format, i)
	}
	return templates
}

func (b *bench) scaling(ctx context.Context) error {
	const (
		applied   = `template: "{spec: {containers: [{name: c%[1]d, image: i, args: [{{ .Pod.metadata.labels.app }}]}]}, appContainers: [{env: [{name: V%[1]d, value: v}]}]}"`
		unmatched = "match: {selector: {matchLabels: {team: team-%[1]d}}}\n" + applied
	)
	for i, c := range []struct {
		what      string
		templates [2]map[string]string
		shapes    [2]shape
		counts    [2]int
		target    float64
	}{
		{"100 and 1,000 containers", [2]map[string]string{many(0, ""), many(0, "")}, [2]shape{{100, 4}, {1000, 4}}, [2]int{100, 10}, 12},
		{"500 and 5,000 variables", [2]map[string]string{many(0, ""), many(0, "")}, [2]shape{{2, 500}, {2, 5000}}, [2]int{200, 20}, 12},
		{"20 and 200 applied templates", [2]map[string]string{many(19, applied), many(199, applied)}, [2]shape{typical, typical}, [2]int{400, 40}, 12},
		{"0 and 500 templates that do not match", [2]map[string]string{many(0, ""), many(500, unmatched)}, [2]shape{typical, typical}, [2]int{2000, 2000}, 1.5},
	} {
		var works [2]work
		for j := range works {
			s, err := b.startInjector(ctx, fmt.Sprint("scaling", i, j), c.templates[j], oneCore)
			if err != nil {
				return err
			}
			defer s.stop()
			works[j] = work{s, c.shapes[j].pod(), c.counts[j]}
		}
		got, err := compare(ctx, works[0], works[1])
		if err != nil {
			return err
		}
		b.report(got.ratio <= c.target, "%s: %.0f and %.0f µs: %.2f times (target %g)", c.what, got.first, got.second, got.ratio, c.target)
	}
	return nil
}
