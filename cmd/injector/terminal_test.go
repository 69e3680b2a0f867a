package main

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyOurOwnColoursReachATerminal(t *testing.T) {
	var screen strings.Builder
	out := &printer{out: &screen, coloured: true}
	out.linef("%s %s", out.paint(red, "FAIL\x1b[0m"), "\x1b[32mok\r.")
	out.table([][]string{{"a\f", "b"}})
	if got, want := screen.String(), "\x1b[31mFAIL\\u001b[0m\x1b[0m \\u001b[32mok\\u000d.\na\\u000c   b\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPodsControlCharactersAreEscapedInMessages(t *testing.T) {
	template := filepath.Join(t.TempDir(), "t.yaml")
	writeTestFile(t, template, `template: '{{ with .Pod.metadata.annotations.note }}{{ fail . }}{{ end }}'`)
	const pod = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web", "annotations": {"note": "\u001b[2Jgone"}}, "spec": {"containers": [{"name": "app"}]}}`
	for _, command := range []string{"inject", "explain"} {
		var screen strings.Builder
		root := newRootCommand()
		root.SetIn(strings.NewReader(pod))
		root.SetOut(&screen)
		root.SetErr(&screen)
		execute(root, []string{"injector", command, "--templates", template, "-f-"})
		if got := screen.String(); strings.Contains(got, "\x1b") || !strings.Contains(got, `\u001b[2Jgone`) {
			t.Errorf("%s prints %q", command, got)
		}
	}
}
