package cluster

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
)

// Refusal is admission's answer to a pod that it does not let pass.
type Refusal struct{ error }

func (r Refusal) Unwrap() error { return r.error }

// Unreachable reports whether a webhook gave no answer, and fails closed.
func (r Refusal) Unreachable() bool {
	return apierrors.IsInternalError(r.error) && strings.Contains(r.Error(), "failed calling webhook")
}

// DeniedBy names the webhook that denied the pod or gave no answer. It is "" if the refusal is not a webhook's.
func (r Refusal) DeniedBy() string {
	match := webhookName.FindStringSubmatch(r.Error())
	if match == nil {
		return ""
	}
	return match[1]
}

var webhookName = regexp.MustCompile(`(?:admission|calling) webhook "([^"]+)"`)

// Answer is what the API server gives for a dry run.
type Answer struct {
	// Pod is nil if it is not admitted. There may be warnings all the same.
	Pod      *jsontree.Node
	Warnings []string
}

// DryRun asks the API server what it would make of a pod. Its error is a
// Refusal if it is about the pod, and a *PermissionError if it is about the user.
func (c Client) DryRun(ctx context.Context, namespace string, pod *jsontree.Node) (Answer, error) {
	pod = pod.Copy()
	pod.Set("apiVersion", jsontree.String("v1"))
	pod.Set("kind", jsontree.String(drift.KindPod.Name))
	// Some clusters let only those set this who may change the owner's finalizers.
	for _, owner := range pod.Get("metadata", "ownerReferences").Items() {
		owner.Delete("blockOwnerDeletion")
	}
	result := c.CoreV1().RESTClient().Post().AbsPath(resourceOf(drift.KindPod).path(namespace, "")).Param("dryRun", "All").
		SetHeader("Content-Type", "application/json").SetHeader("Accept", "application/json").Body(pod.JSON()).Do(ctx)
	var answer Answer
	for _, warning := range result.Warnings() {
		answer.Warnings = append(answer.Warnings, warning.Text)
	}
	var err error
	answer.Pod, err = parse(result, nil)
	return answer, dryRunError(err, namespace)
}

// DryRunBeside is DryRun for a pod whose name may be taken, as that of a StatefulSet's is. Such a pod is sent under a generated name.
func (c Client) DryRunBeside(ctx context.Context, namespace string, pod *jsontree.Node) (Answer, error) {
	answer, err := c.DryRun(ctx, namespace, pod)
	if !apierrors.IsAlreadyExists(err) {
		return answer, err
	}
	pod = pod.Copy()
	metadata := pod.Get("metadata")
	metadata.Set("generateName", jsontree.String(metadata.Get("name").Str()+"-"))
	metadata.Delete("name")
	return c.DryRun(ctx, namespace, pod)
}

func dryRunError(err error, namespace string) error {
	switch {
	case IsServerTrouble(err):
		return fmt.Errorf("the API server cannot judge a pod in the namespace %s for now: %w", namespace, err)
	case IsRefusal(err, "create"):
		return Refusal{err}
	}
	return Failed(err, "create", "pods", namespace)
}

// IsServerTrouble reports whether an error is the API server's own, and says nothing
// about the object. These have the codes of a refusal, but pass by themselves.
func IsServerTrouble(err error) bool {
	if err == nil || webhookName.MatchString(err.Error()) {
		return false
	}
	for _, words := range []string{
		"not yet ready to handle request",     // It has just started, and an admission plugin's cache is empty.
		"resource quota evaluation timed out", // It is overloaded.
		"status unknown for quota",            // A quota is new, and has not been counted yet.
		"etcdserver:",
	} {
		if strings.Contains(err.Error(), words) {
			return true
		}
	}
	// Admission gives its errors a reason. One of the storage has none.
	return apierrors.IsInternalError(err) && apierrors.ReasonForError(err) == metav1.StatusReasonUnknown
}

// IsRefusal reports whether admission has refused a request with this verb.
func IsRefusal(err error, verb string) bool {
	if apierrors.IsForbidden(err) {
		return !lacksPermission(err, verb)
	}
	// A webhook can deny with any code.
	fromWebhook := err != nil && strings.Contains(err.Error(), "admission webhook ")
	return fromWebhook || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsInternalError(err)
}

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
