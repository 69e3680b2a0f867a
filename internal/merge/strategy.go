package merge

import (
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/podspec"
)

// A strategy is one way to merge a field. Most embed keyed, and replace what they do otherwise.
type strategy interface {
	// read makes the edits of a field as a body has it.
	read(r *reader, f *podspec.Field, wanted *jsontree.Node)
	// apply decides the edits of all templates to one list or map, and makes them.
	apply(ed *editor, in *collection, items []itemEdits)
	// check reports each required edit that does not have its effect.
	check(ck *checker, in *collection, items []itemEdits)
	// has reports whether a list or map still has something of an item that the status annotation lists.
	has(in *collection, status *annotation.Status, listed *annotation.Item) bool
	// undo takes out what the status annotation lists for one list or map. The latest item comes first.
	undo(u *undoer, in *collection, items []listedItem)
}

var strategies = [...]strategy{
	podspec.Members:      keyed{},
	podspec.Items:        keyed{},
	podspec.Containers:   containers{},
	podspec.Volumes:      volumes{},
	podspec.Tolerations:  tolerations{},
	podspec.HostAliases:  hostAliases{},
	podspec.NodeTerms:    nodeTerms{},
	podspec.Variables:    variables{},
	podspec.Sources:      sources{},
	podspec.Mounts:       mounts{},
	podspec.Resources:    resources{},
	podspec.PodRequests:  podRequests{},
	podspec.Security:     security{},
	podspec.ImageRewrite: imageRewrite{},
	podspec.WrapCommand:  wrapCommand{},
}

// podField returns a row of the object's, such as spec.volumes.
func podField(name string) *podspec.Field { return podspec.PodFields().Named(name) }

// containerField returns a row of a container's, such as env. The name "" is the container itself.
func containerField(name string) *podspec.Field { return podspec.ContainerFields().Named(name) }
