// Package webhook answers the API server's admission reviews, and turns the
// decisions of the pure packages into responses, metrics, logs and Events.
package webhook

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/policy"
	"github.com/injector/injector/pkg/templates"
)

// Source is where the templates come from.
type Source interface {
	// Templates returns the set in use, or nil if there is none yet.
	Templates() *templates.Set
	// Check returns why a template ConfigMap must be refused. old may be nil.
	Check(ctx context.Context, proposed, old *corev1.ConfigMap) error
}

// Revisions chooses among several versions of a Source's templates.
type Revisions interface {
	// For returns the set for a request, whose Namespace has been looked up.
	// If alsoValid is not nil, /validate admits a pod that satisfies either set.
	For(ctx context.Context, injector inject.Injector, req inject.Request) (given, alsoValid *templates.Set)
}

// Lookup finds the labels and annotations of what a review only names.
// An object that does not exist is no error: it has only its name.
type Lookup interface {
	Namespace(ctx context.Context, name string) (templates.Namespace, error)
	ServiceAccount(ctx context.Context, namespace, name string) (templates.ServiceAccount, error)
}

// Handler serves /mutate and /validate.
type Handler struct {
	options    Options
	shape      jsontree.Shape
	workspaces sync.Pool
	// bodies and work bound the memory of reviews, and the checks that of loading templates.
	bodies, work       *budget
	checks, teamChecks *semaphore.Weighted
	turns              turns
	metrics            *metrics
	events             *events
	draining           atomic.Bool
}

// New returns a Handler and registers its metrics.
func New(options Options) *Handler {
	metrics := newMetrics(options.Metrics)
	h := &Handler{
		options:    options,
		shape:      reviewShape(),
		bodies:     newBudget(options.MaxInflightBytes),
		work:       newBudget(options.MaxInflightBytes * workPerInflightByte),
		checks:     semaphore.NewWeighted(1),
		teamChecks: semaphore.NewWeighted(1),
		turns:      turns{byNamespace: map[string]*queue{}},
		metrics:    metrics,
		events:     newEvents(options.Events, metrics.dropped),
	}
	exportInflight(options.Metrics, h.bodies, h.work)
	return h
}

// Register adds the routes to mux.
func (h *Handler) Register(mux *http.ServeMux) {
	mux.Handle("POST /mutate", h.route("mutate", h.mutate, inject.ReasonUnknownTemplate, inject.ReasonParameter, inject.ReasonRender, inject.ReasonInvalid))
	mux.Handle("POST /validate", h.route("validate", h.validate, inject.ReasonRequired, policy.ReasonImage))
}

// Drain makes every later answer close its connection, so that the API server
// moves on to other replicas.
func (h *Handler) Drain() { h.draining.Store(true) }

// A decider judges a review.
type decider func(ctx context.Context, review *review) (answer, *refusal)

// A refusal is an HTTP error in place of an answer, which leaves the outcome to
// the webhook's failurePolicy.
type refusal struct {
	status          int
	reason, message string
}

func (h *Handler) route(name string, decide decider, usualDenials ...inject.Reason) http.HandlerFunc {
	duration := h.metrics.duration.WithLabelValues(name)
	h.metrics.startRoute(name, usualDenials)
	return func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		if h.draining.Load() {
			w.Header().Set("Connection", "close")
		}
		// The request's own context ends at shutdown, when its answer still counts.
		ctx, cancel := context.WithDeadline(context.Background(), start.Add(timeAllowed(r.URL.RawQuery)))
		defer cancel()
		if refused := h.serve(ctx, w, r, name, decide); refused != nil {
			h.metrics.requests.WithLabelValues(name, outcomeError, refused.reason).Inc()
			h.options.Log.Warn("gave no verdict", "route", name, "status", refused.status, "reason", refused.reason, "error", refused.message)
			refuse(w, r, refused)
		}
		duration.Observe(time.Since(start).Seconds())
	}
}

// serve writes the answer, or returns why there is none.
func (h *Handler) serve(ctx context.Context, w http.ResponseWriter, r *http.Request, route string, decide decider) (refused *refusal) {
	defer func() {
		if cause := recover(); cause != nil {
			h.options.Log.Error("panic", "route", route, "cause", describePanic(cause), "stack", string(debug.Stack()))
			refused = &refusal{http.StatusInternalServerError, "panic", "internal error; see the injector's log"}
		}
	}()
	deadline, _ := ctx.Deadline()
	// Only a ResponseWriter without a connection has no deadlines.
	_ = http.NewResponseController(w).SetReadDeadline(deadline)
	body, refused := admitBody(ctx, h.bodies, r.ContentLength)
	if refused != nil {
		return refused
	}
	space := h.workspaceFor(body)
	defer h.recycle(space)
	if refused := readBody(&space.buffer, r); refused != nil {
		return refused
	}
	review, found, refused := h.decideWithin(ctx, space, route, decide)
	if refused != nil {
		return refused
	}
	h.report(ctx, route, review, &found)
	respond(w, &space.buffer, review.uid, &found, deadline)
	return nil
}

// decideWithin decides the review in a workspace's buffer, within the budget for work.
// It starts again if the review has had to wait for its turn, and twice at most if it outgrows its claim.
func (h *Handler) decideWithin(ctx context.Context, space *workspace, route string, decide decider) (*review, answer, *refusal) {
	parsing, refused := estimate(space.buffer.Bytes())
	if refused != nil {
		return nil, answer{}, refused
	}
	space.work.parsing = parsing
	for h.awaitWork(ctx, space) {
		review, err := readReview(&space.nodes, space.buffer.Bytes(), h.shape)
		if err != nil {
			return nil, answer{}, &refusal{http.StatusBadRequest, "not-a-review", err.Error()}
		}
		if space.turn == nil && h.runsTeamTemplates(route, review) {
			waited, refused := h.awaitTurn(ctx, space, review.Namespace.Name)
			if refused != nil {
				return nil, answer{}, refused
			}
			if waited {
				continue
			}
		}
		review.Reserve = space.reserve
		found, refused := decide(ctx, review)
		if space.work.short {
			continue
		}
		// No template is to blame for a deadline that was spent in a queue.
		if space.hasWaited() && ctx.Err() != nil {
			break
		}
		return review, found, refused
	}
	return nil, answer{}, overloaded()
}

// describePanic gives no text that could hold a value from the review.
func describePanic(cause any) string {
	if err, ok := cause.(runtime.Error); ok {
		return err.Error()
	}
	return fmt.Sprintf("%T", cause)
}
