package doctor

import "context"

// checkTeam finds a team's templates that got in unchecked. That is no error of the installation's, since only their namespace suffers.
func (d *doctor) checkTeam(ctx context.Context, namespace string) error {
	own, err := d.Chain.Teams(ctx, namespace)
	for _, t := range own.All() {
		switch {
		case t.LoadError() != nil:
			d.report(Warning, "have the team correct it", "a template in the namespace %s fails for its pods: %v", namespace, t.LoadError())
		case d.Chain.Policy.Injector.Templates.Get(t.Name) != nil:
			d.report(Warning, "have the team rename it", "%s in the namespace %s is ignored, since the platform has a template of that name", t.File, namespace)
		}
	}
	return err
}
