// Helm reads a values file as YAML 1.1 and keeps no spelling. By the time the chart sees "tag: 1.10" it is the
// number 1.1, and nothing in the cluster can tell. Only a reader of the file can, so the commands do.

package source

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	helmyaml "sigs.k8s.io/yaml"

	"github.com/injector/injector/pkg/manifest"
)

// A respelling is a key or value, written without quotes, that Helm writes out in another way.
type respelling struct {
	line         int
	written, now string
	// isHarmless means that it still says the same, as when "off" becomes "false".
	isHarmless bool
}

// changedByHelm finds the values of templates and recipes that would not reach them as they are written.
func changedByHelm(path string, text []byte) []*manifest.Error {
	var errs []*manifest.Error
	for _, section := range sections(parseSpelling(text)) {
		for _, r := range respellings(section, "") {
			if !r.isHarmless {
				cause := fmt.Sprintf("Helm turns %s into %s; write %q to keep it as it is, or %s if that is what you mean", r.written, r.now, r.written, r.now)
				errs = append(errs, &manifest.Error{File: path, Line: r.line, Cause: cause})
			}
		}
	}
	return errs
}

// sections returns the parts of some values that become template files, also those that a merge key brings in.
func sections(values *yaml.Node) []*yaml.Node {
	var found []*yaml.Node
	switch values.Kind {
	case yaml.AliasNode:
		return sections(values.Alias)
	case yaml.SequenceNode:
		for _, merged := range values.Content {
			found = append(found, sections(merged)...)
		}
	case yaml.MappingNode:
		for pair := range slices.Chunk(values.Content, 2) {
			switch pair[0].Value {
			case "templates", "recipes", "templateValues", "sharedValues":
				found = append(found, pair[1])
			case "<<":
				found = append(found, sections(pair[1])...)
			}
		}
	}
	return found
}

// parseSpelling returns the first document of a text that manifest.Parse has accepted, or an empty node.
func parseSpelling(text []byte) *yaml.Node {
	var document yaml.Node
	if yaml.Unmarshal(text, &document) != nil || len(document.Content) == 0 {
		return new(yaml.Node)
	}
	return document.Content[0]
}

// respellings looks at all that is in n, which stands under a key.
func respellings(n *yaml.Node, key string) []respelling {
	var found []respelling
	switch n.Kind {
	case yaml.AliasNode:
		return respellings(n.Alias, key)
	case yaml.ScalarNode:
		if now := asHelmWrites(n); now != n.Value {
			return []respelling{{n.Line, n.Value, now, saysTheSame(key, n.Value, now)}}
		}
	case yaml.MappingNode:
		for pair := range slices.Chunk(n.Content, 2) {
			if now := asHelmWrites(pair[0]); now != pair[0].Value {
				found = append(found, respelling{line: pair[0].Line, written: pair[0].Value, now: now})
			}
			found = append(found, respellings(pair[1], pair[0].Value)...)
		}
	case yaml.SequenceNode, yaml.DocumentNode:
		for _, item := range n.Content {
			found = append(found, respellings(item, key)...)
		}
	}
	return found
}

// asHelmWrites returns the spelling that a number or a switch has after Helm. Anything else keeps its own.
func asHelmWrites(scalar *yaml.Node) string {
	var read any
	if scalar.Kind != yaml.ScalarNode || scalar.Style != 0 || helmyaml.Unmarshal([]byte(scalar.Value), &read) != nil {
		return scalar.Value
	}
	switch read.(type) {
	case bool, float64:
		text, _ := helmyaml.Marshal(read) // These two always encode.
		return strings.TrimSpace(string(text))
	}
	return scalar.Value
}

// saysTheSame is true for a zero and for the words that people use for a switch: those are false, or true, in a
// template's file too. Y, N and NO are as often a letter or a country, unless the key is known to be a switch.
func saysTheSame(key, written, now string) bool {
	if now == "true" || now == "false" {
		isAmbiguous := len(written) == 1 || written == "NO"
		return !isAmbiguous || slices.Contains([]string{"required", "enabled", "hostNetwork"}, key)
	}
	number, err := strconv.ParseFloat(written, 64)
	return err == nil && number == 0
}
