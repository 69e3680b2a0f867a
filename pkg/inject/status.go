package inject

import (
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge"
	"github.com/injector/injector/internal/merge/annotation"
)

// StatusKey returns the key of the status annotation.
func (i Injector) StatusKey() string { return i.prefix() + "/status" }

// Recorded is a template that an object's status annotation lists.
type Recorded struct {
	Name string `json:"name"`
	Hash string `json:"hash"`
	// Edits is a digest of the edits that the object has because of the template. An older release wrote none.
	Edits string `json:"edits,omitempty"`
	// Reads is a digest of the namespace's and the account's values that the template read, or empty if it reads none.
	Reads string `json:"reads,omitempty"`
}

// Status returns the templates that an object's status annotations list, a team's
// first, as far as the object has anything of theirs.
func (i Injector) Status(object *jsontree.Node) []Recorded {
	key := i.StatusKey()
	return append(recordedIn(object, TeamStatusKey(key)), recordedIn(object, key)...)
}

func recordedIn(object *jsontree.Node, statusKey string) []Recorded {
	status, _ := annotation.Read(object, statusKey)
	var listed []Recorded
	for _, e := range merge.Standing(object, status) {
		// These are parts of the annotation's text, which would otherwise live as long as they do.
		listed = append(listed, Recorded{Name: strings.Clone(e.Name), Hash: strings.Clone(e.Hash), Edits: strings.Clone(e.Edits), Reads: strings.Clone(e.Reads)})
	}
	return listed
}

// Undone is the account of one Undo.
type Undone struct {
	Changed bool
	// Unrestored names the values that stay: those that replaced the object's
	// own, which the status does not hold, and those whose added part was edited.
	Unrestored []string
	// Unreadable means that there is a status annotation, but not one of ours. It stays.
	Unreadable bool
}

// Undo removes from an object what its status annotations list, and the annotations.
func (i Injector) Undo(object *jsontree.Node) Undone {
	platform := undo(object, i.StatusKey())
	team := undo(object, TeamStatusKey(i.StatusKey()))
	return Undone{
		Changed: platform.Changed || team.Changed, Unreadable: platform.Unreadable || team.Unreadable,
		Unrestored: append(platform.Unrestored, team.Unrestored...),
	}
}

func undo(object *jsontree.Node, statusKey string) Undone {
	status, unreadable := annotation.Read(object, statusKey)
	if status == nil {
		return Undone{Unreadable: unreadable}
	}
	return Undone{Changed: true, Unrestored: merge.Undo(object, status, statusKey)}
}
