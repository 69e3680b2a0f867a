package templates

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

// Pods record their template's hash, so what goes into it must not change:
// another value would mark every injected pod outdated.

// canonical returns what the hash covers of a template file, whatever its layout.
func canonical(h header, t *Template, values map[string]any) []any {
	h.Description, h.Lint, h.Params, h.Rollout = "", lintHeader{}, nil, nil
	h.Apply = cmp.Or(h.Apply, "always")
	h.OnError = cmp.Or(h.OnError, "deny")
	h.Position = positionHeader{InitContainers: cmp.Or(h.Position.InitContainers, "first"), Containers: cmp.Or(h.Position.Containers, "last")}
	h.Match.Kinds, h.Match.Operations = t.match.kinds, t.match.operations
	var params [][]any
	for _, p := range t.Params {
		declared := []any{p.Name, p.Type, p.Required, p.Enum, p.Pattern, p.Min, p.Max}
		if len(p.Annotations) > 0 {
			declared = append(declared, p.Annotations)
		}
		params = append(params, declared)
	}
	return []any{h, params, values}
}

// digest hashes data by its JSON, in which map keys are sorted.
func digest(parts ...any) string {
	text, err := json.Marshal(parts)
	if err != nil {
		panic("templates: data that was loaded does not encode: " + err.Error())
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}
