package templates

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/render"
)

// Pods record their template's hash, so what goes into it must not change:
// another value would mark every injected pod outdated.

// canonical returns what the hash covers of a template file, whatever its layout.
func canonical(h header, t *Template, values map[string]any) []any {
	h.Description, h.Lint, h.Params, h.Rollout = "", render.Lint{}, nil, nil
	h.Apply = cmp.Or(h.Apply, "always")
	h.OnError = cmp.Or(h.OnError, "deny")
	h.Position.InitContainers = cmp.Or(h.Position.InitContainers, "first")
	h.Position.Containers = cmp.Or(h.Position.Containers, "last")
	h.Match.Kinds, h.Match.Operations = t.match.kinds, t.match.operations
	var params [][]any
	for _, p := range t.Params {
		declared := []any{p.Name, p.Type, p.Required, p.Enum, p.Pattern, p.Min, p.Max}
		if len(p.Annotations) > 0 {
			declared = append(declared, p.Annotations)
		}
		params = append(params, declared)
	}
	return []any{inHashOrder(h), params, values}
}

// inHashOrder returns a header's JSON with its keys in the order that stored hashes were made
// with, so that the order of the Go fields does not matter. Newer keys go first, by name.
func inHashOrder(h header) json.RawMessage {
	stored := []string{"apply", "match", "optOut", "required", "priority", "onError", "position", "override", "template", "optIn", "combine", "tolerate"}
	object, _ := jsontree.Parse(encode(h), nil) // It is JSON that was just written.
	members := slices.Clone(object.Items())
	slices.SortFunc(members, func(a, b *jsontree.Node) int {
		return cmp.Or(cmp.Compare(slices.Index(stored, a.Key()), slices.Index(stored, b.Key())), cmp.Compare(a.Key(), b.Key()))
	})
	return jsontree.Object(members...).JSON()
}

// digest hashes data by its JSON, in which map keys are sorted.
func digest(parts ...any) string {
	sum := sha256.Sum256(encode(parts))
	return hex.EncodeToString(sum[:])
}

func encode(data any) []byte {
	text, err := json.Marshal(data)
	if err != nil {
		panic("templates: data that was loaded does not encode: " + err.Error())
	}
	return text
}
