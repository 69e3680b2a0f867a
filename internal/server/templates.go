// The server keeps its templates up to date, from labelled ConfigMaps or from a path.
//
// Suppose that an edit breaks logs.yaml. A replica that has loaded it before goes
// on with that version. A new replica has none to fall back on: if logs is
// optional it fails for the pods that it is for, and otherwise the replica stays unready.

package server

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/injector/injector/pkg/templates"
)

// loadObservers are told of every load.
type loadObservers struct {
	Log     *slog.Logger
	Metrics prometheus.Registerer
	// Loaded, if set, is called with each set as it goes into use.
	Loaded func(*templates.Set)
	// Read, if set, is called after each load, also of a set that does not go into use.
	Read func(files []templates.File, set *templates.Set, faults templates.Errors)
}

// loadedTemplates is the set in use. One goroutine updates it and any number read it.
type loadedTemplates struct {
	loadObservers
	set     atomic.Pointer[templates.Set]
	problem atomic.Pointer[error] // why there is no set

	files []templates.File // of the last update
	fresh bool             // whether files is what the source last gave

	loaded, faults prometheus.Gauge
	good, bad      prometheus.Counter
}

func newLoadedTemplates(observers loadObservers) *loadedTemplates {
	metrics := promauto.With(observers.Metrics)
	reloads := metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "injector_template_reloads_total", Help: "Loads of changed templates.",
	}, []string{"result"})
	c := &loadedTemplates{
		loadObservers: observers,
		loaded:        metrics.NewGauge(prometheus.GaugeOpts{Name: "injector_templates_loaded", Help: "Templates in use."}),
		faults:        metrics.NewGauge(prometheus.GaugeOpts{Name: "injector_template_errors", Help: "Errors in the templates as they are now written."}),
		good:          reloads.WithLabelValues("ok"),
		bad:           reloads.WithLabelValues("error"),
	}
	c.problem.Store(new(errors.New("not loaded yet")))
	return c
}

// Templates returns the set in use, or nil until every template that is not optional has loaded once.
func (c *loadedTemplates) Templates() *templates.Set {
	return c.set.Load()
}

// Ready returns nil if there is a set in use, and otherwise why not.
func (c *loadedTemplates) Ready() error {
	if c.Templates() != nil {
		return nil
	}
	return *c.problem.Load()
}

// update loads files if they have changed, and returns their errors.
func (c *loadedTemplates) update(files []templates.File) templates.Errors {
	if c.fresh && slices.EqualFunc(files, c.files, sameFile) {
		return nil
	}
	c.files, c.fresh = files, true
	last := c.Templates()
	set, faults := loadSafely(last.Reload, files)
	set = cmp.Or(set, last)
	for _, fault := range faults {
		c.Log.Error("a template does not load", "template", fault.Template, "error", describeFaults(fault))
	}
	c.record(len(faults))
	if c.Read != nil {
		c.Read(files, set, faults)
	}
	if last == nil && !set.Confines(faults) {
		// With no last good version, serving would admit pods without it.
		c.problem.Store(new(errors.New(describeFaults(faults...))))
		return faults
	}
	c.set.Store(set)
	loaded := slices.DeleteFunc(set.All(), func(t *templates.Template) bool { return t.LoadError() != nil })
	c.loaded.Set(float64(len(loaded)))
	c.Log.Info("loaded templates", "templates", len(loaded), "errors", len(faults))
	if c.Loaded != nil {
		c.Loaded(set)
	}
	return faults
}

func (c *loadedTemplates) record(faults int) {
	c.faults.Set(float64(faults))
	if faults > 0 {
		c.bad.Inc()
	} else {
		c.good.Inc()
	}
}

// A loader compiles files, as templates.Load does.
type loader func(files []templates.File) (*templates.Set, error)

// loadSafely makes a fault of a panic, and then has no set.
func loadSafely(load loader, files []templates.File) (set *templates.Set, faults templates.Errors) {
	defer func() {
		if cause := recover(); cause != nil {
			set, faults = nil, templates.Errors{{Cause: fmt.Sprintf("internal error while loading (%T)", cause)}}
		}
	}()
	set, err := load(files)
	if err != nil && !errors.As(err, &faults) {
		faults = templates.Errors{{Cause: err.Error()}}
	}
	return set, faults
}

func sameFile(a, b templates.File) bool {
	return a.Name == b.Name && a.Path == b.Path && slices.Equal(a.Lines, b.Lines) && bytes.Equal(a.Text, b.Text)
}

// describeFaults leaves out the errors' details, which may quote values.
func describeFaults(faults ...*templates.Error) string {
	lines := make([]string, len(faults))
	for i, fault := range faults {
		bare := *fault
		bare.Detail = ""
		lines[i] = bare.Error()
	}
	return strings.Join(lines, "; ")
}
