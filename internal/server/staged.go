package server

import (
	"cmp"
	"errors"

	"github.com/injector/injector/pkg/templates"
)

// stagedSource follows and checks the text as its templateSource does, but serves what the controller's record allows.
type stagedSource struct {
	templateSource
	record *recordFollower
}

func (s stagedSource) Templates() *templates.Set { return s.record.Templates() }

// Ready does not mind a text that is broken, if the record has what to serve in its place.
func (s stagedSource) Ready() error {
	if s.Templates() != nil {
		return nil
	}
	return cmp.Or(s.templateSource.Ready(), s.record.Ready(), errors.New("not put together with the record yet"))
}
