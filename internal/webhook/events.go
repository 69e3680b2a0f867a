package webhook

import (
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/tools/record"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/inject"
)

const (
	eventsPerSecond = 5
	eventBurst      = 100
	// An Event is not repeated within this time, while it is among the recent ones.
	repeatAfter  = time.Minute
	recentEvents = 1024
)

// events shows warnings that the API server would give only to a controller.
type events struct {
	recorder record.EventRecorder
	recent   *cache.LRUExpireCache
	limit    *rate.Limiter
	dropped  prometheus.Counter
}

type event struct {
	on      corev1.ObjectReference
	message string
}

func newEvents(recorder record.EventRecorder, dropped prometheus.Counter) *events {
	return &events{recorder, cache.NewLRUExpireCache(recentEvents), rate.NewLimiter(eventsPerSecond, eventBurst), dropped}
}

// post puts the warnings on the object's owner. Whoever creates an object with
// no owner sees its warnings, so it gets an Event only for a failed template.
func (e *events) post(r *review, a *answer) {
	if e.recorder == nil || r.dryRun || len(a.warnings) == 0 || len(a.denials) > 0 {
		return
	}
	metadata := r.Object.Get("metadata")
	owners := metadata.Get("ownerReferences").Items()
	at := slices.IndexFunc(owners, func(owner *jsontree.Node) bool { return owner.Get("controller").Bool() })
	var on corev1.ObjectReference
	if at >= 0 {
		on = reference(r, owners[at], owners[at].Get("name").Str(), owners[at].Get("uid").Str())
	} else {
		on = reference(r, r.Object, r.name(), metadata.Get("uid").Str())
	}
	for _, warning := range a.warnings {
		if at >= 0 || a.failed(warning.Template) {
			e.send(event{on, summary(warning)})
		}
	}
}

func (a *answer) failed(template string) bool {
	return slices.ContainsFunc(a.decisions, func(d inject.Decision) bool {
		return d.Template == template && d.Outcome == inject.OutcomeFailed
	})
}

func reference(r *review, typed *jsontree.Node, name, uid string) corev1.ObjectReference {
	return corev1.ObjectReference{
		APIVersion: clip(typed.Get("apiVersion").Str()),
		Kind:       clip(typed.Get("kind").Str()),
		Namespace:  clip(r.Namespace.Name),
		Name:       clip(name),
		UID:        types.UID(clip(uid)),
	}
}

func (e *events) send(event event) {
	if _, repeated := e.recent.Get(event); repeated {
		return
	}
	if !e.limit.Allow() {
		e.dropped.Inc()
		return
	}
	e.recent.Add(event, true, repeatAfter)
	e.recorder.Event(&event.on, corev1.EventTypeWarning, "InjectionWarning", event.message)
}
