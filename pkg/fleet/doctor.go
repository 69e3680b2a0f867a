package fleet

import (
	"context"

	"github.com/injector/injector/internal/doctor"
)

// Level is how a check came out.
type Level string

// The levels.
const (
	OK      = Level(doctor.OK)
	Warning = Level(doctor.Warning)
	Error   = Level(doctor.Error)
)

// Finding is the result of one check, with what to do about it.
type Finding struct {
	Check   string `json:"check"`
	Level   Level  `json:"level"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

// Doctor checks the installation. loadErr is that of its templates, and
// namespace is where to try a pod, or "" for any that is injected.
func (f Fleet) Doctor(ctx context.Context, loadErr error, namespace string) []Finding {
	if err := f.check(); err != nil {
		return []Finding{{Check: "installation", Level: Error, Message: err.Error()}}
	}
	in := f.current()
	in.Load() // The checks of staged edits need the record's revisions, even if the caller has set the templates.
	in.Chain, in.Broken = f.chain(), loadErr
	return convert(doctor.Run(ctx, f.cluster(), in, namespace), func(found doctor.Finding) Finding {
		return Finding{Check: found.Check, Level: Level(found.Level), Message: found.Message, Fix: found.Fix}
	})
}
