package inject

import (
	"context"

	"github.com/injector/injector/internal/merge"
	"github.com/injector/injector/internal/podspec"
)

// Requirements is what the required templates ask of one pod. The zero value asks nothing. It is not safe for concurrent use.
type Requirements struct{ call *call }

// Requirements renders the templates for a pod as if it were being created. The
// problem, if there is one, is why the required edits cannot be worked out.
func (i Injector) Requirements(ctx context.Context, req Request) (Requirements, *Problem) {
	if !req.IsPod() || !i.Templates.HasRequired() {
		return Requirements{}, nil
	}
	req.Operation, req.Subresource = "CREATE", ""
	c := &call{Injector: i, Request: req, auditing: true}
	c.guard(func() *Problem { return c.prepare(ctx) })
	if c.result.Denial != nil {
		return Requirements{}, c.result.Denial
	}
	return Requirements{c}, nil
}

// Unmet returns a problem for each required template with an edit that does not hold in the pod.
func (r Requirements) Unmet(ctx context.Context) []Problem {
	if r.call == nil {
		return nil
	}
	return r.check(ctx, merge.FindOwners, merge.Enforce, merge.EnforceRegistries)
}

// UnmetAsApps is Unmet for some of the pod's containers alone, each taken for the application's whoever added it.
func (r Requirements) UnmetAsApps(ctx context.Context, containers []string) []Problem {
	return r.check(ctx, merge.EnforceOnApps(containers))
}

// UnmetByDebug is Unmet for the debug containers of some names.
func (r Requirements) UnmetByDebug(ctx context.Context, containers map[string]bool) []Problem {
	return r.check(ctx, merge.FindOwners, merge.FindDebugContainers(containers), merge.EnforceOnDebug)
}

// UnmetByImages is Unmet for the images of the containers of some names.
func (r Requirements) UnmetByImages(ctx context.Context, containers map[string]bool) []Problem {
	return r.check(ctx, merge.FindOwners, merge.EnforceOnNewImages(containers))
}

func (r Requirements) check(ctx context.Context, stages ...merge.Stage) []Problem {
	if r.call == nil || len(r.call.selected) == 0 {
		return nil
	}
	return r.call.run(ctx, stages).Failures
}

// Containers returns the names of the required containers, each with its template's name.
func (r Requirements) Containers() map[string]string {
	if r.call == nil {
		return nil
	}
	owners := map[string]string{}
	for _, t := range r.call.job.Templates {
		if !t.Required {
			continue
		}
		for _, name := range t.Containers() {
			owners[name] = t.Name
		}
		// The template may have had other containers when the pod was made. To believe that only ever denies more.
		for _, listed := range t.Recorded.In("").AllItems() {
			if listed.Field.Strategy == podspec.Containers {
				owners[listed.Key] = t.Name
			}
		}
	}
	return owners
}

// Unmet returns what keeps a final pod from having all that its required templates add. The pod is left as it came.
func (i Injector) Unmet(ctx context.Context, req Request) []Problem {
	if i.Passes(req) != "" {
		return nil
	}
	unmet := i.unmetAsItIs(ctx, req)
	if len(unmet) == 0 {
		return nil
	}
	// The API server may have completed spec.resources since the templates saw the pod.
	for _, before := range podspec.BeforeDerivedResources(req.Object) {
		req.Object = before
		if len(i.unmetAsItIs(ctx, req)) == 0 {
			return nil
		}
	}
	return unmet
}

func (i Injector) unmetAsItIs(ctx context.Context, req Request) []Problem {
	required, problem := i.Requirements(ctx, req)
	if problem != nil {
		return []Problem{*problem}
	}
	return required.Unmet(ctx)
}
