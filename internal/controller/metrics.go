package controller

import (
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/staging"
)

// metrics has gauges only while this process leads and its rounds work. So a
// standby does not double them, and their absence means that nobody is at work.
type metrics struct {
	workloadsDesc, byTemplateDesc, phaseDesc, percentDesc *prometheus.Desc
	restarts                                              *prometheus.CounterVec

	mu        sync.Mutex
	working   bool
	record    *staging.Record
	workloads *totals
}

func newMetrics() *metrics {
	return &metrics{
		workloadsDesc:  prometheus.NewDesc("injector_workloads", "Workloads, by the state that injector status gives them.", []string{"state"}, nil),
		byTemplateDesc: prometheus.NewDesc("injector_template_workloads", "Workloads that have a template or should have it, by their state in it.", []string{"template", "state"}, nil),
		phaseDesc:      prometheus.NewDesc("injector_rollout_phase", "1 for the phase that a template with rollout is in.", []string{"template", "phase"}, nil),
		percentDesc:    prometheus.NewDesc("injector_rollout_percent", "The share of a template's current step; 100 when it is stable.", []string{"template"}, nil),
		restarts: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "injector_restarts_total", Help: "Restarts of workloads that have ended.",
		}, []string{"template", "result"}),
	}
}

func (m *metrics) setWorking(working bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.working = working
}

func (m *metrics) setWorkloads(counted *totals) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.workloads = counted
}

func (m *metrics) setRecord(record *staging.Record) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.record = record
	// A counter that starts at 0 shows its first restart as an increase.
	for name, entry := range record.Templates {
		for _, outcome := range staging.RestartOutcomes() {
			if entry.Plan != nil {
				m.restarts.WithLabelValues(name, string(outcome))
			}
		}
	}
}

func (m *metrics) countRestarts(templates []string, outcomes []staging.RestartOutcome) {
	for _, outcome := range outcomes {
		for _, template := range templates {
			m.restarts.WithLabelValues(template, string(outcome)).Inc()
		}
	}
}

// Describe implements prometheus.Collector.
func (m *metrics) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- m.workloadsDesc
	descriptions <- m.byTemplateDesc
	descriptions <- m.phaseDesc
	descriptions <- m.percentDesc
}

// Collect implements prometheus.Collector.
func (m *metrics) Collect(samples chan<- prometheus.Metric) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.working {
		return
	}
	gauge := func(description *prometheus.Desc, value int, labels ...string) {
		samples <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, float64(value), labels...)
	}
	if m.workloads != nil {
		for _, state := range drift.States() {
			gauge(m.workloadsDesc, m.workloads.all[state], string(state))
		}
		for name, counts := range bounded(m.workloads.byTemplate, m.record) {
			for _, state := range drift.States() {
				gauge(m.byTemplateDesc, counts[state], name, string(state))
			}
		}
	}
	for name, entry := range m.record.Templates {
		progress := m.record.Progress(name)
		if entry.Plan == nil && !progress.Busy {
			continue
		}
		gauge(m.percentDesc, progress.Percent, name)
		current := map[staging.Phase]int{progress.Phase: 1}
		for _, phase := range staging.Phases() {
			gauge(m.phaseDesc, current[phase], name, string(phase))
		}
	}
}

const (
	maxTemplateLabels = 100
	otherTemplates    = "(other)"
)

// bounded gives a label to the first of the record's templates, and one to all others. A pod's author can write any name into its status.
func bounded(byTemplate map[string]map[drift.State]int, record *staging.Record) map[string]map[drift.State]int {
	names := record.Names()
	labelled := map[string]map[drift.State]int{}
	for name, counts := range byTemplate {
		if at, isKnown := slices.BinarySearch(names, name); !isKnown || at >= maxTemplateLabels {
			name = otherTemplates
		}
		if labelled[name] == nil {
			labelled[name] = map[drift.State]int{}
		}
		for state, count := range counts {
			labelled[name][state] += count
		}
	}
	return labelled
}
