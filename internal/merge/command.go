// wrapCommand goes before a container's command, unless that run of words is in it already: [/env, --] makes [/env, --, nginx] of [nginx].
// An earlier template's wrapper starts a later one's. A container with no command runs its image's entrypoint, which admission cannot see.

package merge

import (
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/podspec"
)

type wrapCommand struct{}

const commandKey = "command"

func (wrapCommand) read(r *reader, f *podspec.Field, wanted *jsontree.Node) {
	if wanted.Len() > 0 {
		r.add(f, commandKey, wanted)
	}
}

func (wrapCommand) apply(ed *editor, in *collection, items []itemEdits) {
	c := in.scope
	command := c.node.Get(commandKey).Texts()
	// wrapped counts the words at the start that are wrappers of earlier edits.
	wrapped := 0
	for _, e := range ed.ledger.pending(items[0]) {
		ed.budget.spendBytes(e.By, len(command)*e.Want.Size())
		words := e.Want.Texts()
		entry := Entry{Edit: e, Action: Present, scope: c}
		at, length := earlierWrapper(ed, c, e, command)
		entry.isOurs = at >= 0
		if !entry.isOurs || !believesStatus(e) {
			at, length = indexOfRun(command, words), len(words)
		}
		switch {
		case len(command) == 0:
			cannotWrap(ed, c, e)
			entry.Action = Kept
		case at < 0:
			command = slices.Insert(command, wrapped, words...)
			entry.Action = Extended
			entry.listed = &annotation.Item{Field: e.Field, Key: commandKey, Text: annotation.Span{At: wrapped, Length: len(words), Sum: sumOfWords(words)}}
			wrapped += len(words)
			ed.writeWhole(c, entry, listOf(command))
			continue
		case at <= wrapped:
			wrapped = max(wrapped, at+length)
		}
		ed.ledger.enter(entry)
	}
}

// cannotWrap fails the template. On a second call the container is another webhook's, which the pod's author cannot mend.
func cannotWrap(ed *editor, c *scope, e *Edit) {
	problem := Problemf(ReasonConflict, "container %s has no command, so wrapCommand cannot know its image's entrypoint; give it a command, or exclude it", Quote(c.id))
	if ed.earlier.IsEmpty() {
		ed.ledger.fail(e.By, problem)
	} else {
		ed.ledger.leaveOut(e, problem.under("unknown-entrypoint"))
	}
}

// earlierWrapper finds the words that the status annotation lists for an edit's template, which may be an older one's.
func earlierWrapper(ed *editor, c *scope, e *Edit, command []string) (at, length int) {
	for _, listed := range ed.listedFor(c, e) {
		at := findWords(ed.earlier, listed.Text, command)
		if at >= 0 {
			return at, listed.Text.Length
		}
	}
	return -1, 0
}

func indexOfRun(command, words []string) int {
	for at := 0; at+len(words) <= len(command); at++ {
		if slices.Equal(command[at:at+len(words)], words) {
			return at
		}
	}
	return -1
}

func sumOfWords(words []string) uint32 { return annotation.Checksum(strings.Join(words, "\x00")) }

// findWords returns where a span's words are in a command now, or -1. It spends what it reads.
func findWords(status *annotation.Status, span annotation.Span, command []string) int {
	for at := 0; span.Length > 0 && span.Length <= len(command)-at; at++ {
		text := strings.Join(command[at:at+span.Length], "\x00")
		status.Spend(len(text))
		if status.IsSpent() {
			break
		}
		if annotation.Checksum(text) == span.Sum {
			return at
		}
	}
	return -1
}

func listOf(words []string) *jsontree.Node {
	items := make([]*jsontree.Node, len(words))
	for at, word := range words {
		items[at] = jsontree.String(word)
	}
	return jsontree.Array(items...).Copy()
}

// check needs the command to start with the required wrappers. Anywhere else, the author's program would decide whether they run.
func (wrapCommand) check(ck *checker, in *collection, items []itemEdits) {
	command := in.scope.node.Get(commandKey).Texts()
	wrapped := 0
	for _, e := range ck.ledger.pending(items[0]) {
		words := e.Want.Texts()
		switch {
		case indexOfRun(command[:wrapped], words) >= 0:
		case len(words) <= len(command)-wrapped && slices.Equal(command[wrapped:wrapped+len(words)], words):
			wrapped += len(words)
		default:
			ck.ledger.fail(e.By, Problemf(ReasonRequired, "%s must start with the template's wrapCommand", in.scope.nameOf(e.Field, e.Key)))
		}
	}
}

func (wrapCommand) has(in *collection, status *annotation.Status, listed *annotation.Item) bool {
	command := in.scope.node.Get(commandKey)
	status.Spend(command.Size())
	if status.IsSpent() {
		return false
	}
	return findWords(status, listed.Text, command.Texts()) >= 0
}

func (wrapCommand) undo(u *undoer, in *collection, items []listedItem) {
	container := in.scope.node
	command := container.Get(commandKey).Texts()
	before := len(command)
	u.undoInAnyOrder(items, func(listed listedItem) bool {
		at := findWords(u.status, listed.Text, command)
		if at < 0 {
			return false
		}
		u.status.Spend(len(command))
		end := at + listed.Text.Length
		mayUndo := u.confirm(listed, commandKey, 0, func(e *Edit) bool { return slices.Equal(e.Want.Texts(), command[at:end]) })
		if mayUndo {
			command = slices.Delete(command, at, end)
		}
		return mayUndo
	})
	if len(command) < before {
		container.Set(commandKey, listOf(command))
	}
}
