package fleet

// The API server is sent the pod as the proposed templates make it, opted out
// of the installed ones. No pod can opt out of a required template, though, and
// the installed one denies its own successor. That denial says nothing about the
// change. Most often only an image differs, which neither Pod Security nor a
// quota looks at, so the pod is then tried with the installed image.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/inject"
)

func (p *previewer) tryOnServer(ctx context.Context, client cluster.Client, w drift.Workload, pods podPair) error {
	pod := p.optedOut(pods.after.Pod)
	installed, err := p.installed.Admit(ctx, drift.Creation(pod, w.NamespaceData))
	if err != nil {
		return err
	}
	if installed.Denial != nil {
		putImagesBack(pod, pods.before.Pod)
	}
	answer, err := client.DryRun(ctx, w.Namespace, pod)
	gated := drift.GatedFields(pods.after.Own, pods.after.Pod)
	if apierrors.IsAlreadyExists(err) && len(gated) > 0 {
		answer, err = client.DryRunBeside(ctx, w.Namespace, pod)
	}
	refusal, refused := errors.AsType[cluster.Refusal](err)
	switch {
	case err == nil:
		if dropped := drift.DroppedFields(gated, answer.Pod); len(dropped) > 0 {
			p.Denied = append(p.Denied, Denied{ID: w.ID, By: ByServer, Reason: drift.DroppedMessage(dropped)})
		}
	case apierrors.IsAlreadyExists(err):
		return nil // That is found out only after admission.
	case !refused || refusal.Unreachable():
		return err
	case p.isOurs(refusal.DeniedBy()) && installed.Denial != nil:
		p.Warnings = append(p.Warnings, fmt.Sprintf("%s: could not check its pod in full on the server, where the installed allow-list or a required template denies it", w.ID))
	default:
		p.Denied = append(p.Denied, Denied{ID: w.ID, By: ByServer, Reason: refusal.Error()})
	}
	return nil
}

func (p *previewer) optedOut(injected *jsontree.Node) *jsontree.Node {
	pod := injected.Copy()
	prefix := cmp.Or(p.installed.Policy.Injector.Prefix, inject.DefaultPrefix)
	pod.Get("metadata").Ensure("annotations", jsontree.KindObject).Set(prefix+"/inject", jsontree.String("false"))
	// Admission works these out from the pod's classes, and refuses other values.
	for _, key := range []string{"priority", "preemptionPolicy", "overhead"} {
		pod.Get("spec").Delete(key)
	}
	return pod
}

func putImagesBack(pod, installed *jsontree.Node) {
	images := map[string]string{}
	for _, container := range drift.Containers(installed) {
		images[container.Get("name").Str()] = container.Get("image").Str()
	}
	for _, container := range drift.Containers(pod) {
		if image, found := images[container.Get("name").Str()]; found {
			container.Set("image", jsontree.String(image))
		}
	}
}

func (p *previewer) isOurs(webhook string) bool {
	isNamed := func(w drift.Webhook) bool { return w.Name == webhook }
	return slices.ContainsFunc(slices.Concat(p.installed.Mutating, p.installed.Validating), isNamed)
}
