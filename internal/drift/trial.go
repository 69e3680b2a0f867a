package drift

// A StatefulSet or a Recreate Deployment deletes a pod before it asks for the
// next, and only then learns that the next is refused. So the next pod is tried
// beforehand, as a dry run that passes all of admission.

import (
	"context"

	"github.com/injector/injector/internal/jsontree"
)

// TrialResult is how a dry run of a workload's next pod came out.
type TrialResult string

// The results.
const (
	TrialPassed TrialResult = "passed"
	// TrialRefused is by a template, Pod Security, another webhook or anything else that will say the same next time.
	TrialRefused TrialResult = "refused"
	// TrialQuotaFull means that only a quota refuses the pod. See Trial.FitsAfter.
	TrialQuotaFull TrialResult = "quota-full"
	// TrialBlocked means that a webhook which fails closed gave no answer.
	TrialBlocked TrialResult = "unreachable"
	// TrialLagging means that the pod was admitted without what it should get, as while the injector is down and fails open.
	TrialLagging TrialResult = "stale"
	// TrialNotAllowed means that the caller may not create pods, and so nothing is known.
	TrialNotAllowed TrialResult = "not-allowed"
)

// Trial is what the API server makes of a workload's next pod.
type Trial struct {
	Result  TrialResult
	Message string
	// Pod is the admitted pod, if it was admitted.
	Pod *jsontree.Node
}

// RefusedTrial is the trial of a pod that admission has refused with a message.
func RefusedTrial(message string) Trial {
	result := TrialRefused
	if quotaMessage.MatchString(message) {
		result = TrialQuotaFull
	}
	return Trial{Result: result, Message: "its next pod would be refused: " + message}
}

// AdmittedTrial holds the pod that a dry run has returned against what the chain would give it.
func AdmittedTrial(ctx context.Context, chain Chain, w Workload, admitted *jsontree.Node) (Trial, error) {
	judge, err := NewJudge(ctx, chain, w)
	if err != nil {
		return Trial{}, err
	}
	report, err := judge.Add(ctx, admitted)
	if err != nil {
		return Trial{}, err
	}
	if len(report.Dropped) > 0 {
		return Trial{Result: TrialRefused, Message: "its next pod would lack a part of its injection: " + report.Reason, Pod: admitted}, nil
	}
	if report.State.IsFinding() {
		return Trial{Result: TrialLagging, Message: "its next pod would be " + string(report.State) + " (" + report.Reason + ")", Pod: admitted}, nil
	}
	if disowned := w.Disowns(admitted); disowned != "" {
		return Trial{Result: TrialRefused, Message: disowned, Pod: admitted}, nil
	}
	return Trial{Result: TrialPassed, Pod: admitted}, nil
}

// TrialPod returns the pod to send as a dry run. It keeps the owner, from which the webhook tells the workload.
func TrialPod(chain Chain, w Workload) *jsontree.Node {
	pod := w.NextPod(chain.Policy.Injector).Object
	// Under the name of a pod that exists, the answer would be only that.
	if w.Kind == KindStatefulSet.Name {
		const unusedOrdinal = "-999999"
		pod.Get("metadata").Set("name", jsontree.String(w.Name+unusedOrdinal))
	}
	return pod
}
