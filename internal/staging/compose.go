package staging

import (
	"errors"
	"fmt"

	"github.com/injector/injector/pkg/templates"
)

// What is served of a template that has a file:
//
//	it has no rollout, or there has never been a record   its text
//	it has rollout                                        the record's stable revision, which may be nothing
//	its text does not load                                the record's stable revision; without rollout,
//	                                                      first the last good text, which may be newer
//
// While the record says that the stable revision is not known, a composer that did know it keeps to that.

// Composer puts the templates together from the text and the record. It compiles
// each revision once. Its zero value is ready for use, by one goroutine.
type Composer struct {
	compiled map[compiledKey]*templates.Template
	// confirmed has each template's last known stable revision, which is nil for a new one.
	confirmed map[string]*templates.Template
	last      *Served
}

type compiledKey struct {
	name     string
	revision Revision
}

// Compose returns what to serve. The record is nil if there has never been one. It
// fails if a revision in the record does not load, and the record is then damaged.
func (c *Composer) Compose(written Written, record *Record) (*Served, error) {
	if record == nil {
		return &Served{Stable: written.Set, Complete: written.Set.Confines(written.Faults)}, nil
	}
	recorded, err := c.compile(written, record)
	if err != nil {
		return nil, err
	}
	served := &Served{Complete: true, candidates: map[string]*templates.Template{}}
	confirmed := map[string]*templates.Template{}
	var all []*templates.Template
	for _, name := range written.Names() {
		entry := record.Templates[name]
		stable, isKnown := c.stableOf(name, written, entry, recorded[name].stable)
		served.Complete = served.Complete && isKnown
		if stable != nil {
			all = append(all, stable)
		}
		_, wasConfirmed := c.confirmed[name]
		if entry != nil && (wasConfirmed || !entry.Unconfirmed) {
			confirmed[name] = stable
		}
		if isStaged(name, written, entry) && recorded[name].candidate != nil {
			served.candidates[name] = recorded[name].candidate
		}
	}
	served.Stable = templates.NewSet(all...)
	served.open(record)
	served.succeed(c.last)
	c.confirmed, c.last = confirmed, served
	return served, nil
}

// isStaged reports whether a template has rollout. Of a text that does not load, the record knows.
func isStaged(name string, written Written, entry *Entry) bool {
	loaded := written.Loaded(name)
	if loaded == nil && entry != nil && entry.Plan != nil {
		return true
	}
	last := written.Set.Get(name)
	return last != nil && last.Rollout != nil
}

// stableOf returns what is served above the threshold, and whether that is known.
func (c *Composer) stableOf(name string, written Written, entry *Entry, recorded *templates.Template) (*templates.Template, bool) {
	text := written.Set.Get(name)
	isGood := text != nil && text.LoadError() == nil
	remembered, wasConfirmed := c.confirmed[name]
	switch {
	case !isStaged(name, written, entry) && (isGood || recorded == nil):
		return text, text != nil
	case entry == nil:
		return nil, true
	case entry.Unconfirmed && wasConfirmed:
		return remembered, true
	case entry.Unconfirmed && recorded == nil:
		return text, text != nil
	}
	return recorded, true
}

type pair struct{ stable, candidate *templates.Template }

func (c *Composer) compile(written Written, record *Record) (map[string]pair, error) {
	compiled := map[compiledKey]*templates.Template{}
	one := func(name string, revision *Revision) (*templates.Template, error) {
		if revision == nil {
			return nil, nil
		}
		key := compiledKey{name, *revision}
		template := written.Loaded(name)
		if template == nil || template.Revision() != revision.ID {
			template = c.compiled[key]
		}
		var err error
		if template == nil {
			template, err = load(name, revision, record.Files)
		}
		compiled[key] = template
		return template, err
	}
	pairs := map[string]pair{}
	for name, entry := range record.Templates {
		stable, err := one(name, entry.Stable)
		if err != nil {
			return nil, fmt.Errorf("the record's stable revision of %s does not load: %w", name, err)
		}
		candidate, err := one(name, entry.Candidate)
		if err != nil {
			return nil, fmt.Errorf("the record's candidate of %s does not load: %w", name, err)
		}
		pairs[name] = pair{stable, candidate}
	}
	c.compiled = compiled
	return pairs, nil
}

func load(name string, revision *Revision, stored Files) (*templates.Template, error) {
	var files []templates.File
	for file, key := range map[string]string{name + ".yaml": revision.Text, valuesFile: revision.Values, helpersFile: revision.Helpers} {
		if key == "" {
			continue
		}
		text, err := stored.Text(key)
		if err != nil {
			return nil, err
		}
		files = append(files, templates.File{Name: file, Path: "record/" + file, Text: text})
	}
	set, err := templates.Load(files)
	if err == nil && set.Get(name) == nil {
		err = errors.New("it has no text")
	}
	return set.Get(name), err
}
