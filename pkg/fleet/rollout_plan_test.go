package fleet

import (
	"fmt"
	"testing"
)

func TestPlan(t *testing.T) {
	named := func(name string, r Report) *Report {
		r.Name = name
		return &r
	}
	all := []*Report{
		named("current", Report{State: Current}),
		named("logs", Report{State: Outdated, StaleTemplates: []string{"logs"}}),
		named("tz", Report{State: Missing, StaleTemplates: []string{"tz"}}),
		named("paused", Report{State: Outdated, StaleTemplates: []string{"logs"}, Obstacle: "paused"}),
		named("denied", Report{State: Failing, Obstacle: "denied"}),
		named("emptied", Report{State: Failing, Obstacle: "refused", Unfinished: true}),
		named("starting", Report{State: Current, Unfinished: true}),
	}
	for _, c := range []struct {
		templates []string
		limit     int
		want      string
	}{
		{nil, 0, "[emptied starting logs tz] [] [paused denied]"},
		{[]string{"tz"}, 0, "[emptied starting tz] [] [denied]"},
		{nil, 3, "[emptied starting logs] [tz] [paused denied]"},
		{nil, 1, "[emptied starting] [logs tz] [paused denied]"},
	} {
		p := NewPlan(all, c.templates, c.limit)
		if got := fmt.Sprint(names(p.Restart), names(p.Later), names(p.CannotFix)); got != c.want {
			t.Errorf("%v, limit %d: got %s, want %s", c.templates, c.limit, got, c.want)
		}
	}
}

func names(reports []*Report) []string {
	var all []string
	for _, r := range reports {
		all = append(all, r.Name)
	}
	return all
}
