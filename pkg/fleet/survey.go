package fleet

import (
	"context"
	"net/url"
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

// A survey walks a scope once and keeps no object, so that its memory does not grow with their size.
type survey struct {
	Fleet
	scope Scope
	// workload is called once for each, with its next pod. object is nil if it is not a built-in controller.
	workload func(id ID, object *jsontree.Node, next inject.Request)
	// pod, if set, is called for each unfinished pod of a workload that was visited.
	pod func(id ID, pod *jsontree.Node, namespace templates.Namespace)

	namespaces map[string]templates.Namespace
	// owners leads from a ReplicaSet or Job to its workload.
	owners   map[ID]ID
	selected map[ID]bool
}

func unfinished() url.Values {
	return url.Values{"fieldSelector": {"status.phase!=Succeeded,status.phase!=Failed"}}
}

func (s *survey) run(ctx context.Context) (err error) {
	if s.namespaces, err = s.listNamespaces(ctx, s.scope.Namespace); err != nil {
		return err
	}
	s.owners, s.selected = map[ID]ID{}, map[ID]bool{}
	for _, r := range controllers {
		if err := s.each(ctx, r, s.scope.Namespace, nil, func(object *jsontree.Node) { s.visitController(r, object) }); err != nil {
			return err
		}
	}
	return s.each(ctx, pods, s.scope.Namespace, unfinished(), s.visitPod)
}

func isGoing(object *jsontree.Node) bool { return object.Get("metadata", "deletionTimestamp") != nil }

func (s *survey) visitController(r resource, object *jsontree.Node) {
	id := idOf(r.kind, object)
	// An operator's Deployment is a workload, while a Deployment's or a Rollout's ReplicaSet is only a part of one.
	if owner, owned := ownerOf(object); owned && (r.kind == "ReplicaSet" || r.kind == "ReplicationController" || owner.Kind == cronJobs.kind) {
		s.owners[id] = owner
		return
	}
	finished := slices.ContainsFunc(object.Get("status", "conditions").Items(), func(condition *jsontree.Node) bool {
		kind := condition.Get("type").Str()
		return r.kind == "Job" && (kind == "Complete" || kind == "Failed") && condition.Get("status").Str() == "True"
	})
	namespace, known := s.namespaces[id.Namespace] // It may be newer than the list.
	if s.selected[id] = known && !finished && !isGoing(object) && s.scope.selects(object, podTemplateOf(r.kind, object)); s.selected[id] {
		s.workload(id, object, nextPod(id, object, namespace))
	}
}

func (s *survey) visitPod(pod *jsontree.Node) {
	id, owned := ownerOf(pod)
	if !owned {
		id = idOf(pods.kind, pod)
	} else if owner, isPart := s.owners[id]; isPart {
		id = owner
	}
	namespace, known := s.namespaces[id.Namespace]
	if !known || isGoing(pod) {
		return
	}
	if _, visited := s.selected[id]; !visited && s.scope.selects(pod) {
		s.selected[id] = true
		s.workload(id, nil, s.recreationOf(pod, namespace))
	}
	if s.selected[id] && s.pod != nil {
		s.pod(id, pod, namespace)
	}
}
