package inject_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/testbed/seeded"
)

// Names come from small sets, so that pods and templates collide often.

// some returns up to three of the keys, each made into an item, with commas between.
func some(t *rapid.T, label string, keys []string, item func(key string) string) string {
	var items []string
	for _, key := range rapid.SliceOfNDistinct(rapid.SampledFrom(keys), 0, 3, rapid.ID).Draw(t, label) {
		items = append(items, item(key))
	}
	return strings.Join(items, ", ")
}

// field is left out if it is empty, as the API server leaves it out.
func field(name, brackets, items string) string {
	if items == "" {
		return ""
	}
	return name + ": " + brackets[:1] + items + brackets[1:] + ", "
}

func pick(t *rapid.T, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }

func drawEdits(t *rapid.T, modes ...string) string {
	return field("env", "[]", some(t, "env", []string{"A", "B", "C", "D"}, func(name string) string {
		mode := pick(t, modes...)
		if !strings.Contains(mode, "pend") && !strings.Contains(mode, "union") && rapid.IntRange(0, 4).Draw(t, "source") == 0 {
			return "{name: " + name + mode + ", valueFrom: {fieldRef: {fieldPath: metadata.name}}}"
		}
		return "{name: " + name + mode + ", value: '" + pick(t, "p", "q", "p q", "p,r", "", "$(B)", "é\"") + "'}"
	})) + field("envFrom", "[]", some(t, "envFrom", []string{"s", "t"}, func(name string) string {
		return "{secretRef: {name: " + name + "}}"
	})) + field("volumeMounts", "[]", some(t, "mounts", []string{"/a", "/b", "/c"}, func(path string) string {
		return "{name: shared, mountPath: " + path + "}"
	}))
}

func drawMetadata(t *rapid.T) string {
	return field("labels", "{}", some(t, "labels", []string{"a", "b", "x/y"}, func(key string) string { return key + ": " + pick(t, "p", "q", "''") }))
}

func drawSpec(t *rapid.T) string {
	return "volumes: [{name: shared, emptyDir: {}}], " +
		field("tolerations", "[]", some(t, "tolerations", []string{"a", "b", "c"}, func(key string) string { return "{key: " + key + ", operator: Exists}" })) +
		field("securityContext", "{}", some(t, "security", []string{"runAsUser", "fsGroup"}, func(key string) string { return key + ": " + pick(t, "0", "7") })) +
		pick(t, "", "hostname: p, ", "hostname: q, ")
}

func drawPod(t *rapid.T) []byte {
	container := func(name string) string {
		return "{name: " + name + ", image: own, newerField: [1], resources: {limits: {cpu: '0.5'}}, " + drawEdits(t, "") + "}"
	}
	return toJSON(t, "metadata: {name: web, "+drawMetadata(t)+"}\nspec: {newerField: 9007199254740993, "+drawSpec(t)+
		field("initContainers", "[]", some(t, "init", []string{"migrate", "i1"}, container))+
		"containers: ["+container("app")+", "+some(t, "containers", []string{"worker", "c1"}, container)+"]}")
}

func drawTemplates(t *rapid.T, headers []string, modes ...string) set {
	container := func(name string) string { return "{name: " + name + ", image: ours}" }
	drawn := set{}
	for i := range rapid.IntRange(1, 4).Draw(t, "templates") {
		drawn[fmt.Sprint("t", i)] = pick(t, headers...) + "\n---\nmetadata: {" + drawMetadata(t) + "}\nspec: {" + drawSpec(t) +
			field("initContainers", "[]", some(t, "init", []string{"i1", "i2", "i3"}, container)) +
			field("containers", "[]", some(t, "containers", []string{"c1", "c2", "c3"}, container)) + "}\n" +
			"appContainers: [{include: [" + pick(t, "", "init", "injected") + "], " + drawEdits(t, modes...) + "}]"
	}
	return drawn
}

var (
	plainHeaders = []string{"", "priority: -1", "position: {containers: first, initContainers: last}"}
	addingModes  = []string{"", ", mode: append", ", mode: prepend", ", mode: union"}
)

// holds reports whether all of before is in after, in its order. A variable may have gained text.
func holds(after, before *jsontree.Node) bool {
	switch {
	case before.Kind() == jsontree.KindObject:
		return !slices.ContainsFunc(before.Items(), func(member *jsontree.Node) bool {
			moved := member.Key() == "valueFrom" && strings.Contains(after.Get("value").Str(), "_ORIGINAL)")
			return !moved && !holds(after.Get(member.Key()), member)
		})
	case before.Kind() == jsontree.KindArray:
		rest := after.Items()
		for _, item := range before.Items() {
			found := slices.IndexFunc(rest, func(n *jsontree.Node) bool { return holds(n, item) })
			if rest = rest[found+1:]; found < 0 {
				return false
			}
		}
		return true
	case before.Key() == "value":
		return after != nil && strings.Contains(after.Str(), before.Str())
	}
	return after != nil && after.Text() == before.Text()
}

func TestInjectionOnlyAddsAndCanBeUndone(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		injector, sent := drawTemplates(t, plainHeaders, addingModes...).injector(t), drawPod(t)
		got, result := admit(t, injector, request(t, sent))
		if result.Denial != nil {
			t.Fatalf("denied: %v", result.Denial)
		}
		root := parse(t, got)
		if !holds(root, parse(t, sent)) {
			t.Fatalf("something was lost:\n%s\n%s", sent, got)
		}
		for _, c := range slices.Concat(root.Get("spec", "containers").Items(), root.Get("spec", "initContainers").Items()) {
			var variables []string
			must(t, json.Unmarshal(at(c, "env * name"), &variables))
			if slices.Sort(variables); len(slices.Compact(variables)) != c.Get("env").Len() {
				t.Fatalf("a variable is repeated: %s", c.JSON())
			}
		}
		injector.Undo(root)
		sameJSON(t, "undone", sent, root.JSON())
	})
}

func TestASecondCallChangesNothing(t *testing.T) {
	headers := append(slices.Clone(plainHeaders), "required: true", "override: [spec.hostname, metadata.labels]")
	seeded.Check(t, func(t *rapid.T) {
		injector := drawTemplates(t, headers, append(slices.Clone(addingModes), ", mode: replace")...).injector(t)
		got, result := admit(t, injector, request(t, drawPod(t)))
		if result.Denial != nil {
			if result.Denial.Reason != "required" {
				t.Fatalf("denied: %v", result.Denial)
			}
			return
		}
		if _, again := admit(t, injector, request(t, got)); again.Denial != nil || len(again.Patch) > 0 {
			t.Fatalf("%s\ngets %v %s", got, again.Denial, again.Patch)
		}
		if unmet := injector.Unmet(t.Context(), request(t, got)); len(unmet) > 0 {
			t.Fatalf("%s\nis not valid: %v", got, unmet)
		}
	})
}

func TestAStrippedStatusDoublesNothing(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		injector := drawTemplates(t, plainHeaders, addingModes[:3]...).injector(t)
		got, _ := admit(t, injector, request(t, drawPod(t)))
		if _, again := admit(t, injector, request(t, without(t, got, statusKey))); again.Denial != nil || len(again.Patch) > 0 {
			t.Fatalf("%s\ngets %v %s", got, again.Denial, again.Patch)
		}
	})
}

func FuzzStatus(f *testing.F) {
	injector := set{"a": sidecar + "\n" + appendA, "r": required + "metadata: {labels: {of: {{ len .Pod.spec.containers }} }}"}.injector(f)
	injected, _ := admit(f, injector, request(f, pod(f, "", ownA)))
	f.Add(parse(f, injected).Get("metadata", "annotations", statusKey).Str())
	f.Add(`{"v":1,"templates":[{"name":"a","added":{"spec":["hostname"],"apps":[{"in":["app"],"env":[{"key":"A","at":-1,"length":99}]}]}}]}`)
	f.Fuzz(func(t *testing.T, status string) {
		root := parse(t, pod(t, "metadata: {annotations: {a: b}}", ownA))
		root.Get("metadata", "annotations").Set(statusKey, jsontree.String(status))
		got, result := admit(t, injector, request(t, root.JSON()))
		if result.Denial != nil && result.Denial.Reason != "limit" {
			t.Fatalf("denied: %v", result.Denial)
		} else if result.Denial == nil {
			sameJSON(t, "containers", toJSON(t, "[app, side]"), at(parse(t, got), names))
			sameJSON(t, "labels", toJSON(t, "{of: '1'}"), at(parse(t, got), "metadata labels"))
		}
		injector.Undo(root)
	})
}
