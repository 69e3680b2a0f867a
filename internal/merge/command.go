// wrapCommand goes before a container's command, unless that run of words is in it already. An earlier template's
// wrapper starts a later one's. A container with no command runs its image's entrypoint, which admission cannot see.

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

func (wrapCommand) apply(m *Merge, in *collection, items []item) {
	c := in.holder
	command := c.node.Get(commandKey).Texts()
	// wrapped counts the words at the start that are wrappers of earlier edits.
	wrapped := 0
	for _, e := range items[0] {
		words := e.Want.Texts()
		if !m.proceed(e) || !m.spendOn(e.By, len(command)*e.Want.Size()) {
			continue
		}
		entry := Entry{Edit: e, Action: Present, holder: c}
		at, length := m.earlierWrapper(c, e, command)
		entry.isOurs = at >= 0
		if !entry.isOurs || !believesStatus(item{e}) {
			at, length = indexOfRun(command, words), len(words)
		}
		switch {
		case len(command) == 0:
			m.cannotWrap(c, e)
			entry.Action = Kept
		case at < 0:
			command = slices.Insert(command, wrapped, words...)
			entry.Action = Extended
			entry.mark = &annotation.Mark{Field: e.Field, Key: commandKey, Text: annotation.Span{At: wrapped, Length: len(words), Sum: sumOfWords(words)}}
			wrapped += len(words)
			m.writeWithin(c, entry, listOf(command))
			continue
		case at <= wrapped:
			wrapped = max(wrapped, at+length)
		}
		m.note(entry)
	}
}

// cannotWrap fails the template. On a second call the container is another webhook's, which the pod's author cannot mend.
func (m *Merge) cannotWrap(c *holder, e *Edit) {
	problem := Problemf(ReasonConflict, "container %s has no command, so wrapCommand cannot know its image's entrypoint; give it a command, or exclude it", Quote(c.id))
	if m.job.Record.IsEmpty() {
		m.fail(e.By, problem)
	} else {
		m.leaveOut(e, problem.under("unknown-entrypoint"))
	}
}

// earlierWrapper finds the words that the status annotation lists for an edit's template, which may be an older one's.
func (m *Merge) earlierWrapper(c *holder, e *Edit, command []string) (at, length int) {
	for _, mark := range m.earlierMarks(c, e) {
		if at := findWords(m.job.Record, mark.Text, command); at >= 0 {
			return at, mark.Text.Length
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

// findWords returns where a span's words are in a command now, or -1.
func findWords(record *annotation.Record, span annotation.Span, command []string) int {
	for at := 0; span.Length > 0 && span.Length <= len(command)-at; at++ {
		text := strings.Join(command[at:at+span.Length], "\x00")
		if !record.Spend(len(text)) {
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

// holds needs the command to start with the required wrappers. Anywhere else, the author's program would decide whether they run.
func (wrapCommand) holds(m *Merge, in *collection, items []item) {
	command := in.holder.node.Get(commandKey).Texts()
	wrapped := 0
	for _, e := range items[0] {
		words := e.Want.Texts()
		switch {
		case !m.proceed(e) || indexOfRun(command[:wrapped], words) >= 0:
		case len(words) <= len(command)-wrapped && slices.Equal(command[wrapped:wrapped+len(words)], words):
			wrapped += len(words)
		default:
			m.fail(e.By, Problemf(ReasonRequired, "%s must start with the template's wrapCommand", in.holder.nameOf(e.Field, e.Key)))
		}
	}
}

func (wrapCommand) has(in *collection, record *annotation.Record, mark *annotation.Mark) bool {
	command := in.holder.node.Get(commandKey)
	return record.Spend(command.Size()) && findWords(record, mark.Text, command.Texts()) >= 0
}

func (wrapCommand) undo(u *undoer, in *collection, claims []claim) {
	container := in.holder.node
	command := container.Get(commandKey).Texts()
	before := len(command)
	u.undoInAnyOrder(claims, func(c claim) bool {
		at := findWords(u.record, c.Text, command)
		if at < 0 || !u.record.Spend(len(command)) {
			return false
		}
		if !u.believes(c, commandKey, func(e *Edit) bool { return slices.Equal(e.Want.Texts(), command[at:at+c.Text.Length]) }) {
			return false
		}
		command = slices.Delete(command, at, at+c.Text.Length)
		return true
	})
	if len(command) < before {
		container.Set(commandKey, listOf(command))
	}
}
