package doctor

// Whether the API server keeps all that the templates add.

import (
	"context"
	"errors"

	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/pkg/templates"
)

// checkFields sends a pod that asks for a template, for each template that gives such a pod a field that could be dropped.
func (d *doctor) checkFields(ctx context.Context) (string, error) {
	if d.Configuration == "" || d.Known() != nil {
		return "", nil
	}
	all, err := d.client.Namespaces(ctx, d.only)
	injected := d.injectedAmong(all)
	if err != nil || len(injected) == 0 {
		return "", err
	}
	for _, t := range d.Chain.Policy.Injector.Templates.All() {
		if err := d.tryFields(ctx, t, injected[0]); err != nil {
			return "", err
		}
	}
	return "the API server keeps every field that the templates give a plain pod", nil
}

func (d *doctor) tryFields(ctx context.Context, t *templates.Template, namespace templates.Namespace) error {
	probe := d.probeWith("templates", t.Name)
	alone := d.Chain.With(templates.NewSet(t))
	req := drift.Creation(probe, namespace)
	if _, err := alone.Inject(ctx, req); err != nil {
		return err
	}
	gated := drift.GatedFields(probe, req.Object)
	if len(gated) == 0 {
		return nil
	}
	answer, err := d.client.DryRun(ctx, namespace.Name, probe)
	if refusal, refused := errors.AsType[cluster.Refusal](err); refused {
		d.report(Warning, "see with injector status -A whether real pods lack a field", "could not check the template %s, as a plain pod with it is refused: %v", t.Name, refusal)
		return nil
	}
	if err != nil {
		return err
	}
	// A pod that has passed the injector by lacks everything, which the check dry-run reports.
	isInjected := answer.Pod.Get("metadata", "annotations", d.Chain.Policy.Injector.StatusKey()) != nil
	if dropped := drift.DroppedFields(gated, answer.Pod); isInjected && len(dropped) > 0 {
		d.report(Error, "switch that feature gate on, upgrade Kubernetes, or take the field out of the template",
			"pods get only a part of the template %s: %s", t.Name, drift.DroppedMessage(dropped))
	}
	return nil
}
