package drift

// The image of a running container can be changed, as with kubectl set image, while the status
// annotation goes on describing the pod as it was made. So images are read from the pod itself.

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/pkg/inject"
)

// An addedContainer is one that a template has added to a pod.
type addedContainer struct{ name, image, template string }

// addedContainers returns the containers of a pod that its status annotations list: the platform's, and a team's.
func addedContainers(pod *jsontree.Node, statusKey string) []addedContainer {
	// One that is unreadable lists nothing.
	platform, _ := annotation.Read(pod, statusKey)
	team, _ := annotation.Read(pod, inject.TeamStatusKey(statusKey))
	var added []addedContainer
	for _, entry := range slices.Concat(platform.All(), team.All()) {
		for _, item := range entry.Own.Items {
			if item.Field.Strategy != podspec.Containers || !item.IsAdded() {
				continue
			}
			if container := containerNamed(pod, item.Key); container != nil {
				added = append(added, addedContainer{name: strings.Clone(item.Key), image: imageOf(container), template: strings.Clone(entry.Name)})
			}
		}
	}
	return added
}

// containerNamed looks among a pod's containers and init containers. It returns nil if there is none.
func containerNamed(pod *jsontree.Node, name string) *jsontree.Node {
	return itemNamed(Containers(pod), name)
}

func itemNamed(items []*jsontree.Node, name string) *jsontree.Node {
	at := slices.IndexFunc(items, func(item *jsontree.Node) bool { return item.Get("name").Str() == name })
	if at < 0 {
		return nil
	}
	return items[at]
}

func imageOf(container *jsontree.Node) string { return strings.Clone(container.Get("image").Str()) }

// runningImages returns the images from which the kubelet has started some containers of a pod, as in envoy:1.31.1@sha256:...
// The status has the digest, but its name may be any tag that the node knows for it. So the name is
// that of the spec, or the old one while a patch that has begun has not replaced the container.
func runningImages(pod *jsontree.Node, containers []addedContainer, begun PodPatch) []string {
	var images []string
	for _, c := range containers {
		status := containerStatus(pod, c.name)
		if status.Get("containerID").Str() == "" {
			continue
		}
		image := c.image
		isAwaited := func(change ImageChange) bool { return change.Container == c.name && change.isAwaitedBy(status) }
		if at := slices.IndexFunc(begun.Images, isAwaited); at >= 0 {
			image = begun.Images[at].From
		}
		if digest := splitImage(status.Get("imageID").Str()).digest; digest != "" {
			name, _, _ := strings.Cut(image, "@")
			image = name + "@" + digest
		}
		images = union(images, image)
	}
	return images
}

// imageLags finds the containers that run another image than they would get. Where wanted has
// several of one name, as from the workload's next pod and from this pod made again, any will do.
func imageLags(pod *jsontree.Node, wanted []addedContainer) []lag {
	var lags []lag
	for _, want := range wanted {
		container := containerNamed(pod, want.name)
		runs := imageOf(container)
		isRight := func(c addedContainer) bool { return c.name == want.name && sameVersion(c.image, runs) }
		if container != nil && !slices.ContainsFunc(wanted, isRight) {
			reason := fmt.Sprintf("gives %s the image %s, but a pod runs %s", want.name, want.image, runs)
			lags = append(lags, lag{template: want.template, state: Outdated, reason: reason})
		}
	}
	return lags
}

// sameVersion reports whether a running image is the wanted one, as another webhook may have left it.
// If envoyproxy/envoy:1.31.2 is wanted, these are all the same version, and envoyproxy/envoy:1.31.1 is not:
//
//	mirror.example.com/hub/envoy:1.31.2
//	envoyproxy/envoy:1.31.2@sha256:...
//	envoyproxy/envoy@sha256:...
func sameVersion(wanted, running string) bool {
	want, have := splitImage(wanted), splitImage(running)
	switch {
	case path.Base(want.repository) != path.Base(have.repository):
		return false
	case want.digest != "" && have.digest != "":
		return want.digest == have.digest
	}
	return want.tag == have.tag || have.tag == ""
}

// imageParts are those of REPOSITORY:TAG@DIGEST.
type imageParts struct{ repository, tag, digest string }

// splitImage gives an image with neither a tag nor a digest the tag latest, as the kubelet does.
func splitImage(image string) imageParts {
	var parts imageParts
	parts.repository, parts.digest, _ = strings.Cut(image, "@")
	if colon := strings.LastIndexByte(parts.repository, ':'); colon > strings.LastIndexByte(parts.repository, '/') {
		parts.repository, parts.tag = parts.repository[:colon], parts.repository[colon+1:]
	}
	if parts.tag == "" && parts.digest == "" {
		parts.tag = "latest"
	}
	return parts
}

// ImagePattern chooses images. It serves to find a vulnerable one, so it rather matches too much
// than too little: it may leave out the registry and folders at the start, and the tag or digest at
// the end. envoy, envoy:1.31.* and */envoy:1.31.? all match example.com/mesh/envoy:1.31.2@sha256:...
type ImagePattern struct {
	expression *regexp.Regexp
	// anyTag is the pattern without its tag. It is nil unless the pattern has a tag and no digest.
	anyTag *regexp.Regexp
}

// NewImagePattern reads a pattern, in which * stands for any text, slashes too, and ? for one character.
func NewImagePattern(text string) (ImagePattern, error) {
	if !patternText.MatchString(text) {
		return ImagePattern{}, fmt.Errorf("%q can match no image; write one such as '*/envoy:1.31.*', with * for any text and ? for one character", text)
	}
	var p ImagePattern
	var err error
	p.expression, err = compilePattern(text)
	if parts := splitImage(text); err == nil && parts.repository != text && parts.digest == "" && parts.repository != "sha256" {
		p.anyTag, err = compilePattern(parts.repository)
	}
	return p, err
}

func compilePattern(text string) (*regexp.Regexp, error) {
	body := strings.NewReplacer(`\*`, `.*`, `\?`, `.`).Replace(regexp.QuoteMeta(text))
	return regexp.Compile(`(^|[/@])` + body + `($|[:@])`)
}

var patternText = regexp.MustCompile(`^[-\w.:/@*?]+$`)

// Matches tries an image as it is written, and in full: docker.io/library/redis:latest for redis.
func (p ImagePattern) Matches(image string) bool {
	repository, _ := podspec.Repository(image) // An image that does not parse is tried as it is written.
	parts := splitImage(image)
	spellings := []string{image, repository + ":" + parts.tag}
	if parts.digest != "" {
		spellings = append(spellings, parts.repository+"@"+parts.digest, repository+"@"+parts.digest)
	}
	return slices.ContainsFunc(spellings, p.expression.MatchString)
}

// CannotTell reports whether an image may be the version that is asked for, under a digest alone:
// envoy@sha256:... for the pattern envoy:1.31.1.
func (p ImagePattern) CannotTell(image string) bool {
	return p.anyTag != nil && splitImage(image).tag == "" && ImagePattern{expression: p.anyTag}.Matches(image)
}

// In returns a workload's images that match. Its running ones mostly repeat those, and so count only if there are none.
func (p ImagePattern) In(r *Report) []string {
	differs := func(image string) bool { return !p.Matches(image) }
	if found := slices.DeleteFunc(slices.Clone(r.Images), differs); len(found) > 0 {
		return found
	}
	return slices.DeleteFunc(slices.Clone(r.Running), differs)
}
