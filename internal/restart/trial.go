package restart

// A StatefulSet or a Recreate Deployment deletes a pod before it asks for the
// next, and only then learns that the next is refused. So the next pod is tried
// beforehand, as a dry run that passes all of admission.

import (
	"context"
	"errors"

	"github.com/injector/injector/internal/admission"
	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/workload"
)

// Result is how a trial came out.
type Result string

// The results.
const (
	Passed Result = "passed"
	// Refused is by a template, Pod Security, another webhook or anything else that will say the same next time.
	Refused Result = "refused"
	// QuotaFull means that only a quota refuses the pod. See Trial.FitsAfter.
	QuotaFull Result = "quota-full"
	// Unreachable means that a webhook which fails closed gave no answer.
	Unreachable Result = "unreachable"
	// Stale means that the pod was admitted without what it should get, as while the injector is down and fails open.
	Stale Result = "stale"
	// NotAllowed means that the caller may not create pods, and so nothing is known.
	NotAllowed Result = "not-allowed"
)

// Trial is what the API server makes of a workload's next pod.
type Trial struct {
	Result  Result
	Message string
	// Pod is the admitted pod, if it was admitted.
	Pod *jsontree.Node
}

// Try sends a workload's next pod to the API server as a dry run, and holds the answer against what chain would give it.
func Try(ctx context.Context, client cluster.Client, chain admission.Chain, w workload.Workload) (Trial, error) {
	answer, err := client.DryRun(ctx, w.Namespace, trialPod(chain, w))
	if err != nil {
		return failedTrial(err)
	}
	admitted := answer.Pod
	judge, err := drift.Begin(ctx, chain, w)
	if err != nil {
		return Trial{}, err
	}
	verdict, err := judge.Add(ctx, admitted)
	if err != nil {
		return Trial{}, err
	}
	if verdict.State.IsFinding() {
		return Trial{Result: Stale, Message: "its next pod would be " + string(verdict.State) + " (" + verdict.Reason + ")", Pod: admitted}, nil
	}
	if disowned := w.Disowns(admitted); disowned != "" {
		return Trial{Result: Refused, Message: disowned, Pod: admitted}, nil
	}
	return Trial{Result: Passed, Pod: admitted}, nil
}

// trialPod keeps the owner, from which the webhook tells the workload.
func trialPod(chain admission.Chain, w workload.Workload) *jsontree.Node {
	pod := w.NextPod(chain.Policy.Injector).Object
	// Under the name of a pod that exists, the answer would be only that.
	if w.Kind == workload.StatefulSet.Name {
		const unusedOrdinal = "-999999"
		pod.Get("metadata").Set("name", jsontree.String(w.Name+unusedOrdinal))
	}
	return pod
}

func failedTrial(err error) (Trial, error) {
	if permission, lacking := cluster.Lacks(err); lacking {
		return Trial{Result: NotAllowed, Message: cluster.CouldNotCheck("its next pod", permission)}, nil
	}
	refusal, refused := errors.AsType[cluster.Refusal](err)
	switch {
	case !refused:
		return Trial{}, err
	case refusal.Unreachable():
		return Trial{Result: Unreachable, Message: "its next pod would be refused: " + refusal.Error()}, nil
	case quotaMessage.MatchString(refusal.Error()):
		return Trial{Result: QuotaFull, Message: "its next pod would be refused: " + refusal.Error()}, nil
	}
	return Trial{Result: Refused, Message: "its next pod would be refused: " + refusal.Error()}, nil
}
