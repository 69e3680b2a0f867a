package podspec

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"path"
	"strings"

	"github.com/injector/injector/internal/jsontree"
)

// KeyOf returns what tells an item from the others in its field.
func (f *Field) KeyOf(item *jsontree.Node) string {
	switch {
	case f.Key != nil:
		return f.Key(item)
	case f.IsList():
		return f.Digest("", item, 6)
	}
	return item.Key()
}

// Digest returns some bytes of a hash that two items share if the API server would store them alike.
func (f *Field) Digest(key string, item *jsontree.Node, size int) string {
	if f.Afterwards != nil {
		item = f.Afterwards(item, nil, nil)
	}
	sum := sha256.Sum256(f.Type.At(key).Canonical(item))
	return hex.EncodeToString(sum[:size])
}

// Equal reports whether the API server would store two items alike.
func (f *Field) Equal(key string, a, b *jsontree.Node) bool { return f.Type.At(key).Equal(a, b) }

// IsStoredAs reports whether an item of a pod is the wanted one, but for what the API server has added afterwards.
func (f *Field) IsStoredAs(key string, item, want, pod *jsontree.Node) bool {
	afterwards := f.ItemRow(key).Afterwards
	return f.Equal(key, item, want) || (afterwards != nil && f.Equal(key, afterwards(item, want, pod), want))
}

// keyParts joins the parts of a key. The status annotation lists only the first.
const keyParts = ", "

// Listed returns a key as the status annotation lists it.
func (f *Field) Listed(key string) string {
	if f.Repeats == Freely {
		key, _, _ = strings.Cut(key, keyParts)
	}
	return key
}

func byField(name string) func(*jsontree.Node) string {
	return func(item *jsontree.Node) string { return item.StrAt(name) }
}

func spreadKey(constraint *jsontree.Node) string {
	return constraint.StrAt("topologyKey") + keyParts + constraint.StrAt("whenUnsatisfiable")
}

func portKey(port *jsontree.Node) string {
	return port.Get("containerPort").Text() + "/" + cmp.Or(port.StrAt("protocol"), "TCP")
}

func mountKey(mount *jsontree.Node) string { return CleanPath(mount.StrAt("mountPath")) }

// CleanPath returns a path within a container as the kubelet takes it.
func CleanPath(written string) string {
	if !strings.HasPrefix(written, "/") {
		written = "/" + written
	}
	return path.Clean(written)
}

// keyedList returns the row of a list whose items have a key, by the last part of its name.
func keyedList(list string) *Field {
	for _, table := range [...]*Table{ContainerFields(), PodFields()} {
		for _, f := range table.Rows {
			if f.Key != nil && f.Path[len(f.Path)-1] == list {
				return f
			}
		}
	}
	return nil
}

// IsKeyed reports whether the items of a list, such as "env", have a key.
func IsKeyed(list string) bool { return keyedList(list) != nil }

// ItemKey returns the key of an item of a list, such as "env". In a list with no key, that is the item's JSON.
func ItemKey(list string, item *jsontree.Node) string {
	if f := keyedList(list); f != nil {
		return f.Key(item)
	}
	return string(item.JSON())
}
