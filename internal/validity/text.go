package validity

// Each check in this file returns the cause of a fault, or "". The rules of fields and the shapes both use them.

import (
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/injector/injector/internal/message"
)

// UnlessEmpty makes a check that lets "" pass.
func UnlessEmpty(check func(string) string) func(string) string {
	return func(text string) string {
		if text == "" {
			return ""
		}
		return check(text)
	}
}

// OneOf makes a check for one of some words.
func OneOf(choices ...string) func(string) string {
	return func(text string) string {
		if slices.Contains(choices, text) {
			return ""
		}
		return "must be " + message.OneOf(choices)
	}
}

func inRange(least, most int64) func(string) string {
	return func(text string) string {
		value, _ := strconv.ParseInt(text, 10, 64) // Its type has been checked.
		if value < least || value > most {
			return fmt.Sprintf("must be from %d to %d", least, most)
		}
		return ""
	}
}

func notEmpty(text string) string { return message.Unless(text != "", "must not be empty") }

// DNSLabel checks a name such as a container's.
func DNSLabel(text string) string {
	return message.Unless(len(content.IsDNS1123Label(text)) == 0,
		"not a valid name: use up to 63 lower-case letters, digits and '-', with no '-' at either end")
}

// DNSSubdomain checks a name such as a Secret's.
func DNSSubdomain(text string) string {
	return message.Unless(isSubdomain(text),
		"not a valid name: use up to 253 lower-case letters, digits, '-' and '.', with a letter or digit at each end")
}

// LabelKey checks the key of a label.
func LabelKey(text string) string {
	if isShortWord(text) {
		return ""
	}
	return message.Unless(len(content.IsLabelKey(text)) == 0,
		"not a valid key: use an optional DNS prefix and '/', then up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end")
}

// AnnotationKey checks the key of an annotation.
func AnnotationKey(text string) string { return LabelKey(strings.ToLower(text)) }

// LabelValue checks the value of a label.
func LabelValue(text string) string {
	if isShortWord(text) {
		return ""
	}
	return message.Unless(len(content.IsLabelValue(text)) == 0,
		"not a valid label value: use up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end")
}

// PortName checks the name of a port.
func PortName(text string) string {
	return message.Unless(len(validation.IsValidPortName(text)) == 0,
		"not a valid port name: use up to 15 lower-case letters, digits and '-', with at least one letter")
}

func imageName(text string) string {
	return message.Unless(text != "" && strings.TrimSpace(text) == text, "an image must not be empty, or start or end with white space")
}

// VariableName checks the name of an environment variable.
func VariableName(text string) string {
	valid := len(validation.IsRelaxedEnvVarName(text)) == 0
	return message.Unless(valid, "not a valid variable name: use printable ASCII characters other than '='")
}

// The longest value of a variable with which Linux starts a program, and the cause of the fault beyond it.
const (
	MaxEnvValue      = 128 << 10
	EnvValueTooLarge = "the env value is larger than the limit of 128 KiB"
)

func variableValue(text string) string {
	return message.Unless(len(text) <= MaxEnvValue, EnvValueTooLarge)
}

func descendingPath(text string) string {
	return message.Unless(isDescending(text), "must be a relative path with no '..'")
}

func ipAddress(text string) string {
	_, err := netip.ParseAddr(text)
	return message.Unless(err == nil, "not an IP address")
}

// Glob checks a pattern for path.Match.
func Glob(text string) string {
	_, err := path.Match(text, "")
	return message.Unless(err == nil, "not a valid glob")
}

func resourceName(text string) string {
	standard := []string{"cpu", "memory", "ephemeral-storage", "storage"}
	if slices.Contains(standard, text) {
		return ""
	}
	if strings.Contains(text, "/") || isHugePages(text) {
		return LabelKey(text)
	}
	return "unknown resource" + message.DidYouMean(text, standard)
}

// isShortWord reports a text such as team, which is valid in any part of a label. Most are like
// that, and Kubernetes' own patterns would take a twentieth of a render to say so.
func isShortWord(text string) bool {
	isOther := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }
	return text != "" && len(text) <= 63 && !strings.ContainsFunc(text, isOther)
}
