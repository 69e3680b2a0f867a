package drift

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/inject"
)

// Next is what becomes of a workload's next pod.
type Next struct {
	Admission
	// Own is the pod before injection.
	Own *jsontree.Node
	// Failure says why the workload could not run that pod, or is "".
	Failure string
}

// NextOf admits a workload's next pod.
func NextOf(ctx context.Context, chain Chain, w Workload) (Next, error) {
	req := w.NextPod(chain.Policy.Injector)
	next := Next{Own: req.Object.Copy()}
	var err error
	next.Admission, err = chain.Admit(ctx, req)
	if next.Denial != nil {
		next.Failure = next.Denial.String()
	} else {
		next.Failure = w.Disowns(next.Pod)
	}
	return next, err
}

// Differs reports whether only one of two next pods could run, or whether they differ in more than the status annotation.
func (n Next) Differs(other Next, statusKey string) bool {
	if (n.Failure == "") != (other.Failure == "") {
		return true
	}
	// Most pods are the same to the byte, which costs far less to find out.
	if bytes.Equal(n.Pod.JSON(), other.Pod.JSON()) {
		return false
	}
	return len(Differences(n.Pod, other.Pod, statusKey)) > 0
}

// isInjected reports whether any template has something for the pod, even if the pod has that already.
func (n Next) isInjected() bool {
	return slices.ContainsFunc(n.Decisions, func(d inject.Decision) bool {
		return d.Outcome == inject.OutcomeApplied || d.Reason == inject.ReasonPresent
	})
}

// FailedTemplates names the templates that fail on the pod and have onError: skip, so that it would start without them.
func (n Next) FailedTemplates() []string {
	var names []string
	for _, d := range n.Decisions {
		if d.Outcome == inject.OutcomeFailed && n.Denial == nil {
			names = append(names, d.Template)
		}
	}
	return names
}

func (n Next) whySkipped(label string) string {
	if failed := n.FailedTemplates(); len(failed) > 0 {
		return "template " + failed[0] + " fails, and has onError: skip"
	}
	reasons := []inject.Reason{n.Skipped}
	for _, d := range n.Decisions {
		if d.Reason != inject.ReasonNoMatch && d.Reason != inject.ReasonNotRequested {
			reasons = append(reasons, d.Reason)
		}
	}
	reason := cmp.Or(reasons...)
	switch {
	case reason == inject.ReasonOptedOut || n.Pod.Get("metadata", "labels", label).Str() == "disabled":
		return "it opts out"
	case !n.Sent:
		return "the webhook's selectors leave it out"
	case reason == inject.ReasonSkipAnnotation:
		return "an annotation skips its templates"
	case reason == inject.ReasonNamespaceDisabled:
		return "its namespace is disabled"
	case reason == inject.ReasonExcludedNamespace:
		return "its namespace is excluded"
	case reason == inject.ReasonMirrorPod:
		return "it is a mirror pod"
	}
	return "no template applies"
}

// digests keeps of the decisions only what pods are compared by, and so not the pod's memory.
func (n Next) digests() []inject.Decision {
	var kept []inject.Decision
	for _, d := range n.Decisions {
		if d.Outcome != inject.OutcomeSkipped {
			kept = append(kept, inject.Decision{Template: d.Template, Outcome: d.Outcome, Hash: d.Hash, Edits: d.Edits, Reads: d.Reads})
		}
	}
	return kept
}

// sidecars names the native sidecars that injection adds.
func (n Next) sidecars() []string {
	own := NativeSidecars(n.Own)
	return slices.DeleteFunc(NativeSidecars(n.Pod), func(name string) bool { return slices.Contains(own, name) })
}
