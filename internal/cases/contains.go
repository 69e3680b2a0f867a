// expect.contains holds a part of the result. This one passes for any pod whose container "app" has TZ=UTC among its
// variables and no workingDir:
//
//	spec:
//	  containers:
//	  - name: app
//	    env: [{name: TZ, value: UTC}]
//	    workingDir: null
//
// The result is cut down to the shape of the part. The test passes if the two are then equal, a failure shows their
// difference, and --update writes what was cut out.

package cases

import (
	"encoding/json"
	"reflect"
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/pkg/inject"
)

// partOf cuts an injected object down to the shape of a wanted part. The part is of the object's pod template,
// unless it is spelt as a part of the object: with a kind, or with the keys that lead to that template.
func partOf(object, wanted []byte, targets []inject.Target) (json.RawMessage, error) {
	whole, err := jsontree.Parse(object, nil)
	if err != nil {
		return nil, err
	}
	part, err := jsontree.Parse(wanted, nil)
	if err != nil {
		return nil, err
	}
	if len(targets) > 1 && part.Get("kind") == nil {
		path := targets[1].Path
		if podspec.Follow(part, path[:min(2, len(path))]) == nil {
			whole = podspec.Follow(whole, path)
		}
	}
	var have, want any
	if err := json.Unmarshal(whole.JSON(), &have); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(wanted, &want); err != nil {
		return nil, err
	}
	return json.Marshal(cutDown(have, want))
}

// cutDown returns what have has in the places that want speaks of.
func cutDown(have, want any) any {
	switch want := want.(type) {
	case map[string]any:
		members, isMap := have.(map[string]any)
		if !isMap && (have != nil || len(want) == 0) {
			return have
		}
		cut := map[string]any{}
		for key, inner := range want {
			cut[key] = cutDown(members[key], inner)
		}
		return cut
	case []any:
		if items, isList := have.([]any); isList {
			return cutDownList(items, want)
		}
		if have == nil && len(want) == 0 {
			return want // Kubernetes makes no difference between an empty list and none.
		}
	}
	return have
}

// cutDownList takes for each wanted item, in any order, one that has all of it, or else the one of its name.
// If there is neither, or if no item is wanted, the whole list is shown.
func cutDownList(items, wanted []any) []any {
	var cut []any
	for _, want := range wanted {
		at := slices.IndexFunc(items, func(item any) bool { return reflect.DeepEqual(cutDown(item, want), want) })
		if at < 0 {
			at = slices.IndexFunc(items, func(item any) bool { return nameOf(want) != "" && nameOf(item) == nameOf(want) })
		}
		if at < 0 {
			return items
		}
		cut = append(cut, cutDown(items[at], want))
	}
	if cut == nil {
		return items
	}
	return cut
}

func nameOf(item any) string {
	members, _ := item.(map[string]any)
	name, _ := members["name"].(string)
	return name
}
