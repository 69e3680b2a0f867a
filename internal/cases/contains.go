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
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/message"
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
	isOfPod := false
	if len(targets) > 1 && part.Get("kind") == nil {
		path := targets[1].Path
		isOfPod = podspec.Follow(part, path[:min(2, len(path))]) == nil
		if isOfPod {
			whole = podspec.Follow(whole, path)
		}
	}
	for _, path := range podPaths(targets, isOfPod) {
		if err := checkFields(strings.Join(path, "."), podspec.PodType(), podspec.Follow(part, path), []*jsontree.Node{podspec.Follow(whole, path)}); err != nil {
			return nil, err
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

// podPaths returns the places where a part may describe a pod.
func podPaths(targets []inject.Target, isOfPod bool) [][]string {
	if isOfPod {
		return [][]string{nil}
	}
	var paths [][]string
	for _, target := range targets {
		if target.IsPod {
			paths = append(paths, target.Path)
		}
	}
	return paths
}

// checkFields refuses a field that no pod has, since "volume: null" would pass for ever. results are the result's values
// at the part's place, from every item of the lists on the way. A field that one of them has is newer than ours, and passes.
func checkFields(path string, typ *podspec.Type, part *jsontree.Node, results []*jsontree.Node) error {
	if typ == nil {
		return nil
	}
	for i, inner := range part.Items() {
		key, at := "", fmt.Sprintf("%s[%d]", path, i)
		if part.Kind() == jsontree.KindObject {
			key = inner.Key()
			at = strings.TrimPrefix(path+"."+key, ".")
		}
		found := within(results, key)
		if key != "" && typ.Kind == podspec.Struct && typ.At(key) == nil && len(found) == 0 {
			return fmt.Errorf("contains: %s: unknown field%s", at, message.DidYouMean(key, typ.Names()))
		}
		if err := checkFields(at, typ.At(key), inner, found); err != nil {
			return err
		}
	}
	return nil
}

// within returns the items of the lists among some values, and what the maps have under a key.
func within(values []*jsontree.Node, key string) []*jsontree.Node {
	var found []*jsontree.Node
	for _, value := range values {
		if value.Kind() == jsontree.KindArray {
			found = append(found, value.Items()...)
		} else if member := value.Get(key); member != nil {
			found = append(found, member)
		}
	}
	return found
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
