package fleet

import (
	"context"

	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/pkg/templates"
)

// teams returns a new look-up of the namespaces' own templates, or nil if the server does not serve those.
func (in *Installation) teams(client cluster.Client) func(ctx context.Context, namespace string) (*templates.Set, error) {
	if !in.Settings.TeamTemplates {
		return nil
	}
	return (&cluster.Teams{Client: client, Prefix: in.Settings.Prefix}).Get
}
