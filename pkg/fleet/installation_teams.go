package fleet

import (
	"cmp"
	"context"
	"errors"

	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/lint"
	"github.com/injector/injector/pkg/templates"
)

// teams returns a new look-up of the namespaces' own templates, or nil if the server does not serve those.
func (in *Installation) teams(client cluster.Client) func(ctx context.Context, namespace string) (*templates.Set, error) {
	if !in.Settings.TeamTemplates {
		return nil
	}
	return (&cluster.Teams{Client: client, Prefix: in.Settings.Prefix}).Get
}

// LoadTeam returns the templates that an edit makes of a namespace's own. It fails where applying them would.
func (f Fleet) LoadTeam(ctx context.Context, namespace string, edit Edit) (*templates.Set, error) {
	client, installed, err := f.connect()
	if err != nil {
		return nil, err
	}
	if installed.Teams == nil {
		return nil, errors.New("team templates are off; ask the platform to set the Helm value teamTemplates.enabled")
	}
	files := edit.files
	if edit.keepsInstalled {
		stored, err := (&cluster.Teams{Client: client, Prefix: f.Settings.Prefix}).Files(ctx, namespace)
		if err != nil {
			return nil, err
		}
		files = lay(stored, files)
	}
	set, err := templates.CheckTeam(ctx, files)
	if err != nil {
		return nil, err
	}
	return set, cmp.Or(installed.Policy.Injector.Templates.RefuseNames(set.All()), lint.Refusal(ctx, set, edit.files, nil))
}
