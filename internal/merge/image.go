// imageRewrite moves an image from one registry or repository prefix to another, and keeps its tag and digest. With
// {from: docker.io, to: mirror.example.com}, nginx:1.29 becomes mirror.example.com/library/nginx:1.29. The first
// rule that matches wins. An image that is under the "to" of any rule has arrived and stays, so that none moves twice.

package merge

import (
	"path"
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge/annotation"
	"github.com/injector/injector/internal/podspec"
)

type imageRewrite struct{}

// imageKey is the key of every rule, since they all compete for one value.
const imageKey = "image"

// A move is a rule's from and to, in full and each with a slash at its end.
type move struct{ from, to string }

func (imageRewrite) read(r *reader, f *podspec.Field, wanted *jsontree.Node) {
	for _, rule := range wanted.Items() {
		from, fromErr := podspec.ImagePrefix(rule.StrAt("from"))
		to, toErr := podspec.ImagePrefix(rule.StrAt("to"))
		if fromErr == nil && toErr == nil { // Rendering has refused any other.
			r.add(f, imageKey, rule).move = move{from, to}
		}
	}
}

// stepsOfMove returns the work that firstMove does, most of which is the regular expression that parses an image.
func stepsOfMove(image string, rules itemEdits) int { return 500 + len(image) + len(rules) }

// pulledImage returns a container's image, or "" if no registry is ever asked for it. Istio replaces the image "auto" with its proxy's.
func pulledImage(container *jsontree.Node) string {
	image := container.Get(imageKey).Str()
	if image == "auto" || container.StrAt("imagePullPolicy") == "Never" {
		return ""
	}
	return image
}

// firstMove returns the rule that moves an image, or nil.
func firstMove(image string, rules itemEdits) *Edit {
	repository, err := podspec.Repository(image)
	isUnder := func(prefix string) bool { return strings.HasPrefix(repository+"/", prefix) }
	if err != nil || slices.ContainsFunc(rules, func(e *Edit) bool { return isUnder(e.move.to) }) {
		return nil
	}
	if at := slices.IndexFunc(rules, func(e *Edit) bool { return isUnder(e.move.from) }); at >= 0 {
		return rules[at]
	}
	return nil
}

// apply returns the moved image, and the span of its new start.
func (move move) apply(image string) (string, annotation.Span) {
	repository, _ := podspec.Repository(image)
	name, _, _ := strings.Cut(image, "@")
	if colon := strings.LastIndexByte(name, ':'); colon > strings.LastIndexByte(name, '/') {
		name = name[:colon]
	}
	moved := strings.TrimSuffix(move.to+strings.TrimPrefix(repository+"/", move.from), "/")
	// The segments that both end with are not ours. For nginx, that leaves "" in the place of "mirror.example.com/library/".
	was, start := name, moved
	for strings.Count(strings.TrimSuffix(start, "/"), "/") > 0 && was != "" && path.Base(was) == path.Base(start) {
		was, start = withoutLastSegment(was), withoutLastSegment(start)
	}
	return moved + image[len(name):], annotation.Span{Length: len(start), Sum: annotation.Checksum(start), Was: was}
}

// withoutLastSegment leaves the slash before it.
func withoutLastSegment(name string) string {
	return name[:strings.LastIndexByte(strings.TrimSuffix(name, "/"), '/')+1]
}

func (imageRewrite) apply(ed *editor, in *collection, items []itemEdits) {
	c, rules := in.scope, items[0]
	have := pulledImage(c.node)
	ed.budget.spend(rules[0].By, stepsOfMove(have, rules))
	switch e := firstMove(have, rules); {
	case e == nil:
		enterEarlierMove(ed, c, rules)
	case !ed.ledger.hasFailed(e.By):
		image, span := e.move.apply(have)
		ed.writeWhole(c, Entry{Edit: e, Action: Replaced, listed: &annotation.Item{Field: e.Field, Key: imageKey, Text: span}}, jsontree.String(image))
	}
}

// enterEarlierMove finds the rule that moved an image on an earlier call, for the digest of the edits.
func enterEarlierMove(ed *editor, c *scope, rules itemEdits) {
	entry := Entry{Edit: rules[0], Action: Present, scope: c}
	for _, listing := range ed.earlier.In(c.id) {
		for _, listed := range listing.About(rules[0].Field, imageKey) {
			before := imageBefore(listed.Text, c.node.Get(imageKey).Str())
			ed.budget.spend(rules[0].By, stepsOfMove(before, rules))
			if e := firstMove(before, rules); e != nil && e.By.Recorded == listing.Entry {
				entry.Edit, entry.isOurs = e, true
			}
		}
	}
	ed.ledger.enter(entry)
}

// imageBefore returns an image as its author spelt it, or "" if its start is no longer ours.
func imageBefore(span annotation.Span, image string) string {
	const maxName = 512
	if len(span.Was) > maxName || span.Length <= 0 || span.Length > min(len(image), maxName) || annotation.Checksum(image[:span.Length]) != span.Sum {
		return ""
	}
	return span.Was + image[span.Length:]
}

func (imageRewrite) check(ck *checker, in *collection, items []itemEdits) {
	image, rules := pulledImage(in.scope.node), items[0]
	ck.budget.spend(rules[0].By, stepsOfMove(image, rules))
	if e := firstMove(image, rules); e != nil {
		ck.ledger.fail(e.By, problemf(ReasonRequired, "%s must be moved to %s", in.scope.nameOf(e.Field, e.Key), Quote(e.Want.StrAt("to"))))
	}
}

func (imageRewrite) has(in *collection, _ *annotation.Status, listed *annotation.Item) bool {
	return imageBefore(listed.Text, in.scope.node.Get(imageKey).Str()) != ""
}

func (imageRewrite) undo(u *undoer, in *collection, items []listedItem) {
	u.undoInAnyOrder(items, func(listed listedItem) bool { return undoMove(u, listed, in.scope.node, imageKey) })
}

// undoMove moves the image under a key of parent back, and reports whether it could.
func undoMove(u *undoer, listed listedItem, parent *jsontree.Node, key string) bool {
	image := parent.Get(key).Str()
	u.status.Spend(len(image))
	before := imageBefore(listed.Text, image)
	if before == "" {
		return false
	}
	mayUndo := u.confirm(listed, imageKey, 0, func(e *Edit) bool { return e.move.gives(before, image) })
	if mayUndo {
		parent.Set(key, jsontree.String(before))
	}
	return mayUndo
}

func (move move) gives(before, after string) bool {
	repository, err := podspec.Repository(before)
	if err != nil || !strings.HasPrefix(repository+"/", move.from) {
		return false
	}
	moved, _ := move.apply(before)
	return moved == after
}
