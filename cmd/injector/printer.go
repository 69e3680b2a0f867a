package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/injector/injector/internal/message"
)

// A style is a terminal's code for a colour or weight.
type style string

const (
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
)

// A printer writes a command's results, and keeps the first error for finish.
type printer struct {
	out      io.Writer
	coloured bool
	err      error
}

func newPrinter(cmd *cobra.Command) *printer {
	out := cmd.OutOrStdout()
	return &printer{out: out, coloured: isTerminal(out) && os.Getenv("NO_COLOR") == ""}
}

func (p *printer) paint(s style, text string) string {
	if !p.coloured {
		return text
	}
	return startOfCode + string(s) + "m" + text + startOfCode + "0m"
}

func (p *printer) linef(format string, args ...any) {
	_, err := fmt.Fprintf(escaping{p.out}, format+"\n", args...)
	p.err = cmp.Or(p.err, err)
}

// block prints indented lines, and colours those of a diff.
func (p *printer) block(text string) {
	for line := range strings.SplitSeq(strings.TrimSuffix(text, "\n"), "\n") {
		if s, found := map[string]style{"+": green, "-": red}[line[:min(1, len(line))]]; found {
			line = p.paint(s, line)
		}
		p.linef("    %s", line)
	}
}

func (p *printer) table(rows [][]string) {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(w, message.Escape(strings.Join(row, "\t")))
	}
	p.err = cmp.Or(p.err, w.Flush())
	for line := range strings.Lines(text.String()) {
		p.linef("%s", strings.TrimRight(line, " \n"))
	}
}

// list is the form of all machine-readable output.
type list[T any] struct {
	Items []T `json:"items"`
}

func isEncoded(format string) bool { return format == "json" || format == "yaml" }

// encode prints a value as json or yaml.
func (p *printer) encode(format string, value any) {
	if format == "yaml" {
		text, err := yaml.Marshal(value)
		p.err = cmp.Or(p.err, err)
		_, err = forData(p.out).Write(text)
		p.err = cmp.Or(p.err, err)
		return
	}
	encoder := json.NewEncoder(forData(p.out))
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	p.err = cmp.Or(p.err, encoder.Encode(value))
}

// finish returns a command's error, given whether it found something that calls for status 1.
func (p *printer) finish(failed bool) error {
	if p.err == nil && failed {
		return errReported
	}
	return p.err
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
