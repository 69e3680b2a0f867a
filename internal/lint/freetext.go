// A text that a pod's author chooses must stay data. As an image, a program or a script it lets them
// run anything with the sidecar's rights, and the kubelet expands $(NAME) in it to the sidecar's secrets.

package lint

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
)

const constrain = "; use a parameter with an enum or a pattern"

// unconstrained passes over edits: a pod's author chooses what the app containers run anyway.
func unconstrained(s *sample, warn warnAt) {
	hooks := [][]string{{"livenessProbe"}, {"readinessProbe"}, {"startupProbe"}, {"lifecycle", "postStart"}, {"lifecycle", "preStop"}}
	for at, c := range s.containers() {
		if source := s.FreeText(c.Get("image").Str()); source != "" {
			warn(under(at, "image"), "%s lets a pod's author choose the image"+constrain, source)
		}
		freeCommand(s, warn, at, c, "command", "args")
		for _, hook := range hooks {
			freeCommand(s, warn, under(under(at, hook...), "exec"), c.Get(hook...).Get("exec"), "command")
		}
	}
}

func kubeletExpansion(s *sample, warn warnAt) {
	for at, c := range s.containers() {
		if !hasSecrets(c) {
			continue
		}
		for at, n := range chain(itemsAt(c, at, "command"), itemsAt(c, at, "args"), itemsAt(c, at, "env")) {
			if source := s.FreeText(n.Str() + n.Get("value").Str()); hasAnyCharacter(source) {
				warn(at, "%s can hold $(NAME), which the kubelet replaces with one of this container's secrets"+constrain, source)
			}
		}
	}
}

// hasAnyCharacter is false for a label, whose value has only letters, digits and a few harmless signs.
func hasAnyCharacter(source string) bool {
	return source != "" && !strings.HasPrefix(source, "the pod's label ")
}

var scriptFlag = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)

// freeCommand looks at the program and at a shell's script. The words after the script are only its arguments.
func freeCommand(s *sample, warn warnAt, at []string, n *jsontree.Node, lists ...string) {
	// With args alone, the image's entry point may be the shell.
	inShell, isScript := n.Get("command") == nil, false
	for _, list := range lists {
		for at, word := range itemsAt(n, at, list) {
			source := s.FreeText(word.Str())
			if isScript && hasAnyCharacter(source) {
				warn(at, "%s is part of a shell command, so a pod's author can run anything here"+constrain+", or pass it in a variable", source)
			} else if source != "" && list == "command" && at[len(at)-1] == "0" {
				warn(at, "%s lets a pod's author choose the program"+constrain, source)
			}
			if isScript && !strings.HasPrefix(word.Str(), "-") {
				return
			}
			isScript = isScript || (inShell && scriptFlag.MatchString(word.Str()))
			inShell = inShell || slices.Contains([]string{"sh", "bash", "ash", "dash", "zsh", "ksh"}, path.Base(word.Str()))
		}
	}
}

func hasSecrets(container *jsontree.Node) bool {
	return slices.ContainsFunc(slices.Concat(container.Get("env").Items(), container.Get("envFrom").Items()), func(n *jsontree.Node) bool {
		return n.Get("secretRef") != nil || n.Get("valueFrom", "secretKeyRef") != nil
	})
}
