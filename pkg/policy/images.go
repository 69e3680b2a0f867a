package policy

import (
	"fmt"
	"slices"

	"github.com/injector/injector/internal/jsontree"
)

const debugContainer = "ephemeral container"

// A user is a container or volume that has an image.
type user struct{ what, name string }

func (u user) String() string { return fmt.Sprintf("%s %.200q", u.what, u.name) }

// isEditable reports whether an update can change its image. That of an ephemeral container or a volume is fixed.
func (u user) isEditable() bool { return u.what == "container" || u.what == "init container" }

// A use is an image in a pod.
type use struct {
	user
	image string
	was   string // the image before an update
}

func imagesOf(pod *jsontree.Node) []use {
	var uses []use
	for _, list := range [...]struct{ field, what string }{
		{"containers", "container"}, {"initContainers", "init container"}, {"ephemeralContainers", debugContainer},
	} {
		for _, container := range pod.Get("spec", list.field).Items() {
			uses = append(uses, use{user: user{list.what, container.Get("name").Str()}, image: container.Get("image").Str()})
		}
	}
	for _, volume := range pod.Get("spec", "volumes").Items() {
		if source := volume.Get("image"); source != nil {
			uses = append(uses, use{user: user{"volume", volume.Get("name").Str()}, image: source.Get("reference").Str()})
		}
	}
	return uses
}

// changedSince leaves the uses that an update adds or changes.
func changedSince(now, before []use) []use {
	was := make(map[user]string, len(before))
	for _, u := range before {
		was[u.user] = u.image
	}
	for at := range now {
		now[at].was = was[now[at].user]
	}
	return slices.DeleteFunc(now, func(u use) bool { return u.was != "" && u.was == u.image })
}
