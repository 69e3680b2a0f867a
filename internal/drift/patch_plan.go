package drift

// The kubelet restarts a container whose image has changed, and leaves the pod's other containers
// running. So a pod that is outdated only in the images of its sidecars can be patched in place.
// This file decides whether a pod is such a one. patch.go has the patch itself.

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/inject"
)

// DryRun returns the pod that the API server would store for a new one, or nil if it does not say.
type DryRun func(pod *jsontree.Node) *jsontree.Node

// PlanPatch returns the patch that would bring a stale pod up to date, or one with an Obstacle.
//
// Other webhooks may have changed the pod's sidecars, by adding a variable or by moving an image to a
// mirror. Seen from here, that looks like a change of the template. dryRun tells the two apart.
func (j *Judge) PlanPatch(ctx context.Context, pod *jsontree.Node, report PodReport, dryRun DryRun) (PodPatch, error) {
	injector := j.chain.Policy.Injector
	patch := newPodPatch(injector, pod)
	if earlier, begun := j.BegunPatch(pod); begun && !earlier.ByHand {
		patch.earlier = &earlier
	}
	again, err := j.remake(ctx, pod)
	if err != nil {
		return patch, err
	}
	if patch.Obstacle = j.obstacleBeforeImages(pod, report, again); patch.Obstacle != "" {
		return patch, nil
	}

	stored := j.origin.AsAdmitted(pod)
	patch.Images, patch.Obstacle = imageChanges(stored, again.pod, report, injector.StatusKey())
	if patch.Obstacle != "" || slices.ContainsFunc(patch.Images, ImageChange.mayUndoAWebhook) {
		if admitted := dryRun(again.own); admitted != nil {
			withOthers := again.pod.Copy()
			withOthers.Set("spec", admitted.Get("spec").Copy())
			if images, obstacle := imageChanges(stored, withOthers, report, injector.StatusKey()); obstacle == "" {
				patch.Images, patch.Obstacle = images, ""
			}
		}
	}
	for _, change := range patch.Images {
		patch.Unstarted = patch.Unstarted || isYetToStart(pod, containerStatus(pod, change.Container))
		if patch.Obstacle == "" {
			patch.Obstacle = whyNotReplaceable(pod, change.Container)
		}
	}
	patch.statusAfter = statuses{
		Platform: withDigests(patch.statusBefore.Platform, again.Decisions),
		Team:     withDigests(patch.statusBefore.Team, again.Decisions),
	}
	return patch, nil
}

func (j *Judge) obstacleBeforeImages(pod *jsontree.Node, report PodReport, again remade) string {
	switch {
	case j.offline:
		return obstacleOffline
	case again.Denial != nil || report.State != Outdated:
		return report.Reason
	case isOnLostNode(pod):
		// Its patch would time out, and that would stop the whole rollout, every time.
		return "its node does not answer"
	}
	// Such a value is still in the pod made again, so no comparison would show that it is gone from the template.
	for _, item := range again.unrestored {
		if !slices.ContainsFunc(again.Decisions, func(d inject.Decision) bool { return hasItem(d, item) }) {
			return "more than an image would change: " + item
		}
	}
	return ""
}

func hasItem(d inject.Decision, item string) bool {
	return slices.ContainsFunc(d.Changes, func(c inject.Change) bool { return c.Item == item })
}

// imageChanges returns the new images that make a stored pod the wanted one, or says what else it would take.
func imageChanges(stored, wanted *jsontree.Node, report PodReport, statusKey string) (changes []ImageChange, obstacle string) {
	// With the old images put back, the two must be the same. That also settles the pull policy, whose default goes by the tag.
	wanted = wanted.Copy()
	for _, want := range addedContainers(wanted, statusKey) {
		container := containerNamed(stored, want.name)
		if container == nil {
			continue
		}
		runs := imageOf(container)
		containerNamed(wanted, want.name).Set("image", jsontree.String(runs))
		if runs != want.image && slices.Contains(report.Templates, want.template) {
			changes = append(changes, ImageChange{Container: want.name, From: runs, To: want.image})
		}
	}
	if differences := differencesFromStored(stored, wanted, statusKey); len(differences) > 0 {
		return nil, "more than an image would change: " + differences[0].Path
	}
	if len(changes) == 0 {
		return nil, "no image of a container that its status annotation lists would change"
	}
	return changes, ""
}

// mayUndoAWebhook reports whether the old image looks as if it had been moved to a mirror, or pinned to a digest.
func (c ImageChange) mayUndoAWebhook() bool {
	from, to := splitImage(c.From), splitImage(c.To)
	return from.repository != to.repository || (from.digest != "" && to.digest == "")
}

// whyNotReplaceable says why a container could not be given another image and then, if need be, the old one again.
func whyNotReplaceable(pod *jsontree.Node, name string) string {
	container := containerNamed(pod, name)
	policy := cmp.Or(container.Get("restartPolicy"), pod.Get("spec", "restartPolicy")).Str()
	switch {
	case IsNativeSidecar(pod, name):
		return ""
	case itemNamed(pod.Get("spec", "initContainers").Items(), name) != nil:
		return name + " is an init container, which runs only when a pod starts"
	case policy != "Always":
		// The kubelet stops the old container before it pulls the new image. If that fails, the container counts as ended.
		return fmt.Sprintf("%s has the restartPolicy %s, so after a failed pull it would never start again", name, policy)
	}
	return ""
}

// withDigests returns a status annotation with the digests of new decisions. Its lists of what was added stay, as
// only images have changed, and so undo works as before.
func withDigests(status string, decisions []inject.Decision) string {
	record, err := jsontree.ParseAll(status)
	if err != nil {
		return status // The pod has none, or one that lists nothing.
	}
	for _, entry := range record.Get("templates").Items() {
		d := decisionOf(decisions, entry.Get("name").Str())
		if d.Hash == "" {
			continue
		}
		for _, digest := range [][2]string{{"hash", d.Hash}, {"edits", d.Edits}, {"reads", d.Reads}} {
			if key, value := digest[0], digest[1]; value != "" {
				entry.Set(key, jsontree.String(value))
			} else {
				entry.Delete(key)
			}
		}
	}
	return string(record.JSON())
}

// ValidatePatch says why the injector's validation would deny a patch, or would deny taking it back. It returns "" if both pass.
// mayWriteTemplates is policy.Policy.MayWriteTemplates for the user.
func (j *Judge) ValidatePatch(ctx context.Context, pod *jsontree.Node, patch PodPatch, mayWriteTemplates func(context.Context) (bool, error)) (string, error) {
	if !j.chain.validates(j.origin.namespace, pod) {
		return "", nil
	}
	patched := pod.Copy()
	for _, change := range patch.Images {
		containerNamed(patched, change.Container).Set("image", jsontree.String(change.To))
	}
	rules := j.chain.Policy
	rules.MayWriteTemplates = mayWriteTemplates
	for _, update := range []struct {
		from, to *jsontree.Node
		clause   string
	}{
		{pod, patched, "the patch would be denied: "},
		{patched, pod, "the patch could not be taken back: "},
	} {
		req, err := j.chain.LookUpFor(ctx, Creation(update.to, j.origin.namespace))
		if err != nil {
			return "", err
		}
		req.Operation = "UPDATE"
		if denials := rules.Validate(ctx, req, update.from.Copy()).Denials; len(denials) > 0 {
			return update.clause + denials[0].String(), nil
		}
	}
	return "", nil
}

// isRequired reports whether a required template adds a container, by the pod's own annotation or in the next pod.
func (j *Judge) isRequired(pod *jsontree.Node, container string) bool {
	injector := j.chain.Policy.Injector
	return slices.ContainsFunc(slices.Concat(j.added, addedContainers(pod, injector.StatusKey())), func(c addedContainer) bool {
		t := injector.Templates.Get(c.template)
		return c.name == container && t != nil && t.Required
	})
}
