package cluster

import (
	"context"
	"errors"

	"github.com/injector/injector/internal/drift"
)

// Try sends a workload's next pod to the API server as a dry run, and holds the answer against what chain would give it.
func (c Client) Try(ctx context.Context, chain drift.Chain, w drift.Workload) (drift.Trial, error) {
	answer, err := c.DryRun(ctx, w.Namespace, drift.TrialPod(chain, w))
	if err == nil {
		return drift.AdmittedTrial(ctx, chain, w, answer.Pod)
	}
	if permission, lacking := Lacks(err); lacking {
		return drift.Trial{Result: drift.TrialNotAllowed, Message: CouldNotCheck("its next pod", permission)}, nil
	}
	refusal, refused := errors.AsType[Refusal](err)
	if !refused {
		return drift.Trial{}, err
	}
	trial := drift.RefusedTrial(refusal.Error())
	if refusal.Unreachable() {
		trial.Result = drift.TrialBlocked
	}
	return trial, nil
}
