package fleet

import (
	"bytes"
	"slices"
	"strings"

	"github.com/injector/injector/internal/core/apitype"
	"github.com/injector/injector/internal/jsontree"
)

// diffPods lists the differences between two injections of one pod, by path and
// not by line, so that unlike workloads with the same change get the same text.
func diffPods(before, after, own *jsontree.Node, statusKey string) []string {
	d := differ{ignored: "metadata.annotations." + statusKey}
	d.value("", apitype.Pod(), before, after)
	return withoutAppNames(d.lines, own.Get("spec", "containers").Items())
}

type differ struct {
	ignored string
	lines   []string
}

func (d *differ) value(path string, typ *apitype.Type, before, after *jsontree.Node) {
	kind := max(before.Kind(), after.Kind())
	isWholeItem := strings.HasSuffix(path, "]") && (before == nil || after == nil)
	switch {
	case path == d.ignored || bytes.Equal(before.JSON(), after.JSON()):
	case kind == jsontree.KindObject && !isWholeItem && before.Len()+after.Len() > 0:
		for _, key := range keysOf(before, after, (*jsontree.Node).Key) {
			d.value(strings.TrimPrefix(path+"."+key, "."), typ.At(key), before.Get(key), after.Get(key))
		}
	case kind == jsontree.KindArray && !strings.HasSuffix(path, ".args") && !strings.HasSuffix(path, ".command"):
		d.list(path, typ.At(""), before, after)
	case !typ.Equal(before, after):
		d.line("-", path, before)
		d.line("+", path, after)
	}
}

func (d *differ) line(sign, path string, value *jsontree.Node) {
	if value != nil {
		d.lines = append(d.lines, sign+" "+path+": "+string(value.JSON()))
	}
}

func (d *differ) list(path string, typ *apitype.Type, before, after *jsontree.Node) {
	nameOf := func(item *jsontree.Node) string {
		if mountPath := item.Get("mountPath").Str(); mountPath != "" {
			return mountPath
		}
		return item.Get("name").Str()
	}
	keyOf := func(item *jsontree.Node) string {
		if name := nameOf(item); name != "" {
			return name
		}
		return string(typ.Canonical(item))
	}
	index := func(list *jsontree.Node) map[string]*jsontree.Node {
		items := make(map[string]*jsontree.Node, list.Len())
		for _, item := range list.Items() {
			items[keyOf(item)] = item
		}
		return items
	}
	was, is := index(before), index(after)
	for _, key := range keysOf(before, after, keyOf) {
		name := max(nameOf(was[key]), nameOf(is[key]))
		d.value(path+"["+name+"]", typ, was[key], is[key])
	}
	shared := func(list *jsontree.Node) []string {
		return slices.DeleteFunc(keysOf(list, nil, keyOf), func(key string) bool { return was[key] == nil || is[key] == nil })
	}
	if strings.HasSuffix(path, "ontainers") && !slices.Equal(shared(before), shared(after)) {
		d.lines = append(d.lines, "  "+path+": the order changes")
	}
}

// keysOf returns the keys of two maps or lists, each once.
func keysOf(a, b *jsontree.Node, keyOf func(*jsontree.Node) string) []string {
	var keys []string
	seen := map[string]bool{}
	for _, item := range slices.Concat(a.Items(), b.Items()) {
		if key := keyOf(item); !seen[key] {
			keys, seen[key] = append(keys, key), true
		}
	}
	return keys
}

// withoutAppNames writes a change to every one of the pod's own containers once, under *, and sorts by path.
func withoutAppNames(lines []string, apps []*jsontree.Node) []string {
	general, counts := make([]string, len(lines)), map[string]int{}
	for i, line := range lines {
		for _, app := range apps {
			if rest, found := strings.CutPrefix(line[2:], "spec.containers["+app.Get("name").Str()+"]."); found {
				general[i] = line[:2] + "spec.containers[*]." + rest
				counts[general[i]]++
			}
		}
	}
	for i := range lines {
		if general[i] != "" && counts[general[i]] == len(apps) {
			lines[i] = general[i]
		}
	}
	pathOf := func(line string) string {
		path, _, _ := strings.Cut(line[2:], ": ")
		return path
	}
	slices.SortStableFunc(lines, func(a, b string) int {
		if order := strings.Compare(pathOf(a), pathOf(b)); order != 0 {
			return order
		}
		return strings.Compare(b, a) // A removal goes before an addition.
	})
	return slices.Compact(lines)
}
