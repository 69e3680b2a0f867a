// wrapCommand goes before a container's command, unless that run of words is in it already: [/env, --] makes
// [/env, --, nginx] of [nginx]. An earlier template's wrapper starts a later one's.
//
// A container with no command runs its image's entrypoint, so that is copied after the wrappers. A command
// also switches off the image's default arguments, so a container with no args gets a copy of those.

package merge

import (
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/podspec"
)

type wrapCommand struct{}

const (
	commandKey = "command"
	argsKey    = "args"
)

func (wrapCommand) read(r *reader, f *podspec.Field, wanted *jsontree.Node) {
	if wanted.Len() > 0 {
		r.add(f, commandKey, wanted)
	}
}

func (wrapCommand) apply(ed *editor, in *collection, items []itemEdits) {
	abortUnlessList(in.scope, commandKey)
	if in.scope.node.Get(commandKey).Len() > 0 {
		wrapOwnCommand(ed, in.scope, items[0])
	} else {
		wrapEntrypoint(ed, in.scope, items[0])
	}
}

// abortUnlessList refuses a container with a field such as command: /app, which would pass for none and be overwritten.
func abortUnlessList(c *scope, key string) {
	if words := c.node.Get(key); words != nil && words.Kind() != jsontree.KindArray {
		abort(Malformed(c.nameOf(containerField(""), key), "a list"))
	}
}

// wrapOwnCommand leaves the container's words as they are written, also one that is no string, as in [sleep, 3600].
func wrapOwnCommand(ed *editor, c *scope, edits itemEdits) {
	command := c.node.Get(commandKey).Texts()
	// wrapped counts the words at the start that are wrappers of earlier edits.
	wrapped := 0
	for _, e := range ed.ledger.pending(edits) {
		ed.budget.spendBytes(e.By, len(command)*e.Want.Size())
		words := e.Want.Texts()
		at, length := earlierWrapper(ed, c, e, command)
		isListed := at >= 0
		if !isListed || !believesStatus(e) {
			at, length = indexOfRun(command, words), len(words)
		}
		if at < 0 {
			command = slices.Insert(command, wrapped, words...)
			own := c.node.Get(commandKey).Items()
			value := jsontree.Array(slices.Concat(own[:wrapped], e.Want.Items(), own[wrapped:])...).Copy()
			ed.writeWhole(c, Entry{Edit: e, Action: Extended, listed: listWords(e, commandKey, wrapped, words, "")}, value)
			wrapped += len(words)
			continue
		}
		if at <= wrapped {
			wrapped = max(wrapped, at+length)
		}
		ed.ledger.enter(Entry{Edit: e, Action: Present, scope: c, isOurs: isListed})
	}
}

// wrapEntrypoint writes each wrapper even if the entrypoint starts with it, and copies the rest. So the image does not decide which edits are ours.
func wrapEntrypoint(ed *editor, c *scope, edits itemEdits) {
	abortUnlessList(c, argsKey)
	entrypoint, args, whyNot := programOfImage(ed, c, edits[0].By)
	var wrappers []string
	var first *Edit
	for _, e := range ed.ledger.pending(edits) {
		ed.budget.spendBytes(e.By, len(wrappers)*e.Want.Size())
		words := e.Want.Texts()
		switch {
		case whyNot != "":
			ed.failForImage(e, problemf(ReasonConflict, "container %s has no command, and wrapCommand does not know its image's entrypoint: %s; give it a command, or exclude it",
				Quote(c.id), whyNot).under("unknown-entrypoint"))
			ed.ledger.enter(Entry{Edit: e, Action: Kept, scope: c})
		case indexOfRun(wrappers, words) >= 0:
			ed.ledger.enter(Entry{Edit: e, Action: Present, scope: c})
		default:
			entry := Entry{Edit: e, Action: Extended, listed: listWords(e, commandKey, len(wrappers), words, annotation.OverNothing)}
			if first == nil {
				first, entry.was = e, c.in(containerField("")).beginWrite(commandKey, c.node.Member(commandKey))
			}
			if indexOfRun(entrypoint, words) == 0 {
				entrypoint = entrypoint[len(words):]
			}
			wrappers = append(wrappers, words...)
			ed.writeWhole(c, entry, listOf(wrappers))
		}
	}
	if first != nil {
		copyWords(ed, c, first, commandKey, wrappers, entrypoint)
		copyWords(ed, c, first, argsKey, nil, args)
	}
}

// programOfImage returns the image's entrypoint, and its default arguments unless the container has its own.
func programOfImage(ed *editor, c *scope, by *Template) (entrypoint, args []string, whyNot string) {
	program := ed.askImage(c, by, entrypointQuestion())
	if !program.isKnown() || c.node.Get(argsKey).Len() > 0 {
		return program.words, nil, program.why
	}
	defaults := ed.askImage(c, by, argumentsQuestion())
	if defaults.state == podspec.ImageKnown && len(program.words)+len(defaults.words) == 0 {
		return nil, nil, "the image has none"
	}
	return program.words, defaults.words, defaults.why
}

// copyWords sets a container's command or args to some words of ours, followed by the image's.
func copyWords(ed *editor, c *scope, wrapper *Edit, key string, ours, fromImage []string) {
	if len(fromImage) == 0 {
		return
	}
	fields, value := c.in(containerField("")), listOf(slices.Concat(ours, fromImage))
	entry := Entry{
		Edit: &Edit{By: wrapper.By, Field: fields.field, Key: key, Want: value}, Action: Added, FromImage: true,
		listed: listWords(wrapper, key, len(ours), fromImage, annotation.OverImage),
	}
	ed.write(fields, entry, c.node.Member(key), value.Copy(), last)
}

// listWords returns the item of the status annotation for some words in a container's command or args.
func listWords(e *Edit, key string, at int, words []string, over annotation.Base) *annotation.Item {
	span := annotation.Span{At: at, Length: len(words), Sum: annotation.Checksum(strings.Join(words, "\x00")), Over: over}
	return &annotation.Item{Field: e.Field, Key: key, Text: span}
}

// earlierWrapper finds the words that the status annotation lists for an edit's template, which may be an older one's.
func earlierWrapper(ed *editor, c *scope, e *Edit, command []string) (at, length int) {
	for _, listed := range ed.listedFor(c, e) {
		if listed.Text.Over == annotation.OverImage {
			continue
		}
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
			ck.ledger.fail(e.By, problemf(ReasonRequired, "%s must start with the template's wrapCommand", in.scope.nameOf(e.Field, e.Key)))
		}
	}
}

func (wrapCommand) has(in *collection, status *annotation.Status, listed *annotation.Item) bool {
	words := in.scope.node.Get(listed.Key)
	status.Spend(words.Size())
	if status.IsSpent() {
		return false
	}
	return findWords(status, listed.Text, words.Texts()) >= 0
}

// undo takes the wrappers out first. The image's words go only if nothing else is left: with more, they are what the author now means to run.
func (wrapCommand) undo(u *undoer, in *collection, items []listedItem) {
	container := in.scope.node
	command := container.Get(commandKey).Texts()
	written := slices.Clone(container.Get(commandKey).Items())
	before := len(command)
	isFromImage := func(listed listedItem) bool { return listed.Text.Over == annotation.OverImage }
	u.undoInAnyOrder(slices.DeleteFunc(slices.Clone(items), isFromImage), func(listed listedItem) bool {
		at := findWords(u.status, listed.Text, command)
		if at < 0 {
			return false
		}
		u.status.Spend(len(command))
		end := at + listed.Text.Length
		mayUndo := u.confirm(listed, commandKey, 0, func(e *Edit) bool { return slices.Equal(e.Want.Texts(), command[at:end]) })
		if mayUndo {
			command = slices.Delete(command, at, end)
			written = slices.Delete(written, at, end)
		}
		return mayUndo
	})
	if len(command) == before {
		return
	}
	isAllFromImage := func(key string, words []string) bool {
		return slices.ContainsFunc(items, func(listed listedItem) bool {
			return isFromImage(listed) && listed.Key == key && listed.Text.Length == len(words) && findWords(u.status, listed.Text, words) == 0
		})
	}
	if len(command) > 0 && !isAllFromImage(commandKey, command) {
		container.Set(commandKey, jsontree.Array(written...).Copy())
		return
	}
	container.Delete(commandKey)
	if isAllFromImage(argsKey, container.Get(argsKey).Texts()) {
		container.Delete(argsKey)
	}
}
