package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/templates"
)

const unfinished = "status.phase!=Succeeded,status.phase!=Failed"

// Scope is the workloads that a command is about.
type Scope struct {
	Namespace string // "" for all
	// Selector matches a workload's own labels or those of its pod template. Nil selects all.
	Selector labels.Selector
}

func (s Scope) selects(objects ...*jsontree.Node) bool {
	return s.Selector == nil || slices.ContainsFunc(objects, func(object *jsontree.Node) bool {
		return s.Selector.Matches(labels.Set(object.Get("metadata", "labels").Strings()))
	})
}

// Visitor is told of a scope's workloads and pods. An error of its own ends the survey.
type Visitor struct {
	// Workload is called once for each.
	Workload func(drift.Workload) error
	// Pod, if set, is called for each live pod, after Workload was for its owner.
	Pod func(owner drift.ID, pod *jsontree.Node) error
	// Count, if set, is called for each controller and pod that is read, with the numbers so far.
	Count func(controllers, pods int)
}

// Survey walks a scope once, page by page, and keeps no object.
func (c Client) Survey(ctx context.Context, scope Scope, visitor Visitor) error {
	namespaces, err := c.Namespaces(ctx, scope.Namespace)
	if err != nil {
		return err
	}
	s := survey{scope: scope, visitor: visitor, namespaces: namespaces, selected: map[drift.ID]bool{}}
	for _, kind := range drift.ControllerKinds() {
		visit := func(object *jsontree.Node) error { return s.visitController(kind.Name, object) }
		if kind == drift.KindRollout {
			err = c.eachRollout(ctx, scope.Namespace, visit)
		} else {
			err = c.each(ctx, resourceOf(kind), query{namespace: scope.Namespace}, visit)
		}
		if err != nil {
			return err
		}
	}
	return c.each(ctx, resourceOf(drift.KindPod), query{namespace: scope.Namespace, fields: unfinished}, s.visitPod)
}

type survey struct {
	scope      Scope
	visitor    Visitor
	namespaces map[string]templates.Namespace
	owners     drift.Owners
	// selected has every workload that has been met, and says whether it is in scope.
	selected map[drift.ID]bool
	// controllers and pods count what has been read.
	controllers, pods int
}

func (s *survey) count(counter *int) {
	*counter++
	if s.visitor.Count != nil {
		s.visitor.Count(s.controllers, s.pods)
	}
}

func (s *survey) visitController(kind string, object *jsontree.Node) error {
	s.count(&s.controllers)
	isWorkload := s.owners.Add(kind, object)
	id := drift.IDOf(kind, object)
	namespace, known := s.namespaces[id.Namespace] // It may be newer than the list.
	w := drift.NewWorkload(kind, object, namespace)
	s.selected[id] = isWorkload && known && s.scope.selects(object, w.Template())
	if !s.selected[id] {
		return nil
	}
	return s.visitor.Workload(w)
}

func (s *survey) visitPod(pod *jsontree.Node) error {
	s.count(&s.pods)
	id := s.owners.Of(pod)
	namespace, known := s.namespaces[id.Namespace]
	if !known || !drift.IsLive(pod) {
		return nil
	}
	if _, met := s.selected[id]; !met && s.scope.selects(pod) {
		s.selected[id] = true
		if err := s.visitor.Workload(drift.WorkloadOfPod(id, pod, namespace)); err != nil {
			return err
		}
	}
	if !s.selected[id] || s.visitor.Pod == nil {
		return nil
	}
	return s.visitor.Pod(id, pod)
}

// Workload reads one controller, or one pod as a workload of its own.
func (c Client) Workload(ctx context.Context, id drift.ID) (drift.Workload, error) {
	kind := drift.KindNamed(id.Kind)
	if id.Kind == drift.KindPod.Name {
		kind = drift.KindPod
	}
	if kind == (drift.Kind{}) {
		return drift.Workload{}, fmt.Errorf("%s is no kind of workload that can be read", id)
	}
	object, err := c.get(ctx, resourceOf(kind), id.Namespace, id.Name)
	if err != nil {
		return drift.Workload{}, err
	}
	object, err = c.withTemplate(ctx, object)
	if object == nil {
		return drift.Workload{}, cmp.Or(err, fmt.Errorf("the workloadRef of %s is gone, or you may not list its kind", id))
	}
	namespace, err := c.Namespace(ctx, id.Namespace)
	if kind == drift.KindPod {
		return drift.WorkloadOfPod(id, object, namespace), err
	}
	return drift.NewWorkload(kind.Name, object, namespace), err
}

// WorkloadOf reads the workload that a pod belongs to. One that is gone, or of an unknown kind, is known by the pod alone.
func (c Client) WorkloadOf(ctx context.Context, pod *jsontree.Node, namespace templates.Namespace) (drift.Workload, error) {
	id := new(drift.Owners).Of(pod)
	// A controller and the one above it: owners can form a ring, so this does not follow them to the end.
	for range 2 {
		kind := drift.KindNamed(id.Kind)
		if kind == (drift.Kind{}) {
			break
		}
		object, err := c.get(ctx, resourceOf(kind), id.Namespace, id.Name)
		if apierrors.IsNotFound(err) {
			break
		}
		if err == nil {
			object, err = c.withTemplate(ctx, object)
		}
		if object == nil {
			return drift.WorkloadOfPod(id, pod, namespace), err
		}
		whole, isPart := drift.WholeOf(kind.Name, object)
		if !isPart {
			return drift.NewWorkload(kind.Name, object, namespace), nil
		}
		id = whole
	}
	return drift.WorkloadOfPod(id, pod, namespace), nil
}

// Pods returns the live pods of a workload that can be restarted.
func (c Client) Pods(ctx context.Context, w drift.Workload) ([]*jsontree.Node, error) {
	var written metav1.LabelSelector
	if err := json.Unmarshal(w.Object.Get("spec", "selector").JSON(), &written); err != nil {
		return nil, fmt.Errorf("reading the selector of %s: %w", w.ID, err)
	}
	selector, err := metav1.LabelSelectorAsSelector(&written)
	if err != nil {
		return nil, fmt.Errorf("reading the selector of %s: %w", w.ID, err)
	}
	var pods []*jsontree.Node
	err = c.each(ctx, resourceOf(drift.KindPod), query{namespace: w.Namespace, labels: selector.String(), fields: unfinished}, func(pod *jsontree.Node) error {
		if drift.IsLive(pod) && w.Owns(pod) {
			pods = append(pods, pod)
		}
		return nil
	})
	return pods, err
}
