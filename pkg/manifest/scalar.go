package manifest

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

var (
	floatPattern = regexp.MustCompile(`^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$`)
	// numberLike is wider than kubectl's numbers: other readers take dates and 1:30 too.
	numberLike = regexp.MustCompile(`^[-+]?[0-9.][-+0-9a-fA-FxXoO_.: tTzZ]*$`)
	plainSafe  = regexp.MustCompile(`^(--?[\pL\pN]|[\pL\pN_/.$(])`)
)

// readScalar gives the kind and text of a YAML scalar as kubectl reads it.
func readScalar(y *yaml.Node) (kind, string, error) {
	tagged := y.Style&yaml.TaggedStyle != 0
	switch {
	case y.Style == 0:
		return readPlain(y.Value)
	case tagged && y.Tag == "!!binary":
		data, err := base64.StdEncoding.DecodeString(y.Value)
		return stringKind, string([]rune(string(data))), err
	case tagged && (y.Tag == "!!int" || y.Tag == "!!float" || y.Tag == "!!bool" || y.Tag == "!!null"):
		k, text, err := readPlain(y.Value)
		if k == stringKind {
			err = fmt.Errorf("%q is not a valid %s", y.Value, y.Tag)
		}
		return k, text, err
	}
	return stringKind, y.Value, nil
}

// readPlain resolves an unquoted scalar by kubectl's dialect of YAML 1.1.
func readPlain(text string) (kind, string, error) {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nullKind, "null", nil
	case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE":
		return literalKind, "true", nil
	case "n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE":
		return literalKind, "false", nil
	case ".nan", ".NaN", ".NAN", ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF", "-.inf", "-.Inf", "-.INF":
		return literalKind, "", fmt.Errorf("%s is not a number that Kubernetes takes; quote it if it is text", text)
	}
	if number, ok := readNumber(text); ok {
		return literalKind, number, nil
	}
	return stringKind, text, nil
}

func readNumber(text string) (string, bool) {
	if !strings.ContainsAny(text[:1], "+-.0123456789") {
		return "", false
	}
	digits := strings.ReplaceAll(text, "_", "")
	if n, err := strconv.ParseInt(digits, 0, 64); err == nil {
		return strconv.FormatInt(n, 10), true
	}
	if n, err := strconv.ParseUint(digits, 0, 64); err == nil {
		return strconv.FormatUint(n, 10), true
	}
	if text[0] == '.' {
		digits = text // Here an underscore counts only between digits.
	} else if !floatPattern.MatchString(digits) {
		return "", false
	}
	n, err := strconv.ParseFloat(digits, 64)
	if jsontext.Value(digits).IsValid() {
		return digits, err == nil
	}
	return strconv.FormatFloat(n, 'f', -1, 64), err == nil
}

// quoteString writes text on one line so that every YAML reader takes it for
// that string. It uses the given quote where it can; 0 asks for none.
func quoteString(text string, quote byte, inFlow bool) string {
	switch {
	case quote == '"' || strings.ContainsFunc(text, needsEscape):
		return doubleQuoted(text)
	case quote != '\'' && canBePlain(text, inFlow):
		return text
	case quote == '\'' || strings.ContainsAny(text, `"\`):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return doubleQuoted(text)
}

func canBePlain(text string, inFlow bool) bool {
	if k, _, _ := readPlain(text); k != stringKind || numberLike.MatchString(text) {
		return false
	}
	if inFlow && strings.ContainsAny(text, ",[]{}?") {
		return false
	}
	return plainSafe.MatchString(text) && !strings.HasSuffix(text, " ") &&
		!strings.Contains(text+" ", ": ") && !strings.Contains(text, " #")
}

// doubleQuoted is valid both as JSON and as YAML.
func doubleQuoted(text string) string {
	var out strings.Builder
	for _, r := range string(appendQuoted(nil, text)) {
		if needsEscape(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func needsEscape(r rune) bool {
	return r <= 0xFFFF && !unicode.IsPrint(r)
}

// canBeLiteral reports whether text has several lines that a literal block
// holds without an indentation indicator or significant blank lines after it.
func canBeLiteral(text string) bool {
	body := strings.TrimSuffix(text, "\n")
	return strings.Contains(body, "\n") && strings.TrimSpace(body) == body &&
		!strings.ContainsFunc(body, func(r rune) bool { return r != '\n' && r != '\t' && needsEscape(r) })
}
