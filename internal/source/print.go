package source

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/injector/injector/pkg/templates"
)

// AsHelmValues returns the Helm values that install some template files. Each template stays a text, since Helm
// would change a value such as 1.10 in a map. Texts are UTF-8 with LF, as the chart needs them.
func AsHelmValues(files []templates.File) ([]byte, error) {
	plain := make([]templates.File, len(files))
	for i, file := range files {
		plain[i] = asPlainText(file)
		if !utf8.Valid(plain[i].Text) {
			return nil, fmt.Errorf("%s is not UTF-8 text; save the file as UTF-8", file.Path)
		}
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(printable(layer{files: plain}.asValues()))
	return out.Bytes(), err
}

// asPlainText returns a file with LF, and in UTF-8 if it was in UTF-16.
func asPlainText(file templates.File) templates.File {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(file.Text)) // Neither decoder fails.
	file.Text = []byte(strings.ReplaceAll(text, "\r\n", "\n"))
	return file
}

// printable is plain, in types that the encoder writes so that Helm reads the same again.
func printable(v *value) any {
	switch {
	case v.isText():
		return printableText(v.text())
	case v.isMap():
		members := map[any]any{}
		for key, member := range v.members {
			members[printableText(key)] = printable(member)
		}
		return members
	case len(v.node.Items()) > 0:
		var items []any
		for _, item := range v.children() {
			items = append(items, printable(item))
		}
		return items
	}
	// Unlike plain, this keeps a whole number from being printed as 1e+06.
	var spelt any
	_ = yaml.Unmarshal(v.node.JSON(), &spelt) // JSON without strings is YAML.
	return spelt
}

// printableText quotes what the encoder would not: "<<" is a merge key, and a block cannot start with a tab.
func printableText(text string) any {
	if text == "<<" || strings.HasPrefix(text, "\t") {
		return quoted(text)
	}
	return text
}

type quoted string

// MarshalYAML writes the text in double quotes.
func (q quoted) MarshalYAML() (any, error) {
	return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: string(q)}, nil
}
