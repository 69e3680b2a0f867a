package main

import (
	"encoding/binary"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
)

func runOnText(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	root := newRootCommand()
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	if status := execute(root, append([]string{"injector"}, args...)); status != exitOK {
		t.Fatalf("status %d: %s", status, stderr.String())
	}
	return stdout.String()
}

func inUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const (
		template = "template: |\n  spec:\n    containers:\n    - {name: sidecar, image: sidecar:1}\n"
		service  = "# café\napiVersion: v1\nkind: Service\n"
		manifest = service + "---\napiVersion: v1\nkind: Pod\nspec:\n  containers:\n  - name: app\n    image: |\n      app\n"
	)
	t.Chdir(t.TempDir())
	args := []string{"inject", "--templates=sidecar.yml", "-f-"}
	writeTestFile(t, "sidecar.yml", template)
	want := runOnText(t, manifest, args...)
	if !strings.Contains(want, "sidecar:1") {
		t.Fatalf("not injected:\n%s", want)
	}

	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for name, save := range map[string]func(string) string{
		"BOM":              func(text string) string { return "\ufeff" + text },
		"CRLF":             crlf,
		"UTF-16LE":         func(text string) string { return inUTF16(binary.LittleEndian, crlf(text)) },
		"UTF-16BE":         func(text string) string { return inUTF16(binary.BigEndian, text) },
		"no final newline": func(text string) string { return strings.TrimSuffix(text, "\n") },
	} {
		t.Run(name, func(t *testing.T) {
			writeTestFile(t, "sidecar.yml", save(template))
			if diff := cmp.Diff(want, runOnText(t, save(manifest), args...)); diff != "" {
				t.Error(diff)
			}
			if got := runOnText(t, save(service), args...); got != save(service) {
				t.Errorf("a file with nothing to inject became %q", got)
			}
		})
	}
}

func TestADiffHasTheLineEndsOfItsFile(t *testing.T) {
	t.Chdir(t.TempDir())
	writeTestFile(t, "host.yaml", `template: "spec: {hostname: web}"`)
	pod := "\ufeffapiVersion: v1\r\nkind: Pod\r\nspec:\r\n  containers: [{name: app, image: app}]\r\n"
	got := runOnText(t, pod, "inject", "--templates=host.yaml", "-f-", "-o=diff")
	if !strings.Contains(got, "\n spec:\r\n") || !strings.Contains(got, "\n+  hostname: web\r\n") || strings.Contains(got, "\n-") {
		t.Errorf("the diff does not just add lines with CRLF: %q", got)
	}
}

func TestLintRefusesATemplateThatTheChartCannotRead(t *testing.T) {
	t.Chdir(t.TempDir())
	writeTestFile(t, "a.yaml", inUTF16(binary.LittleEndian, `template: "spec: {hostname: a}"`))
	var out strings.Builder
	root := newRootCommand()
	root.SetOut(&out)
	root.SetErr(&out)
	status := execute(root, []string{"injector", "lint", "."})
	if status != exitFailure || !strings.Contains(out.String(), "a.yaml: error: the chart cannot read UTF-16") {
		t.Errorf("status %d: %s", status, out.String())
	}
}
