package webhook

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

// The outcomes of a request.
const (
	outcomePatched = "patched"
	outcomeAllowed = "allowed"
	outcomeSkipped = "skipped"
	outcomeDenied  = "denied"
	outcomeError   = "error"
)

// No label's value comes from a review: each is a constant or the name of a
// template in use.
type metrics struct {
	requests, decisions, warnings *prometheus.CounterVec
	duration                      *prometheus.HistogramVec
	dropped                       prometheus.Counter
	templates                     atomic.Pointer[templates.Set]
}

func newMetrics(registerer prometheus.Registerer) *metrics {
	factory := promauto.With(registerer)
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	return &metrics{
		requests:  counters("injector_requests_total", "Admission requests.", "route", "outcome", "reason"),
		decisions: counters("injector_template_decisions_total", "Decisions on templates that match an object.", "template", "outcome", "reason"),
		warnings:  counters("injector_warnings_total", "Warnings in answers.", "template", "reason"),
		duration: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "injector_request_duration_seconds", Help: "Time from a request's headers to its answer.",
			Buckets: []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10},
		}, []string{"route"}),
		dropped: factory.NewCounter(prometheus.CounterOpts{Name: "injector_events_dropped_total", Help: "Events that the rate limit held back."}),
	}
}

// exportInflight reports the fuller of the two budgets, in the unit of the flag that sizes both.
func exportInflight(registerer prometheus.Registerer, bodies, work *budget) {
	options := prometheus.GaugeOpts{Name: "injector_inflight_bytes", Help: "The part of --max-inflight-bytes in use."}
	promauto.With(registerer).NewGaugeFunc(options, func() float64 {
		return float64(max(bodies.held(), work.held()/workPerInflightByte))
	})
}

// startRoute makes a route appear before its first request, with its usual
// denials: a burst that begins a series would not show as an increase.
func (m *metrics) startRoute(route string, denials []inject.Reason) {
	m.requests.WithLabelValues(route, outcomeAllowed, "")
	for _, reason := range denials {
		m.requests.WithLabelValues(route, outcomeDenied, string(reason))
	}
}

// follow drops the series of templates that are no longer in use.
func (m *metrics) follow(set *templates.Set) {
	last := m.templates.Load()
	if last == set || !m.templates.CompareAndSwap(last, set) || last == nil {
		return
	}
	for _, template := range last.All() {
		if set.Get(template.Name) == nil {
			m.decisions.DeletePartialMatch(prometheus.Labels{"template": template.Name})
			m.warnings.DeletePartialMatch(prometheus.Labels{"template": template.Name})
		}
	}
}

func (m *metrics) count(route, outcome, reason string, a *answer) {
	m.requests.WithLabelValues(route, outcome, reason).Inc()
	for _, decision := range a.decisions {
		m.decisions.WithLabelValues(m.known(decision.Template), string(decision.Outcome), string(decision.Reason)).Inc()
	}
	for _, warning := range a.warnings {
		m.warnings.WithLabelValues(m.known(warning.Template), string(warning.Reason)).Inc()
	}
}

// known returns "" for a name that only the pod's author has made up.
func (m *metrics) known(name string) string {
	if template := m.templates.Load().Get(name); template != nil {
		return template.Name
	}
	return ""
}
