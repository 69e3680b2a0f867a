package templates

import "github.com/injector/injector/internal/render"

type (
	// Data is what a template reads: the object, and its Namespace, Workload and ServiceAccount.
	Data = render.Data
	// Namespace is the namespace that an object is created in, with its Name, Labels and Annotations.
	Namespace = render.Namespace
	// ServiceAccount is the account that a pod runs as, with its Name, Labels and Annotations.
	ServiceAccount = render.ServiceAccount
	// Workload is the Kind and Name of what a pod belongs to, such as a Deployment.
	Workload = render.Workload
)

// Input is what a template is rendered for. Rendering does not change it.
type Input struct {
	Data
	// Settings are the parameters that annotations set. Of two with one name, the first counts.
	Settings []Setting
	// Reserve, if set, is asked for room before a large render grows, in the measure of a
	// review's bytes. A usual render does not ask. If it reports false, the render fails.
	Reserve func(bytes int) bool
}

func (in *Input) with(params resolved) render.Input {
	return render.Input{Data: in.Data, Params: params.values, FreeParams: params.free, Reserve: in.Reserve}
}
