package main

import (
	"crypto/rand"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/injector/injector/internal/message"
)

// What we print quotes pods and tests, and a terminal obeys the control characters in them: an
// annotation could clear the screen, or overwrite "denied". So text goes out through an escaping writer.

// These are a terminal's codes. Without wrapping, a long line stays one line, and can be replaced.
const (
	eraseLine = "\r\x1b[2K"
	wrapOff   = "\x1b[?7l"
	wrapOn    = "\x1b[?7h"
)

// startOfCode stands for the two characters that start one of our own colour codes until the
// rest of the line has been escaped. It is random so that no pod can type it.
var startOfCode = rand.Text()

// escaping writes control characters as text. Each write must have whole characters.
type escaping struct{ raw io.Writer }

func (e escaping) Write(text []byte) (int, error) {
	_, err := io.WriteString(e.raw, strings.ReplaceAll(message.Escape(string(text)), startOfCode, "\x1b["))
	if err != nil {
		return 0, err
	}
	return len(text), nil
}

// unescaped is for a caller that writes codes of its own, or escapes by itself as the logs do.
func unescaped(out io.Writer) io.Writer {
	if e, isEscaping := out.(escaping); isEscaping {
		return e.raw
	}
	return out
}

// forData is for manifests and JSON, which a file or a pipe must get byte for byte.
func forData(out io.Writer) io.Writer {
	if isScreen(out) {
		return escaping{out}
	}
	return out
}

func isScreen(out io.Writer) bool {
	file, isFile := out.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

// isTerminal reports whether out is a terminal that knows the codes for colours and for erasing a line.
func isTerminal(out io.Writer) bool { return isScreen(out) && os.Getenv("TERM") != "dumb" }
