package fleet

// One workload's way through a rollout: judge it afresh, since the plan may be
// hours old; try its next pod; restart it; wait; and judge its new pods.

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
)

const pollInterval = time.Second

// A snapshot is a workload as it is now.
type snapshot struct {
	drift.Workload
	pods   []*jsontree.Node
	report *Report
}

func (r *rolloutRun) look(ctx context.Context, id ID) (snapshot, error) {
	w, err := r.client.Workload(ctx, id)
	if err != nil {
		return snapshot{}, err
	}
	if obstacle := w.Obstacle(); obstacle != "" {
		return snapshot{}, leftAlone{errors.New(obstacle)}
	}
	pods, err := r.client.Pods(ctx, w)
	if err != nil {
		return snapshot{}, err
	}
	report, err := drift.Assess(ctx, r.chain, w, pods)
	return snapshot{Workload: w, pods: pods, report: report}, err
}

func (r *rolloutRun) replace(ctx context.Context, id ID) error {
	now, err := r.look(ctx, id)
	if apierrors.IsNotFound(err) {
		r.step(id, "it has been deleted")
		return nil
	}
	if err != nil {
		return err
	}
	if !now.report.State.IsFinding() && !now.report.Unfinished {
		r.step(id, "it is up to date by now")
		return nil
	}
	if err := r.check(ctx, now); err != nil {
		return err
	}
	if err := r.begin(ctx, now); err != nil {
		return err
	}
	if err := r.await(ctx, id); err != nil {
		return r.withRemedy(ctx, id, err)
	}
	return r.verify(ctx, id)
}

// check returns why the workload must not be restarted, or be waited for.
func (r *rolloutRun) check(ctx context.Context, now snapshot) error {
	if now.report.Obstacle != "" && !now.report.IsRestarting() {
		return leftAlone{fmt.Errorf("%s: %s", untouched(now), now.report.Obstacle)}
	}
	trial, err := r.client.Try(ctx, r.chain, now.Workload)
	if err != nil {
		return err
	}
	switch trial.Result {
	case drift.TrialPassed:
	case drift.TrialNotAllowed:
		r.step(now.ID, "warning: "+trial.Message)
	case drift.TrialQuotaFull, drift.TrialRefused:
		if !trial.FitsAfter(now.Workload, now.pods) {
			return leftAlone{fmt.Errorf("%s: %s", untouched(now), trial.Message)}
		}
	case drift.TrialBlocked, drift.TrialLagging:
		return fmt.Errorf("%s: %s; injector doctor looks for the cause", untouched(now), trial.Message)
	}
	if now.report.Unstick != "" && now.report.Unfinished && now.report.RestartIsStale {
		return fmt.Errorf("%s: %s", untouched(now), remedy(now.report))
	}
	return r.warnOfAbsent(ctx, now)
}

func untouched(now snapshot) string {
	if now.report.Unfinished {
		return "its last restart has not finished"
	}
	return "not restarted"
}

// warnOfAbsent only warns, since a CSI driver may make a Secret once a pod mounts its volume.
func (r *rolloutRun) warnOfAbsent(ctx context.Context, now snapshot) error {
	next, err := drift.NextOf(ctx, r.chain, now.Workload)
	if err != nil {
		return err
	}
	for _, need := range drift.AddedReferences(next.Own, next.Pod) {
		problem, err := r.client.Absence(ctx, now.Namespace, need)
		if err != nil {
			return err
		}
		if problem != "" {
			r.step(now.ID, "warning: "+problem)
		}
	}
	return nil
}

func (r *rolloutRun) begin(ctx context.Context, now snapshot) error {
	if now.report.IsRestarting() {
		r.step(now.ID, "already restarting")
		return nil
	}
	if err := r.client.Restart(ctx, now.ID, drift.RestartStamp(time.Now(), now.RestartedAt()), ""); err != nil {
		return err
	}
	r.step(now.ID, "restarted")
	return nil
}

// await returns once all of a workload's pods are new and available.
func (r *rolloutRun) await(ctx context.Context, id ID) error {
	deadline := time.After(r.Timeout)
	last := "no status yet"
	for {
		step, done, err := r.poll(ctx, id)
		if done || err != nil {
			return err
		}
		if step != "" && step != last && ctx.Err() == nil {
			last = step
			r.step(id, step)
		}
		select {
		case <-ctx.Done():
			return errors.New("interrupted; its restart goes on in the cluster")
		case <-deadline:
			return fmt.Errorf("not ready within %s: %s", r.Timeout, last)
		case <-time.After(pollInterval):
		}
	}
}

func (r *rolloutRun) poll(ctx context.Context, id ID) (step string, done bool, err error) {
	w, err := r.client.Workload(ctx, id)
	if _, lacking := cluster.Lacks(err); lacking || apierrors.IsNotFound(err) {
		return "", false, err
	}
	if err != nil {
		return err.Error(), false, nil // An API server that restarts is no reason to give up.
	}
	progress := w.Progress()
	if w.Kind == drift.KindRollout.Name {
		pods, err := r.client.Pods(ctx, w)
		if err != nil {
			return err.Error(), false, nil
		}
		progress = w.ProgressOf(pods)
	}
	switch {
	case !progress.Observed || progress.Done():
		return "", progress.Done(), nil
	case w.Obstacle() != "":
		return "", false, fmt.Errorf("%s: %s", w.Obstacle(), progress)
	case progress.Overdue:
		return "", false, fmt.Errorf("it passed its progress deadline: %s", progress)
	}
	return progress.String(), false, nil
}

// withRemedy adds to a failure the command that frees a stuck StatefulSet or Rollout.
func (r *rolloutRun) withRemedy(ctx context.Context, id ID, failure error) error {
	now, err := r.look(ctx, id)
	if err != nil || now.report.Unstick == "" {
		return failure
	}
	return fmt.Errorf("%w; %s", failure, remedy(now.report))
}

func remedy(report *Report) string {
	return "a " + report.Kind + " waits for a pod that is not ready, even for an outdated one; free it with: " + report.Unstick
}

// verify finds new pods that are no better than the old, as when the webhook went down and failed open after the trial.
func (r *rolloutRun) verify(ctx context.Context, id ID) error {
	now, err := r.look(ctx, id)
	if err != nil {
		return err
	}
	if now.report.RestartIsStale || now.report.State == Failing {
		return fmt.Errorf("it is still %s after the restart (%s); the templates changed meanwhile, or injector doctor finds a fault", now.report.State, now.report.Reason)
	}
	return nil
}
