package drift

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/injector/injector/internal/jsontree"
)

const reordered = ": the order changes"

// String says in one line what changes. Of a whole container it gives only the image.
func (d Difference) String() string {
	switch {
	case d.Before == nil && d.After == nil:
		return d.Path + reordered
	case d.Before == nil:
		return "adds " + d.Path + ": " + brief(d.After)
	case d.After == nil:
		return "removes " + d.Path + ": " + brief(d.Before)
	}
	return d.Path + ": " + string(d.Before.JSON()) + " -> " + string(d.After.JSON())
}

func brief(value *jsontree.Node) string { return string(cmp.Or(value.Get("image"), value).JSON()) }

// DiffLines writes differences as a diff does, sorted by path. A change to every
// one of the pod's own containers is written once, under spec.containers[*].
func DiffLines(differences []Difference, own *jsontree.Node) []string {
	var lines []diffLine
	for _, d := range differences {
		if before, after := d.Before.Str(), d.After.Str(); hasLines(before) && hasLines(after) {
			lines = append(lines, diffLine{" ", d.Path, ":" + changedLines(before, after)})
			continue
		}
		if d.Before != nil {
			lines = append(lines, diffLine{"-", d.Path, ": " + string(d.Before.JSON())})
		}
		if d.After != nil {
			lines = append(lines, diffLine{"+", d.Path, ": " + string(d.After.JSON())})
		}
		if d.Before == nil && d.After == nil {
			lines = append(lines, diffLine{" ", d.Path, reordered})
		}
	}
	generalise(lines, own.Get("spec", "containers").Items())
	slices.SortFunc(lines, func(a, b diffLine) int {
		// A removal goes before an addition.
		return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(b.sign, a.sign), cmp.Compare(a.value, b.value))
	})
	var texts []string
	for _, l := range slices.Compact(lines) {
		texts = append(texts, strings.Split(l.sign+" "+l.path+l.value, "\n")...)
	}
	return texts
}

func hasLines(text string) bool { return strings.Contains(strings.TrimSuffix(text, "\n"), "\n") }

// changedLines returns the lines of a file's text that change, and some around them. Each follows a line break, and is indented.
func changedLines(before, after string) string {
	var out strings.Builder
	const headers = 2
	for _, line := range slices.Collect(strings.Lines(udiff.Unified("", "", before, after)))[headers:] {
		sign, rest := line[:1], strings.TrimSuffix(line[1:], "\n")
		if sign == "@" || sign == `\` {
			sign, rest = " ", sign+rest
		}
		out.WriteString("\n" + sign + "   " + rest)
	}
	return out.String()
}

type diffLine struct{ sign, path, value string }

func generalise(lines []diffLine, apps []*jsontree.Node) {
	general := map[int]diffLine{}
	counts := map[diffLine]int{}
	for i, l := range lines {
		for _, app := range apps {
			rest, found := strings.CutPrefix(l.path, "spec.containers["+app.Get("name").Str()+"].")
			if found {
				general[i] = diffLine{l.sign, "spec.containers[*]." + rest, l.value}
				counts[general[i]]++
			}
		}
	}
	for i, l := range general {
		if counts[l] == len(apps) {
			lines[i] = l
		}
	}
}
