package manifest

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/injector/injector/internal/message"
)

// syntaxError describes why a document was refused. It asks v4 of the parser,
// since v3 often gives the line where the enclosing block began, or none.
func syntaxError(refusal error, text string, linesBefore int) *Error {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var err error
	for err == nil {
		err = decoder.Decode(new(yaml.Node))
	}
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		line, cause := 1, strings.TrimPrefix(refusal.Error(), "yaml: ")
		if _, err := fmt.Sscanf(cause, "line %d:", &line); err == nil {
			_, cause, _ = strings.Cut(cause, ": ")
		}
		return &Error{Line: linesBefore + line, Cause: "invalid YAML: " + cause}
	}

	line, cause := load.Mark.Line, load.Message
	if line == 0 { // A forbidden character comes with an offset only.
		line = 1 + strings.Count(text[:min(load.Mark.Index, len(text))], "\n")
	}
	line = min(line, max(1, strings.Count(text, "\n")))
	if context := load.ContextMark.Line; context > 0 && context != line {
		cause += fmt.Sprintf(" (%s that begins on line %d)", load.ContextMsg, linesBefore+context)
	}
	switch at, hint := message.YAMLCause(text, line); {
	case at != line:
		line, cause = at, hint
	case hint != "":
		cause += "; " + hint
	}
	return &Error{Line: linesBefore + line, Cause: "invalid YAML: " + cause}
}
