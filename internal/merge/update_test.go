package merge

import (
	"maps"
	"slices"
	"testing"
)

func TestWhichContainersAnUpdateIsAbout(t *testing.T) {
	old := tree(t, "spec: {initContainers: [{name: init, image: a}], containers: [{name: app, image: a}, {name: side, image: a}], ephemeralContainers: [{name: old, image: a}]}")
	pod := tree(t, "spec: {initContainers: [{name: init, image: b}], containers: [{name: app, image: b}, {name: side, image: a}, {name: invalid, image: a}], "+
		"ephemeralContainers: [{name: old, image: b}, {name: new, image: a}]}")
	same(t, "updated", slices.Sorted(maps.Keys(Updated(pod, old))), []string{"app", "init", "new"})
}
