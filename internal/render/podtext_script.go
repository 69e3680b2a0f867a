package render

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
)

var (
	shells = []string{"sh", "ash", "bash", "csh", "dash", "fish", "hush", "ksh", "mksh", "tcsh", "zsh"}
	// scriptOption is -c, alone or among other short options.
	scriptOption = regexp.MustCompile(`^-[a-zA-Z]*c[a-zA-Z]*$`)
	// optionWithName is one that takes the next word, as in -euo pipefail.
	optionWithName = regexp.MustCompile(`^([-+][a-zA-Z]*[oO]|--rcfile|--init-file)$`)
	// usualScriptOption is scriptOption where no shell is named, so that -config is not taken for it.
	usualScriptOption = regexp.MustCompile(`^-[elux]*c[elux]*$`)
)

// A scriptRunner is a program that gives a script to a shell, and whose command line is not that of sh.
type scriptRunner struct {
	// options are those that the script follows, in lower case.
	options []string
	// takesRest means that all further words are the script, and not only the next.
	takesRest bool
}

var scriptRunners = map[string]scriptRunner{
	"su":         {options: []string{"-c", "-lc", "--command"}},
	"runuser":    {options: []string{"-c", "-lc", "--command"}},
	"flock":      {options: []string{"-c", "--command"}},
	"cmd":        {options: []string{"/c", "/k"}, takesRest: true},
	"powershell": {options: []string{"-c", "-command"}, takesRest: true},
	"pwsh":       {options: []string{"-c", "-command"}, takesRest: true},
}

// scriptAmong returns the words of a command line that a shell runs as its script. In
// tini -- bash -euo pipefail -c SCRIPT NAME ARGUMENT, the words after the script are only data.
// They may be another command line, though, as after the script exec "$@", and that may have a script of its own.
func scriptAmong(words []*jsontree.Node) []*jsontree.Node {
	inShell, hasScript, takesName := false, false, false
	var runner scriptRunner
	var scripts []*jsontree.Node
	for i, node := range words {
		word := node.Str()
		isOption := strings.HasPrefix(word, "-") || strings.HasPrefix(word, "+")
		switch {
		case takesName:
			takesName = false
		case hasScript && (!isOption || strings.ContainsAny(word, " \n;") || i == len(words)-1):
			scripts = append(scripts, node)
			inShell, hasScript, runner = false, false, scriptRunner{}
		case inShell && isOption:
			hasScript = hasScript || scriptOption.MatchString(word)
			takesName = optionWithName.MatchString(word)
		case slices.Contains(runner.options, strings.ToLower(word)):
			return append(scripts, runner.script(words[i+1:])...)
		default:
			inShell = isShell(word)
			if next, found := scriptRunners[programName(word)]; found {
				runner = next
			}
		}
	}
	return scripts
}

// script picks from the words that follow the runner's option.
func (r scriptRunner) script(rest []*jsontree.Node) []*jsontree.Node {
	if r.takesRest {
		return rest
	}
	return rest[:min(1, len(rest))]
}

// isShellScript goes by a file's name, and by a first line such as #!/usr/bin/env bash.
func isShellScript(f *jsontree.Node) bool {
	first, _, _ := strings.Cut(f.StrAt("content"), "\n")
	interpreter, hasOne := strings.CutPrefix(first, "#!")
	return path.Ext(f.StrAt("path")) == ".sh" || (hasOne && slices.ContainsFunc(strings.Fields(interpreter), isShell))
}

func isShell(program string) bool { return slices.Contains(shells, programName(program)) }

// programName gives sh for /bin/sh, and cmd for C:\Windows\System32\CMD.exe.
func programName(word string) string {
	return strings.TrimSuffix(strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:]), ".exe")
}
