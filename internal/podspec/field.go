package podspec

import (
	"strings"
	"sync"
)

// A Table is the rows of an object or of a container.
type Table struct {
	// Root stands for the object or container itself. Its name is empty.
	Root   *Field
	Rows   []*Field
	byName map[string]*Field
}

// PodFields returns the rows of a pod. Other kinds have only those of its metadata.
var PodFields = sync.OnceValue(func() *Table { return newTable(PodType(), podRows()) })

// ContainerFields returns the rows of a container.
var ContainerFields = sync.OnceValue(func() *Table {
	return newTable(PodType().At("spec", "containers", ""), containerRows())
})

func newTable(root *Type, rows []Field) *Table {
	t := &Table{Root: &Field{Strategy: Members, Type: root, rows: map[string]*Field{}}}
	t.byName = map[string]*Field{"": t.Root}
	for i := range rows {
		f := &rows[i]
		f.Path = strings.Split(f.Name, ".")
		f.Type = root.At(f.Path...)
		f.rows = map[string]*Field{}
		f.Parent = t.byName[strings.Join(f.Path[:len(f.Path)-1], ".")]
		if f.Parent != nil {
			f.Parent.rows[f.Path[len(f.Path)-1]] = f
		}
		if f.Within != "" {
			t.byName[f.Within].inner = append(t.byName[f.Within].inner, f)
		}
		t.byName[f.Name] = f
		t.Rows = append(t.Rows, f)
	}
	return t
}

// Named returns a row, or nil.
func (t *Table) Named(name string) *Field { return t.byName[name] }

// Row returns the row of one of a field's members, or nil.
func (f *Field) Row(key string) *Field { return f.rows[key] }

// Inner returns the rows that edit within a whole value.
func (f *Field) Inner() []*Field { return f.inner }

// IsList reports whether the field's items are those of a list, not the members of a map.
func (f *Field) IsList() bool { return f.Type.IsList() }

// ItemRow returns the row that says what the API server does to an item: a member's own, if it has one.
func (f *Field) ItemRow(key string) *Field {
	if row := f.rows[key]; row != nil {
		return row
	}
	return f
}

// ItemName spells an item for a message, such as spec.volumes[logs] or metadata.labels.team.
func (f *Field) ItemName(key string) string {
	switch {
	case f.IsList():
		return f.Name + "[" + key + "]"
	case f.Name == "" || key == "":
		return f.Name + key
	}
	return f.Name + "." + key
}
