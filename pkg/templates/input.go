package templates

import (
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/render"
)

// Namespace is the namespace that an object is created in.
type Namespace struct {
	Name        string
	Labels      map[string]string
	Annotations map[string]string
	// Assumed are labels that a namespaceSelector sees where Labels lacks the key.
	// They are made up, as for a namespace that is not at hand, so .Namespace does not show them.
	Assumed map[string]string
}

// ServiceAccount is the account that a pod runs as. One that does not exist has only its name.
type ServiceAccount struct {
	Name        string
	Labels      map[string]string
	Annotations map[string]string
}

// Workload is what a pod belongs to, such as a Deployment.
type Workload struct {
	Kind string
	Name string
}

// Input is what a template is rendered for. Rendering does not change it.
type Input struct {
	Object    *jsontree.Node
	Namespace Namespace
	Workload  Workload
	// ServiceAccount is empty for an object that is not a pod.
	ServiceAccount ServiceAccount
	// Settings are the parameters that annotations set. Of two with one name, the first counts.
	Settings []Setting
	// Reserve, if set, is asked for room before a large render grows, in the measure of a
	// review's bytes. A usual render does not ask. If it reports false, the render fails with FaultNoRoom.
	Reserve func(bytes int) bool
}

func (in *Input) with(params resolved) render.Input {
	return render.Input{
		Object:         in.Object,
		Namespace:      render.Metadata{Name: in.Namespace.Name, Labels: in.Namespace.Labels, Annotations: in.Namespace.Annotations},
		ServiceAccount: render.Metadata(in.ServiceAccount),
		WorkloadKind:   in.Workload.Kind,
		WorkloadName:   in.Workload.Name,
		Params:         params.values,
		Reserve:        in.Reserve,
	}
}
