package fleet

import (
	"cmp"
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

// Preview is what other templates would do to the next pod of every workload.
type Preview struct {
	Changes   []*Change `json:"changes"`
	Denied    []Denied  `json:"denied"`
	Unchanged int       `json:"unchanged"`
}

// Change is one difference, and the workloads that would have it.
type Change struct {
	Diff      []string `json:"diff"`
	Count     int      `json:"count"`
	Workloads []ID     `json:"workloads"`
}

// Denied is a workload that could make no pod.
type Denied struct {
	ID
	// By is "injector" or "server".
	By     string `json:"by"`
	Reason string `json:"reason"`
	// Already means that the injector denies it with the installed templates too.
	Already bool `json:"already,omitempty"`
}

// Diff changes nothing. With dryRun it also asks the API server about each pod that would change.
func (f Fleet) Diff(ctx context.Context, scope Scope, proposed *templates.Set, dryRun bool) (*Preview, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	p, byDiff := &Preview{Changes: []*Change{}, Denied: []Denied{}}, map[string]*Change{}
	s := survey{Fleet: f, scope: scope, workload: func(id ID, _ *jsontree.Node, next inject.Request) {
		own, again := next.Object.Copy(), next
		again.Object = own.Copy()
		before, after := f.admit(ctx, f.Policy.Injector.Templates, next), f.admit(ctx, proposed, again)
		if after.Denial != nil {
			p.Denied = append(p.Denied, Denied{ID: id, By: "injector", Reason: after.Denial.String(), Already: before.Denial != nil})
			return
		}
		lines := diffPods(before.pod, after.pod, own, f.Policy.Injector.StatusKey())
		if before.Denial != nil {
			lines = append(lines, "  (denied until now)")
		}
		if len(lines) == 0 && !slices.Equal(f.Policy.Injector.Status(before.pod), f.Policy.Injector.Status(after.pod)) {
			lines = []string{"  (only the recorded hash: running pods would count as outdated)"}
		}
		if len(lines) == 0 {
			p.Unchanged++
			return
		}
		key := strings.Join(lines, "\n")
		if byDiff[key] == nil {
			byDiff[key] = &Change{Diff: lines}
			p.Changes = append(p.Changes, byDiff[key])
		}
		byDiff[key].Workloads, byDiff[key].Count = append(byDiff[key].Workloads, id), byDiff[key].Count+1
		if !dryRun {
			return
		}
		if refusal, err := f.tryOnServer(ctx, id.Namespace, after.pod); err != nil {
			stop(err)
		} else if refusal != "" {
			p.Denied = append(p.Denied, Denied{ID: id, By: "server", Reason: refusal})
		}
	}}
	err := s.run(ctx)
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, err
	}
	slices.SortStableFunc(p.Changes, func(a, b *Change) int { return b.Count - a.Count })
	slices.SortFunc(p.Denied, func(a, b Denied) int { return a.compare(b.ID) })
	return p, nil
}

// tryOnServer sends an injected pod as a dry run. It opts out, so that the installed templates leave it alone.
func (f Fleet) tryOnServer(ctx context.Context, namespace string, injected *jsontree.Node) (refusal string, err error) {
	own := injected.Get("metadata")
	metadata := jsontree.Object(jsontree.String("injector-diff-").As("generateName"))
	for _, key := range [...]string{"labels", "annotations"} {
		metadata.Set(key, cmp.Or(own.Get(key), jsontree.Object()).Copy())
	}
	metadata.Get("annotations").Set(f.Policy.Injector.Prefix+"/inject", jsontree.String("false"))
	spec := cmp.Or(injected.Get("spec"), jsontree.Object()).Copy()
	// Admission works these out from the pod's classes, and refuses other values.
	for _, key := range [...]string{"priority", "preemptionPolicy", "overhead"} {
		spec.Delete(key)
	}
	_, err = f.dryRun(ctx, namespace, jsontree.Object(metadata.As("metadata"), spec.As("spec")))
	if isRefusal(err) {
		return err.Error(), nil
	}
	return "", failed(err, "create", "pods", namespace)
}

func (f Fleet) dryRun(ctx context.Context, namespace string, pod *jsontree.Node) (*jsontree.Node, error) {
	pod.Set("apiVersion", jsontree.String("v1"))
	pod.Set("kind", jsontree.String("Pod"))
	result := f.Client.CoreV1().RESTClient().Post().AbsPath(pods.path(namespace, "")).Param("dryRun", "All").
		SetHeader("Content-Type", "application/json").SetHeader("Accept", "application/json").Body(pod.JSON()).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	body, _ := result.Raw() // Its error is the one above.
	return inject.Parse(body)
}

// isRefusal tells admission's refusal of a pod from RBAC's of the user, which has the same code.
func isRefusal(err error) bool {
	return (apierrors.IsForbidden(err) && !strings.Contains(err.Error(), `cannot create resource "pods"`)) ||
		apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
}
