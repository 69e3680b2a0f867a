package inject

import (
	"crypto/sha256"
	"encoding/hex"
	"path"
	"strings"
	"sync"

	"github.com/injector/injector/internal/core/apitype"
	"github.com/injector/injector/internal/jsontree"
)

// A place is a list or map that templates add to, item by item.
type place struct {
	name string   // as the status, messages and override spell it
	path []string // from the object, or from a container
	typ  *apitype.Type
	// keyField names a list's items. Without one, equal items are the same item.
	keyField string
	// repeats means that several items may have one key, and all of them count.
	repeats bool
}

type placeTable struct {
	byName map[string]*place // those of the object
	inApp  map[string]*place // those of a container

	labels, annotations, spec, nodeSelector *place
	initContainers, containers, volumes     *place
	env, envFrom, mounts                    *place
}

var places = sync.OnceValue(func() *placeTable {
	keyFields := map[string]string{
		"containers": "name", "initContainers": "name", "volumes": "name", "imagePullSecrets": "name",
		"schedulingGates": "name", "resourceClaims": "name", "options": "name", "env": "name",
		"hostAliases": "ip", "readinessGates": "conditionType", "topologySpreadConstraints": "topologyKey",
		"volumeMounts": "mountPath",
	}
	t := &placeTable{byName: map[string]*place{}, inApp: map[string]*place{}}
	add := func(to map[string]*place, within *apitype.Type, name string) *place {
		steps := strings.Split(name, ".")
		to[name] = &place{name: name, path: steps, typ: within.At(steps...), keyField: keyFields[steps[len(steps)-1]]}
		return to[name]
	}
	pod := apitype.Pod()
	for _, parent := range []string{"spec", "spec.dnsConfig"} {
		fields := add(t.byName, pod, parent).typ
		for _, field := range fields.Names() {
			if fields.At(field).IsList() {
				add(t.byName, pod, parent+"."+field)
			}
		}
	}
	t.byName["spec.hostAliases"].repeats, t.byName["spec.topologySpreadConstraints"].repeats = true, true
	add(t.byName, pod, "spec.securityContext")
	t.labels, t.annotations = add(t.byName, pod, "metadata.labels"), add(t.byName, pod, "metadata.annotations")
	t.spec, t.nodeSelector = t.byName["spec"], add(t.byName, pod, "spec.nodeSelector")
	t.initContainers, t.containers, t.volumes = t.byName["spec.initContainers"], t.byName["spec.containers"], t.byName["spec.volumes"]
	container := t.containers.typ.At("")
	t.env, t.envFrom, t.mounts = add(t.inApp, container, "env"), add(t.inApp, container, "envFrom"), add(t.inApp, container, "volumeMounts")
	return t
})

// within returns the place under a key, or nil if what is under the key is one item.
func (p *place) within(key string) *place {
	var name [64]byte
	return places().byName[string(append(append(append(name[:0], p.name...), '.'), key...))]
}

func (p *place) holdsContainers() bool {
	return p == places().containers || p == places().initContainers
}

// keyOf returns what tells an item from the others in its place.
func (p *place) keyOf(n *jsontree.Node) string {
	switch {
	case !p.typ.IsList():
		return n.Key()
	case p.keyField == "":
		return digest(p.typ.At("").Canonical(n), 6)
	case p.keyField == "mountPath":
		written := n.Get(p.keyField).Str()
		if !strings.HasPrefix(written, "/") {
			written = "/" + written
		}
		return path.Clean(written)
	}
	return n.Get(p.keyField).Str()
}

// clue returns a text that the JSON of the list item with a key must hold.
func (p *place) clue(key string) string {
	switch p.keyField {
	case "":
		return ""
	case "mountPath":
		return key[strings.LastIndexByte(key, '/')+1:]
	}
	return key
}

func digest(text []byte, size int) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:size])
}

// An item is one thing in a place.
type item struct {
	place     *place
	container string // for the places of a container
	key       string
}

func (i item) String() string {
	text := i.place.name
	if i.container != "" {
		text = "containers[" + clip(i.container) + "]." + text
	}
	if i.place.typ.IsList() {
		return text + "[" + clip(i.key) + "]"
	}
	return text + "." + clip(i.key)
}

func (i item) equal(a, b *jsontree.Node) bool { return i.place.typ.At(i.key).Equal(a, b) }
