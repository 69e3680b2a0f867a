package drift

// A patch in place takes two requests. The first sets the new images and the status annotation, and
// leaves a note on the pod of what it has replaced:
//
//	sidecar.injector/patching: '{"images":[{"container":"envoy","from":"envoy:1","to":"envoy:2","containerID":"..."}],"status":"..."}'
//
// The second removes the note once the new containers run, or puts back what the note says if they do
// not. A run that is interrupted in between leaves the note, so the next one knows to wait for this pod.

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/inject"
)

// ImageChange is a new image for one container.
type ImageChange struct {
	Container string `json:"container"`
	From      string `json:"from"`
	To        string `json:"to"`
	// ContainerID is that of the container to be replaced. It is known once the patch has begun.
	ContainerID string `json:"containerID,omitempty"`
	// WasFailing means that the kubelet may have been about to restart that container anyway.
	WasFailing bool `json:"wasFailing,omitempty"`
}

func (c ImageChange) String() string { return c.Container + ": " + c.From + " -> " + c.To }

// isOn reports whether a pod's spec has the new image.
func (c ImageChange) isOn(pod *jsontree.Node) bool {
	return sameVersion(c.To, imageOf(containerNamed(pod, c.Container)))
}

// PodPatch replaces images in one running pod.
type PodPatch struct {
	Pod    string        `json:"name"`
	Images []ImageChange `json:"images"`
	// Begun means that the pod has the new images, and that nobody has seen them run yet.
	Begun bool `json:"begun,omitempty"`
	// Obstacle says why the pod cannot be patched, or is "".
	Obstacle string `json:"-"`
	// ByHand means that if the patch fails, a person must take it back.
	ByHand bool `json:"-"`
	// Unstarted means that a container has not run yet, so that the pod cannot show whether the new images work.
	Unstarted bool `json:"-"`

	// wasReady is of the whole pod, just before the patch.
	wasReady bool
	// earlier is an unfinished patch that this one takes the place of, or nil.
	earlier *PodPatch

	uid, statusKey, noteKey   string
	statusBefore, statusAfter statuses
}

// statuses are the texts of a pod's status annotations. Team is empty unless its namespace's own templates have added something.
type statuses struct {
	Platform string `json:"status,omitempty"`
	Team     string `json:"teamStatus,omitempty"`
}

func statusesOf(pod *jsontree.Node, statusKey string) statuses {
	return statuses{Platform: annotationOf(pod, statusKey), Team: annotationOf(pod, inject.TeamStatusKey(statusKey))}
}

// A patchNote is the content of the annotation.
type patchNote struct {
	Images []ImageChange `json:"images"`
	// These are from before the patch.
	WasReady bool `json:"wasReady,omitempty"`
	statuses
}

func noteKey(injector inject.Injector) string {
	return cmp.Or(injector.Prefix, inject.DefaultPrefix) + "/patching"
}

func annotationOf(pod *jsontree.Node, key string) string {
	return strings.Clone(pod.Get("metadata", "annotations", key).Str())
}

func newPodPatch(injector inject.Injector, pod *jsontree.Node) PodPatch {
	return PodPatch{
		Pod: IDOf("", pod).Name, uid: strings.Clone(pod.Get("metadata", "uid").Str()),
		statusKey: injector.StatusKey(), noteKey: noteKey(injector), statusBefore: statusesOf(pod, injector.StatusKey()),
	}
}

// begunPatch reads a pod's note. One that does not describe the pod as it is, as on a copy of it, counts as none.
func begunPatch(injector inject.Injector, pod *jsontree.Node) (PodPatch, bool) {
	var note patchNote
	text := annotationOf(pod, noteKey(injector))
	if text == "" || json.Unmarshal([]byte(text), &note) != nil || len(note.Images) == 0 {
		return PodPatch{}, false
	}
	added := addedContainers(pod, injector.StatusKey())
	for _, change := range note.Images {
		if !change.isOn(pod) || !slices.ContainsFunc(added, func(c addedContainer) bool { return c.name == change.Container }) {
			return PodPatch{}, false
		}
	}
	patch := newPodPatch(injector, pod)
	patch.Images, patch.Begun, patch.wasReady = note.Images, true, note.WasReady
	patch.statusBefore, patch.statusAfter = note.statuses, patch.statusBefore
	return patch, true
}

// BegunPatch returns the patch that an interrupted run has left on a pod, if there is one.
func (j *Judge) BegunPatch(pod *jsontree.Node) (PodPatch, bool) {
	patch, begun := begunPatch(j.chain.Policy.Injector, pod)
	// The pod's author can write a note too, and must not get an old version of a required container by our hands.
	patch.ByHand = slices.ContainsFunc(patch.Images, func(c ImageChange) bool { return j.isRequired(pod, c.Container) })
	return patch, begun
}

// ErrPodChanged means that somebody else has changed what a patch is about.
var ErrPodChanged = errors.New("somebody else has changed its images or its status annotation")

// IsOverruled reports whether a pod has lost an image that the patch gave it. A new container then says nothing about that image.
func (p PodPatch) IsOverruled(pod *jsontree.Node) bool {
	return slices.ContainsFunc(p.Images, func(c ImageChange) bool { return !c.isOn(pod) })
}

// IsFor tells the patch's pod from a later one of the same name.
func (p PodPatch) IsFor(pod *jsontree.Node) bool { return pod.Get("metadata", "uid").Str() == p.uid }

// Begin returns the JSON patch of the first request, and the PodPatch as it stands after that.
func (p PodPatch) Begin(pod *jsontree.Node) ([]byte, PodPatch, error) {
	begun := p
	begun.Images, begun.Begun, begun.wasReady = slices.Clone(p.Images), true, IsReady(pod)
	for i, change := range p.Images {
		status := containerStatus(pod, change.Container)
		begun.Images[i].ContainerID, begun.Images[i].WasFailing = status.Get("containerID").Str(), isDown(status)
	}
	if p.earlier != nil {
		begun = begun.inPlaceOf(*p.earlier)
	}
	note, err := json.Marshal(patchNote{Images: begun.Images, WasReady: begun.wasReady, statuses: begun.statusBefore})
	if err != nil {
		return nil, p, err
	}
	request, err := p.swap(pod, setAnnotation(p.noteKey, string(note)))
	return request, begun, err
}

// inPlaceOf returns a patch that answers for an earlier one too. If envoy:1 -> envoy:typo was
// interrupted, and envoy:typo -> envoy:2 then fails, the image to put back is envoy:1.
func (p PodPatch) inPlaceOf(earlier PodPatch) PodPatch {
	p.Images, p.statusBefore, p.wasReady = slices.Clone(p.Images), earlier.statusBefore, p.wasReady || earlier.wasReady
	for _, change := range earlier.Images {
		if at := slices.IndexFunc(p.Images, func(c ImageChange) bool { return c.Container == change.Container }); at >= 0 {
			p.Images[at].From = change.From
		} else {
			p.Images = append(p.Images, change)
		}
	}
	return p
}

// Finish returns the JSON patch that removes the note, or nil if the pod has none.
func (p PodPatch) Finish(pod *jsontree.Node) ([]byte, error) {
	if annotationOf(pod, p.noteKey) == "" {
		return nil, nil
	}
	return guarded(pod, operation{Op: "remove", Path: annotationPath(p.noteKey)})
}

// TakeBack returns the JSON patch that puts the old images and status back, and the PodPatch that says when they run again.
func (p PodPatch) TakeBack(pod *jsontree.Node) ([]byte, PodPatch, error) {
	back := p
	back.statusBefore, back.statusAfter, back.Images = p.statusAfter, p.statusBefore, nil
	for _, change := range p.Images {
		reverse := ImageChange{Container: change.Container, From: change.To, To: change.From, WasFailing: true}
		// If the kubelet has never touched the old container, that one may go on.
		if id := containerStatus(pod, change.Container).Get("containerID").Str(); id != change.ContainerID {
			reverse.ContainerID = id
		}
		back.Images = append(back.Images, reverse)
	}
	if annotationOf(pod, p.noteKey) == "" {
		return nil, back, ErrPodChanged
	}
	request, err := back.swap(pod, operation{Op: "remove", Path: annotationPath(p.noteKey)})
	return request, back, err
}

// swap returns a JSON patch from the old images and status to the new, if the pod still has the old images.
// An image may have changed its registry since, because other webhooks see updates too.
func (p PodPatch) swap(pod *jsontree.Node, note operation) ([]byte, error) {
	if !p.IsFor(pod) || statusesOf(pod, p.statusKey) != p.statusBefore {
		return nil, ErrPodChanged
	}
	operations := []operation{note}
	for key, text := range map[string]string{p.statusKey: p.statusAfter.Platform, inject.TeamStatusKey(p.statusKey): p.statusAfter.Team} {
		if text != "" {
			operations = append(operations, setAnnotation(key, text))
		}
	}
	for _, change := range p.Images {
		container := containerNamed(pod, change.Container)
		if !sameVersion(change.From, imageOf(container)) {
			return nil, ErrPodChanged
		}
		operations = append(operations, operation{Op: "replace", Path: containerPath(pod, container) + "/image", Value: change.To})
	}
	return guarded(pod, operations...)
}

// An operation is one of a JSON patch.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value string `json:"value,omitempty"`
}

// guarded returns a JSON patch that fails with a conflict if the pod has changed since it was read.
func guarded(pod *jsontree.Node, operations ...operation) ([]byte, error) {
	guard := operation{Op: "replace", Path: "/metadata/resourceVersion", Value: pod.Get("metadata", "resourceVersion").Str()}
	return json.Marshal(append(operations, guard))
}

func setAnnotation(key, value string) operation {
	return operation{Op: "add", Path: annotationPath(key), Value: value}
}

func annotationPath(key string) string {
	return "/metadata/annotations/" + strings.ReplaceAll(key, "/", "~1")
}

func containerPath(pod, container *jsontree.Node) string {
	if at := slices.Index(pod.Get("spec", "containers").Items(), container); at >= 0 {
		return "/spec/containers/" + strconv.Itoa(at)
	}
	return "/spec/initContainers/" + strconv.Itoa(slices.Index(pod.Get("spec", "initContainers").Items(), container))
}

func containerStatus(pod *jsontree.Node, name string) *jsontree.Node {
	status := pod.Get("status")
	return itemNamed(slices.Concat(status.Get("initContainerStatuses").Items(), status.Get("containerStatuses").Items()), name)
}
