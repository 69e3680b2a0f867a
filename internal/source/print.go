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

// printable is plain, but keeps a whole number from being printed as 1e+06.
func printable(v *value) any {
	if v.node != nil {
		var spelt any
		_ = yaml.Unmarshal(v.node.JSON(), &spelt) // JSON is YAML.
		return spelt
	}
	if !v.isMap() {
		return v.plain()
	}
	members := helmMap{}
	for key, member := range v.members {
		members[key] = printable(member)
	}
	return members
}
