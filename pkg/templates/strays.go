package templates

import (
	"maps"
	"slices"
	"strings"

	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/internal/render"
	"github.com/injector/injector/internal/render/value"
)

// StrayValue is a key of templateValues that its template neither has under values nor reads. With
// `templateValues: {logs: {destintion: prod.example.com}}`, production would get the default destination.
type StrayValue struct {
	// Key is such as image.tag, and Hint suggests the key that was meant, if one is near.
	Key, Hint string
}

// StrayValues is for lint, and may change in any release.
func (t *Template) StrayValues() []StrayValue {
	var strays []StrayValue
	for _, layer := range t.layers {
		strays = append(strays, strayValues(t.engine, t.declared, layer, []string{"Values"})...)
	}
	return strays
}

// strayValues goes through a map of a layer, beside the declared values at the same path.
func strayValues(engine *render.Engine, declared map[string]any, layer *value.Node, path []string) []StrayValue {
	if layer.Kind != value.MapNode {
		return nil
	}
	var strays []StrayValue
	for key, given := range layer.Entries() {
		keyPath := append(slices.Clip(path), key.Text)
		own, isDeclared := declared[key.Text]
		switch {
		case engine.Reads(keyPath...):
			below, _ := own.(map[string]any)
			strays = append(strays, strayValues(engine, below, given, keyPath)...)
		case !isDeclared:
			hint := message.DidYouMean(key.Text, slices.Sorted(maps.Keys(declared)))
			strays = append(strays, StrayValue{Key: strings.Join(keyPath[1:], "."), Hint: hint})
		}
	}
	return strays
}
