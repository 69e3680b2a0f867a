package staging

import (
	"errors"
	"fmt"
	"slices"

	"github.com/injector/injector/pkg/templates"
)

// What is served of a template to a workload that does not get the candidate:
//
//	it has no rollout, or there has never been a record   its text
//	it has rollout                                        the record's stable revision, which may be nothing
//	it has lost its rollout, and its text was rolled back the record's stable revision
//	it had rollout, and its file is gone                  the record's stable revision
//	its text does not load                                the record's stable revision; without rollout,
//	                                                      first the last good text, which may be newer
//
// While the record says that the stable revision is not known, a composer that did know it keeps to that.

// Composer puts the templates together from the text and the record. It compiles
// each revision once. Its zero value is ready for use, by one goroutine.
type Composer struct {
	// NoController means that every text is live, except one that a record which has outlived its controller says was rolled back.
	NoController bool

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
	if c.NoController {
		return withoutRolledBack(written, record, recorded), nil
	}
	served := &Served{Complete: true, edits: map[string]pair{}, together: map[string][]string{}}
	confirmed := map[string]*templates.Template{}
	var all []*templates.Template
	for _, name := range servedNames(written, record) {
		entry := record.Templates[name]
		stable, isKnown := c.stableOf(name, written, entry, recorded[name].stable)
		served.Complete = served.Complete && isKnown
		_, wasConfirmed := c.confirmed[name]
		if entry != nil && (wasConfirmed || !entry.Unconfirmed) {
			confirmed[name] = stable
		}
		if isStaged(name, written, entry) && entry != nil && entry.hasEdit() {
			served.edits[name] = pair{stable, recorded[name].candidate}
			if stable == nil && record.ChangeOf(name).Phase != RolledBack {
				stable = byNameOnly(recorded[name].candidate)
			}
		}
		if stable != nil {
			all = append(all, stable)
		}
	}
	served.Stable = templates.NewSet(all...)
	served.open(record)
	served.succeed(c.last)
	c.confirmed, c.last = confirmed, served
	return served, nil
}

func withoutRolledBack(written Written, record *Record, recorded map[string]pair) *Served {
	live := &Served{Stable: written.Set, Complete: written.Set.Confines(written.Faults)}
	names := slices.DeleteFunc(record.Names(), func(name string) bool { return !isRolledBack(name, written, record.Templates[name]) })
	if len(names) > 0 {
		live.Stable = live.with(names, func(name string) *templates.Template { return recorded[name].stable })
	}
	return live
}

// isRolledBack reports whether a template's text, or its removal, is one that has been rolled back.
func isRolledBack(name string, written Written, entry *Entry) bool {
	if entry.Removing {
		return entry.RolledBack && !slices.Contains(written.Names(), name)
	}
	loaded := written.Loaded(name)
	return entry.RolledBack && loaded != nil && entry.Candidate != nil && entry.Candidate.ID == loaded.Revision()
}

// servedNames returns the templates that have a file, and those whose removal is staged.
func servedNames(written Written, record *Record) []string {
	names := written.Names()
	for name, entry := range record.Templates {
		if entry.Plan != nil && entry.Stable != nil && !entry.Unconfirmed && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// byNameOnly returns a new onRequest template as it is served ahead of its steps, or nil for any other. A pod that
// names an unknown template is denied, so it gains nothing by waiting. One that only has an optIn annotation waits.
func byNameOnly(candidate *templates.Template) *templates.Template {
	if candidate == nil || !candidate.OnRequest() {
		return nil
	}
	named := *candidate
	named.OptIn = nil
	return &named
}

// isStaged reports whether the record decides what is served of a template. Of a text that is gone or does not load, only the record knows.
func isStaged(name string, written Written, entry *Entry) bool {
	if entry != nil && entry.Plan != nil && (written.Loaded(name) == nil || isRolledBack(name, written, entry)) {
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
	for file, key := range map[string]string{name + ".yaml": revision.Text, templates.ValuesFile: revision.Values, templates.HelpersFile: revision.Helpers} {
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
