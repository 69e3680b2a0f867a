package fleet

// These are parts of the explain command. They take or give a type that no other module can name.

import (
	"cmp"
	"context"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/workload"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

// Subject is an object to explain.
//
// Deprecated: Use injector explain -o json.
type Subject struct {
	ID
	// Object is as the cluster has it, and Request is the creation of its next pod.
	Object  *jsontree.Node
	Request inject.Request
	// Running means that Object is a pod in the cluster.
	Running bool
}

// Get reads a pod or workload that is named as for kubectl, such as deploy/web.
//
// Deprecated: Use injector explain -o json.
func (f Fleet) Get(ctx context.Context, namespace, kindAndName string) (*Subject, error) {
	kind, name, err := workload.ParseName(kindAndName)
	err = cmp.Or(err, f.check())
	if err != nil {
		return nil, err
	}
	w, err := f.cluster().Workload(ctx, workload.ID{Namespace: namespace, Kind: kind.Name, Name: name})
	if err != nil {
		return nil, err
	}
	req, err := f.chain().WithAccount(ctx, w.NextPod(f.Policy.Injector))
	return &Subject{ID: ID(w.ID), Object: cmp.Or(w.Object, w.Pod), Request: req, Running: kind == workload.Pod}, err
}

// CheckName refuses a text that Get cannot read as KIND/NAME.
//
// Deprecated: Get refuses it too.
func CheckName(text string) error {
	_, _, err := workload.ParseName(text)
	return err
}

// Route is whether the API server sends a pod to the injector.
//
// Deprecated: Use injector explain -o json.
type Route struct {
	Sent bool `json:"sent"`
	// Why has a line for the entry that selects the pod, or for each that does not.
	Why []string `json:"why"`
}

// Route evaluates the webhook configuration's selectors.
//
// Deprecated: Use injector explain -o json.
func (in *Installation) Route(namespace templates.Namespace, pod *jsontree.Node) Route {
	return Route(in.current().Chain.Route(namespace, pod))
}

// Validate returns why the validating webhook would deny an injected pod, or nil.
//
// Deprecated: Use Policy.Validate.
func (in *Installation) Validate(ctx context.Context, set *templates.Set, req inject.Request) *inject.Problem {
	return in.current().Chain.With(set).Validate(ctx, req)
}

// Staleness says how a stored pod compares with what it would get now, and why.
//
// Deprecated: Use Fleet.Status, which also holds a pod against its workload's next one.
func (in *Installation) Staleness(pod *jsontree.Node, now inject.Result) (State, string) {
	v := drift.Compare(in.Policy.Injector, in.Policy.Injector.Status(pod), now)
	return State(v.State), v.Reason
}
