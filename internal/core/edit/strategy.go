package edit

import (
	"github.com/injector/injector/internal/core/fields"
	"github.com/injector/injector/internal/core/status"
	"github.com/injector/injector/internal/jsontree"
)

// A strategy is one way to merge a field. Most embed keyed, and replace what they do otherwise.
type strategy interface {
	// read makes the edits of a field as a body has it.
	read(r *reader, f *fields.Field, wanted *jsontree.Node)
	// apply decides the edits of all templates to one field, and carries them out.
	apply(m *Merge, in *collection, items []item)
	// holds reports each of the edits that does not have its effect. It changes nothing.
	holds(m *Merge, in *collection, items []item)
	// has reports whether a collection still has something of what a mark lists.
	has(in *collection, record *status.Record, mark *status.Mark) bool
	// undo takes out what the status annotation lists for one field. The latest claim comes first.
	undo(u *undoer, in *collection, claims []claim)
}

var strategies = [...]strategy{
	fields.Members:      keyed{},
	fields.Items:        keyed{},
	fields.Containers:   containers{},
	fields.Volumes:      volumes{},
	fields.Tolerations:  tolerations{},
	fields.HostAliases:  hostAliases{},
	fields.NodeTerms:    nodeTerms{},
	fields.Variables:    variables{},
	fields.Sources:      sources{},
	fields.Mounts:       mounts{},
	fields.Resources:    resources{},
	fields.Security:     security{},
	fields.ImageRewrite: imageRewrite{},
	fields.WrapCommand:  wrapCommand{},
}
