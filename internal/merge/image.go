// imageRewrite moves an image from one registry or repository prefix to another, and keeps its tag and digest. The first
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

// stepsPerImage is for the regular expression that parses one.
const stepsPerImage = 500

// firstMove returns the rule that moves an image, or nil.
func (m *Merge) firstMove(image string, rules item) *Edit {
	if !m.spend(rules[0].By, stepsPerImage+len(image)+len(rules)) {
		return nil
	}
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

func (imageRewrite) apply(m *Merge, in *collection, items []item) {
	c, rules := in.holder, items[0]
	have := c.node.Get(imageKey)
	e := m.firstMove(have.Str(), rules)
	if e == nil {
		m.noteEarlierMove(c, rules)
		return
	}
	if !m.proceed(e) {
		return
	}
	image, span := e.move.apply(have.Str())
	m.writeWithin(c, Entry{Edit: e, Action: Replaced, mark: &annotation.Mark{Field: e.Field, Key: imageKey, Text: span}}, jsontree.String(image))
}

// noteEarlierMove finds the rule that moved an image on an earlier call, for the digest of the edits.
func (m *Merge) noteEarlierMove(c *holder, rules item) {
	entry := Entry{Edit: rules[0], Action: Present, holder: c}
	for _, listing := range m.job.Record.In(c.id) {
		for _, mark := range listing.About(rules[0].Field, imageKey) {
			e := m.firstMove(imageBefore(m.job.Record, mark.Text, c.node.Get(imageKey).Str()), rules)
			if e != nil && e.By.Recorded == listing.Entry {
				entry.Edit, entry.isOurs = e, true
			}
		}
	}
	m.note(entry)
}

// imageBefore returns an image as its author spelt it, or "" if its start is no longer ours.
func imageBefore(record *annotation.Record, span annotation.Span, image string) string {
	const maxName = 512
	if len(span.Was) > maxName || span.Length <= 0 || span.Length > len(image) || record.Find(span, image[:span.Length]) != 0 {
		return ""
	}
	return span.Was + image[span.Length:]
}

// writeWithin sets the whole value that an edit is within.
func (m *Merge) writeWithin(c *holder, entry Entry, value *jsontree.Node) {
	root, key := c.in(podspec.ContainerFields().Root), entry.Field.Within
	root.put(key, root.find(key), value, last)
	m.grow(entry.By, value.Size()+operationSize+len(key))
	entry.holder = c
	m.note(entry)
}

func (imageRewrite) holds(m *Merge, in *collection, items []item) {
	if e := m.firstMove(in.holder.node.Get(imageKey).Str(), items[0]); e != nil {
		m.fail(e.By, Problemf(ReasonRequired, "%s must be moved to %s", in.holder.nameOf(e.Field, e.Key), Quote(e.Want.StrAt("to"))))
	}
}

func (imageRewrite) has(in *collection, record *annotation.Record, mark *annotation.Mark) bool {
	return imageBefore(record, mark.Text, in.holder.node.Get(imageKey).Str()) != ""
}

func (imageRewrite) undo(u *undoer, in *collection, claims []claim) {
	container := in.holder.node
	u.undoInAnyOrder(claims, func(c claim) bool {
		image := container.Get(imageKey).Str()
		before := imageBefore(u.record, c.Text, image)
		if before == "" || !u.record.Spend(len(image)) || !u.believes(c, imageKey, func(e *Edit) bool { return e.move.gives(before, image) }) {
			return false
		}
		container.Set(imageKey, jsontree.String(before))
		return true
	})
}

func (move move) gives(before, after string) bool {
	repository, err := podspec.Repository(before)
	if err != nil || !strings.HasPrefix(repository+"/", move.from) {
		return false
	}
	moved, _ := move.apply(before)
	return moved == after
}
