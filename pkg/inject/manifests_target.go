// An object of a manifest reaches the webhook as itself and, if it is a workload, as a pod for
// each of its pod templates. Each of these is a target.

package inject

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/pkg/manifest"
	"github.com/injector/injector/pkg/templates"
)

// Target is a part of an object that reaches the webhook as one request. Targets makes them.
type Target struct {
	Object *manifest.Object
	// Path leads to a pod template, by keys and list indexes. It is empty for the object itself.
	Path []string
	// IsPod is true for a Pod and for a pod template.
	IsPod bool

	cluster  Cluster
	whole    *jsontree.Node       // the object, shared by its targets
	workload *podspec.PodTemplate // nil for the object itself
}

// Targets lists an object itself, and then its pod templates. The error is a Note.
func (c Cluster) Targets(object *manifest.Object) ([]Target, error) {
	self := Target{Object: object, IsPod: object.Group() == "" && object.Kind == "Pod", cluster: c}
	whole, err := Parse(object.JSON())
	if err != nil {
		return nil, self.failure(ReasonMalformed, err.Error())
	}
	self.whole = whole
	targets := []Target{self}
	for _, workload := range podspec.FindTemplates(object.Group(), object.Kind, whole) {
		path := slices.Concat(workload.Within, workload.Path)
		if workload.Template().Kind() != jsontree.KindObject {
			return nil, self.failure(ReasonMalformed, pathText(path)+": expected a map")
		}
		targets = append(targets, Target{Object: object, Path: path, IsPod: true, cluster: c, whole: whole, workload: &workload})
	}
	return targets, nil
}

// Request returns what the webhook would be asked when the target is created.
func (t Target) Request() Request {
	if t.whole == nil {
		return Request{}
	}
	request := Request{Group: t.Object.Group(), Kind: t.Object.Kind, Operation: "CREATE", Namespace: t.cluster.namespaceOf(t.Object)}
	switch {
	case t.workload != nil:
		request.Group, request.Kind = "", "Pod"
		request.Workload = templates.Workload{Kind: t.workload.Kind, Name: t.workload.Name}
		request.Object = t.workload.CommonPod()
	case t.IsPod:
		request.Object = podspec.BarePod(t.whole)
	default:
		request.Object = t.whole.Copy()
	}
	if t.IsPod {
		name, _ := t.cluster.Injector.NeedsAccount(request)
		request.ServiceAccount = t.cluster.ServiceAccounts[request.Namespace.Name+"/"+name]
		request.ServiceAccount.Name = name
	}
	return request
}

// Inject is Injector.Inject for the target's Request. It also denies a pod that its workload's selector would no longer match.
func (t Target) Inject(ctx context.Context, request Request) Result {
	result := t.cluster.Injector.Inject(ctx, request)
	if result.Denial == nil && t.workload != nil {
		result.Denial = selectorProblem(t.workload, request.Object)
	}
	return result
}

// Undo takes an older injection out of what Request returns. The manifest stays as it is.
func (t Target) Undo() Undone {
	if t.whole == nil {
		return Undone{}
	}
	t.dropCopiedPullSecrets()
	return t.cluster.Injector.Undo(t.written())
}

// Note places a problem at the target.
func (t Target) Note(level Level, problem Problem) Note {
	if t.Object == nil {
		return Note{Level: level, Problem: problem}
	}
	subject := subjectOf(t.Object.Kind, cmp.Or(t.Object.Name, podspec.NameOf(t.whole)))
	usual := podspec.TemplateOf(t.Object.Group(), t.Object.Kind, t.whole).Path
	if len(t.Path) > 0 && !slices.Equal(t.Path, usual) {
		subject += ", " + pathText(t.Path) // It may be one of several.
	}
	return Note{Level: level, File: t.Object.File, Line: t.Object.Line, Subject: subject, Problem: problem}
}

func (t Target) failure(reason Reason, message string) Note {
	return t.Note(LevelError, Problem{Reason: reason, Message: message})
}

// pathText gives such as spec.replicatedJobs[0].template.
func pathText(path []string) string {
	var text strings.Builder
	for _, step := range path {
		if _, err := strconv.Atoi(step); err == nil {
			text.WriteString("[" + step + "]")
		} else {
			text.WriteString("." + step)
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// written returns the target's value, as a part of the object that the targets share.
func (t Target) written() *jsontree.Node { return podspec.Follow(t.whole, t.Path) }

func (t Target) hasStatus() bool {
	return t.written().Get("metadata", "annotations", t.cluster.Injector.StatusKey()) != nil
}

// overwrite changes the target's value in place, since other targets and workloads point at it or into it.
// For the object itself that is its metadata, unless it is a pod: nothing else of another kind is injected.
func (t Target) overwrite(value *jsontree.Node) {
	written := t.written()
	keys := []string{"metadata"}
	if t.IsPod {
		keys = append(keys, "spec")
	}
	for _, key := range keys {
		if part := value.Get(key); part != nil {
			written.Set(key, part.Copy())
		} else if written.Get(key) != nil {
			written.Delete(key)
		}
	}
}

// save writes the object of the targets back into its file.
func (t Target) save() error {
	if !t.whole.Edited() {
		return nil
	}
	if err := t.Object.Set(t.whole.JSON()); err != nil {
		return t.failure(ReasonInternal, "cannot write the result: "+err.Error())
	}
	return nil
}
