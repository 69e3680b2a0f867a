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
	// apply decides the edits of all templates to one field, and carries them out.
	apply(m *Merge, in *collection, items []item)
	// holds reports each of the edits that does not have its effect. It changes nothing.
	holds(m *Merge, in *collection, items []item)
	// has reports whether a collection still has something of what a mark lists.
	has(in *collection, record *annotation.Record, mark *annotation.Mark) bool
	// undo takes out what the status annotation lists for one field. The latest claim comes first.
	undo(u *undoer, in *collection, claims []claim)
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
	podspec.Security:     security{},
	podspec.ImageRewrite: imageRewrite{},
	podspec.WrapCommand:  wrapCommand{},
}
