package render

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/render/value"
)

// reads is the part of some data that a template can see. nil is none of it.
type reads struct {
	all   bool
	under map[string]*reads
	keys  []string // of under, sorted
}

func readsOf(uses []Use) *reads {
	root := &reads{}
	for _, use := range uses {
		at := root
		for i, key := range use.Path {
			if i == 0 && key == "Pod" {
				key = "Object"
			}
			at = at.add(key)
		}
		at.all = true
	}
	root.sortKeys()
	return root
}

func (r *reads) add(key string) *reads {
	if r.under == nil {
		r.under = map[string]*reads{}
	}
	if r.under[key] == nil {
		r.under[key] = &reads{}
	}
	return r.under[key]
}

// sortKeys fills in keys at every level, once all of them have been added.
func (r *reads) sortKeys() {
	r.keys = slices.Sorted(maps.Keys(r.under))
	for _, inner := range r.under {
		inner.sortKeys()
	}
}

func (r *reads) of(key string) *reads {
	if r == nil || r.all {
		return r
	}
	return r.under[key]
}

// Reads reports whether the template may read anything at a path, such as Object, spec. A nil Engine reads nothing.
func (e *Engine) Reads(path ...string) bool {
	if e == nil {
		return false
	}
	at := e.reads
	for _, key := range path {
		at = at.of(key)
	}
	return at != nil
}

// object always has the namespace, labels and annotations, and never managedFields.
func (r *reads) object(in *Input) map[string]any {
	stored := in.Object.Get("metadata")
	object := r.members(in.Object, stored)
	inner := r.of("metadata")
	if inner == nil {
		return object
	}
	metadata := inner.members(stored, stored.Get("managedFields"))
	if inner.of("namespace") != nil {
		metadata["namespace"] = in.Namespace.Name
	}
	for _, key := range []string{"labels", "annotations"} {
		if inner.of(key) != nil && metadata[key] == nil {
			metadata[key] = map[string]any{}
		}
	}
	object["metadata"] = metadata
	return object
}

// members picks from an object's members, less the one given.
func (r *reads) members(n, except *jsontree.Node) map[string]any {
	picked := map[string]any{}
	for _, member := range n.Items() {
		inner := r.of(member.Key())
		switch {
		case inner == nil || member == except || member.Kind() == jsontree.KindNull:
		case inner.all || member.Kind() != jsontree.KindObject:
			picked[member.Key()] = value.FromJSON(member)
		default:
			picked[member.Key()] = inner.members(member, nil)
		}
	}
	return picked
}

func (r *reads) metadata(name string, labels, annotations map[string]string) map[string]any {
	picked := map[string]any{}
	if r.of("name") != nil {
		picked["name"] = name
	}
	if read := r.of("labels"); read != nil {
		picked["labels"] = read.entries(labels)
	}
	if read := r.of("annotations"); read != nil {
		picked["annotations"] = read.entries(annotations)
	}
	return picked
}

func (r *reads) entries(texts map[string]string) map[string]any {
	if r.all {
		return value.Map(texts)
	}
	picked := map[string]any{}
	for _, key := range r.keys {
		if text, found := texts[key]; found {
			picked[key] = text
		}
	}
	return picked
}

// Digest identifies the labels and annotations of the namespace and the service account
// that the template may read, or is "" if it reads none. Pods record it, so its value must not change.
func (e *Engine) Digest(in *Input) string {
	namespace, account := e.reads.of("Namespace"), e.reads.of("ServiceAccount")
	if cmp.Or(namespace.of("labels"), namespace.of("annotations"), account.of("labels"), account.of("annotations")) == nil {
		return ""
	}
	text := make([]byte, 0, 512)
	text = namespace.of("labels").appendEntries(text, in.Namespace.Labels)
	text = namespace.of("annotations").appendEntries(text, in.Namespace.Annotations)
	text = account.of("labels").appendEntries(text, in.ServiceAccount.Labels)
	text = account.of("annotations").appendEntries(text, in.ServiceAccount.Annotations)
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:6])
}

// appendEntries gives each text its length, so that no two maps look alike.
func (r *reads) appendEntries(out []byte, texts map[string]string) []byte {
	var keys []string
	switch {
	case r != nil && r.all:
		keys = slices.Sorted(maps.Keys(texts))
	case r != nil:
		keys = r.keys
	}
	for _, key := range keys {
		if value, found := texts[key]; found {
			out = append(binary.AppendUvarint(out, uint64(len(key))+1), key...)
			out = append(binary.AppendUvarint(out, uint64(len(value))), value...)
		}
	}
	return append(out, 0)
}
