package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
)

// newProbeCommand prints one setting of each type.
func newProbeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "probe"}
	text := cmd.Flags().String("some-text", "default", "")
	list := cmd.Flags().StringSlice("some-list", []string{"default"}, "")
	wait := cmd.Flags().Duration("some-wait", time.Second, "")
	on := cmd.Flags().Bool("some-switch", false, "")
	bindChoice(cmd, new(string), "output", "", "", "text")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s %q %s %t", *text, *list, *wait, *on)
		return err
	}
	return cmd
}

func TestSettings(t *testing.T) {
	for name, c := range map[string]struct {
		flags, env []string
		config     string
		status     int
		want       string
	}{
		"defaults":                {want: `default ["default"] 1s false`},
		"config":                  {config: "some-text: 1.10\nsome-list: [A.b, 010]\nsome-wait: 2m\nsome-switch: true", want: `1.10 ["A.b" "010"] 2m0s true`},
		"config in JSON":          {config: `{"some-text": "x", "some-list": "a, b"}`, want: `x ["a" "b"] 1s false`},
		"config from Windows":     {config: "\ufeffsome-text: x\r\nsome-list: [a]\r\n", want: `x ["a"] 1s`},
		"empty list and null":     {config: "some-list: []\nsome-text:", want: `default [] 1s`},
		"an empty document first": {config: "---\n# ours\n---\nsome-text: x\n---\n", want: `x ["default"]`},
		"only comments":           {config: "# nothing\n", want: `default ["default"]`},
		"another's key":           {config: "prefix: example.com", want: `default ["default"]`},
		"another's value":         {config: "output: wide", want: `default ["default"]`},
		"variable over config": {
			env: []string{"SOME_TEXT=env", "SOME_LIST=a, b,"}, config: "some-text: file\nsome-list: [file]\nsome-wait: 2s", want: `env ["a" "b"] 2s`,
		},
		"flag over variable": {
			flags: []string{"--some-text=", "--some-list=a,b", "--some-list=c"}, env: []string{"SOME_TEXT=env", "SOME_LIST=env"}, want: ` ["a" "b" "c"]`,
		},
		"empty variable":        {env: []string{"SOME_TEXT="}, config: "some-text: file", want: "file "},
		"a Service's variables": {env: []string{"PORT=tcp://x", "SERVICE_HOST=x", "VERSION=1", "HELP=1"}, want: "default "},

		"unknown key":       {config: "\nsome-txet: x", status: 2, want: `config.yaml:2: unknown setting "some-txet"; did you mean "some-text"?`},
		"key in capitals":   {config: "Some-Text: x", status: 2, want: `config.yaml:1: unknown setting "Some-Text"`},
		"repeated key":      {config: "some-text: a\nsome-text: b", status: 2, want: "already defined"},
		"nested map":        {config: "some-text: {a: b}", status: 2, want: "config.yaml:1: some-text: expected a value or a list"},
		"list for one":      {config: "some-text: [a]", status: 2, want: "config.yaml: some-text: takes one value"},
		"bad value":         {config: "some-wait: 5", status: 2, want: `config.yaml: some-wait: invalid value "5"`},
		"nobody's value":    {config: "output: narrow", status: 2, want: `config.yaml: output: invalid value "narrow"`},
		"a Markdown fence":  {config: "```yaml\nsome-text: a\n```", status: 2, want: "this line is a Markdown code fence"},
		"a second document": {config: "some-text: a\n---\nsome-wait: 2s", status: 2, want: "config.yaml:3: a second document"},
		"a comment in JSON": {config: "{\n// ours\n\"some-text\": \"a\"}", status: 2, want: "config.yaml:2: invalid JSON: it cannot have comments"},
		"bad variable":      {env: []string{"SOME_SWITCH=maybe"}, status: 2, want: `INJECTOR_SOME_SWITCH: invalid value "maybe"`},
		"missing config":    {flags: []string{"--config=absent.yaml"}, config: "{}", status: 2, want: "absent.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			if c.config != "" {
				writeTestFile(t, "config.yaml", c.config)
				t.Setenv("INJECTOR_CONFIG", "config.yaml")
			}
			for _, variable := range c.env {
				key, value, _ := strings.Cut(variable, "=")
				t.Setenv(envPrefix+key, value)
			}
			var out strings.Builder
			root := newRootCommand()
			root.AddCommand(newProbeCommand())
			root.SetOut(&out)
			root.SetErr(&out)
			status := execute(root, append([]string{"injector", "probe"}, c.flags...))
			if status != c.status || !strings.Contains(out.String(), c.want) {
				t.Errorf("status %d with %q, want %d with %q", status, out.String(), c.status, c.want)
			}
		})
	}
}

func writeTestFile(t *testing.T, name, text string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}
