package cluster

import (
	"context"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/injector/injector/internal/app/workload"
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
// Refusal if it is about the pod, and otherwise one of Failed.
func (c Client) DryRun(ctx context.Context, namespace string, pod *jsontree.Node) (Answer, error) {
	pod = pod.Copy()
	pod.Set("apiVersion", jsontree.String("v1"))
	pod.Set("kind", jsontree.String(workload.Pod.Name))
	// Some clusters let only those set this who may change the owner's finalizers.
	for _, owner := range pod.Get("metadata", "ownerReferences").Items() {
		owner.Delete("blockOwnerDeletion")
	}
	result := c.CoreV1().RESTClient().Post().AbsPath(resourceOf(workload.Pod).path(namespace, "")).Param("dryRun", "All").
		SetHeader("Content-Type", "application/json").SetHeader("Accept", "application/json").Body(pod.JSON()).Do(ctx)
	var answer Answer
	for _, warning := range result.Warnings() {
		answer.Warnings = append(answer.Warnings, warning.Text)
	}
	var err error
	answer.Pod, err = parse(result, nil)
	if isRefusal(err) {
		return answer, Refusal{err}
	}
	return answer, Failed(err, "create", "pods", namespace)
}

// isRefusal tells admission's refusal of a pod from RBAC's of the user, which has the same code.
func isRefusal(err error) bool {
	if apierrors.IsForbidden(err) {
		return !strings.Contains(err.Error(), `cannot create resource "pods"`)
	}
	// A webhook can deny with any code.
	fromWebhook := err != nil && strings.Contains(err.Error(), "admission webhook ")
	return fromWebhook || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsInternalError(err)
}

// Patch applies a merge patch to a built-in controller, under our field manager.
func (c Client) Patch(ctx context.Context, id workload.ID, patch []byte) error {
	r := resourceOf(workload.KindNamed(id.Kind))
	request := c.CoreV1().RESTClient().Patch(types.MergePatchType).AbsPath(r.path(id.Namespace, id.Name))
	err := request.Param("fieldManager", workload.FieldManager).Body(patch).Do(ctx).Error()
	return Failed(err, "patch", r.name, id.Namespace)
}
