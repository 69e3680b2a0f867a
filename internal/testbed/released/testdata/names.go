// Package names uses the names that docs/go-api.md shows outside its program, as a reader of that page would.
package names

import (
	"context"
	"errors"
	"fmt"

	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/manifest"
	"github.com/injector/injector/pkg/policy"
	"github.com/injector/injector/pkg/templates"
)

func useCluster(ctx context.Context, injector inject.Injector, text []byte) {
	injector.Prefix, injector.Label, injector.ExcludeNamespaces = "example.com", "inject", []string{"kube-system"}
	labels := map[string]string{"team": "shop"}
	cluster := inject.Cluster{
		Injector:        injector,
		Namespace:       "shop",
		Namespaces:      map[string]templates.Namespace{"shop": {Labels: labels, Annotations: labels}},
		ServiceAccounts: map[string]templates.ServiceAccount{"shop/web": {Labels: labels, Annotations: labels}},
	}
	undone, notes, err := cluster.Undo(text)
	fmt.Println(string(undone), notes, cluster.Validate(ctx, text))

	if note, ok := errors.AsType[inject.Note](err); ok {
		levels := []inject.Level{inject.LevelInfo, inject.LevelWarning, inject.LevelError, note.Level}
		fmt.Println(levels, note.File, note.Line, note.Subject, note.Problem.Reason, note.Problem.Message)
	}
	if fault, ok := errors.AsType[*manifest.Error](err); ok {
		fmt.Println(fault.Line)
	}
	if faults, ok := errors.AsType[templates.Errors](err); ok {
		fmt.Println(faults[0].Line)
	}
}

func useObjects(ctx context.Context, cluster inject.Cluster, text []byte) {
	file, _ := manifest.Parse("web.yaml", text)
	objects, _ := file.Objects()
	injected, _ := cluster.InjectObjects(ctx, objects)
	undone, _ := cluster.UndoObjects(objects)
	fmt.Println(injected, undone, file.Text())

	targets, _ := cluster.Targets(objects[0])
	result := cluster.Injector.Inject(ctx, targets[0].Request())
	fmt.Println(string(result.Patch), result.Denial, result.Decisions[0].Template, result.Decisions[0].Outcome)

	allowed, _ := policy.ParseAllowList([]string{"example.com/"})
	verdict := policy.Policy{Injector: cluster.Injector, Images: allowed}.Validate(ctx, targets[0].Request(), nil)
	fmt.Println(verdict.Denials, verdict.Warnings)
}
