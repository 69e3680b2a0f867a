package inject

import (
	"cmp"
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/merge"
	"github.com/injector/injector/pkg/templates"
)

// Request is an object on its way into a cluster.
type Request struct {
	// Object is edited in place. Parse makes one.
	Object *jsontree.Node
	// Old is the stored pod, for an update. Without it, an update of a pod passes unchanged.
	Old                                 *jsontree.Node
	Group, Kind, Operation, Subresource string
	Namespace                           templates.Namespace
	// Workload is worked out from the object's owner if it is not given.
	Workload templates.Workload
	// ServiceAccount is the one that NeedsAccount names. Without it, templates see only that name.
	ServiceAccount templates.ServiceAccount
	// Team has the namespace's own templates, from templates.LoadTeam, or is nil. They are applied first.
	Team *templates.Set
	// AtAdmission means that the API server is asking, and so that new containers get the token mount.
	AtAdmission bool
	// Reserve, if set, is told of the bytes that a growing render or patch is about to take. It may
	// wait for room. If it reports false, the call ends with a denial whose reason is ReasonOverloaded.
	Reserve func(bytes int) bool
	// FromNode means that a kubelet is asking.
	FromNode bool
	// Explain asks for the full account, which costs more.
	Explain bool

	// written is Object as a manifest has it, before it was given the API server's defaults.
	written *jsontree.Node
	// manifest is set if the result is to be written into one.
	manifest *merge.Manifest
}

// IsPod reports whether the object is a pod.
func (r *Request) IsPod() bool { return r.Kind == "Pod" && r.Group == "" }

// Passes returns why a request passes unchanged whatever its namespace's labels
// and annotations are, or "" if Inject must decide.
func (i Injector) Passes(req Request) Reason {
	isUpdate := len(req.updatedContainers()) > 0
	switch {
	case req.Subresource != "" && !isUpdate:
		return ReasonSubresource
	case req.IsPod() && req.Operation != "CREATE" && !isUpdate:
		return ReasonOperation
	case slices.Contains(i.ExcludeNamespaces, req.Namespace.Name):
		return ReasonExcludedNamespace
	case !req.IsPod() && !i.Templates.Covers(req.Group, req.Kind, req.Operation):
		return ReasonNoTemplate // A pod goes on, since it may ask for a template that is gone.
	case req.Operation == "UPDATE" && req.Object.Get("metadata", "deletionTimestamp") != nil:
		return ReasonBeingDeleted // Nothing may keep a finalizer from being removed.
	case req.FromNode && req.isMirrorPod():
		return ReasonMirrorPod
	}
	return ""
}

// updatedContainers names the containers to which an update of a pod gives a new image, or that it adds for debugging.
func (r *Request) updatedContainers() map[string]bool {
	if r.Old == nil || !r.IsPod() || r.Operation != "UPDATE" || (r.Subresource != "" && r.Subresource != "ephemeralcontainers") {
		return nil
	}
	return merge.Updated(r.Object, r.Old)
}

// isPodUpdate reports whether the request is about a pod that exists. Templates are then chosen as if it were being created.
func (r *Request) isPodUpdate() bool { return r.IsPod() && r.Operation == "UPDATE" }

func (r *Request) isMirrorPod() bool {
	return r.IsPod() && r.Object.Get("metadata", "annotations", "kubernetes.io/config.mirror") != nil
}

// NeedsAccount returns the name of a pod's service account, and whether the caller
// must look it up for Request.ServiceAccount.
func (i Injector) NeedsAccount(req Request) (name string, needed bool) {
	return req.accountName(), req.IsPod() && (i.Templates.ReadsServiceAccount() || req.Team.ReadsServiceAccount())
}

func (r *Request) accountName() string {
	return cmp.Or(r.Object.Get("spec", "serviceAccountName").Str(), "default")
}

// account is the pod's service account, as far as the caller has looked it up.
func (r *Request) account() templates.ServiceAccount {
	account := r.ServiceAccount
	if account.Name == "" && r.IsPod() {
		account.Name = r.accountName()
	}
	return account
}

// Input returns what a request's templates are rendered with, given a decision's parameters.
func (r *Request) Input(params []templates.Setting) templates.Input {
	given := slices.DeleteFunc(slices.Clone(params), func(s templates.Setting) bool { return s.From == "" || s.From == templates.FromDefault })
	in := templates.Input{Data: r.data(), Settings: given}
	in.Workload = r.FindWorkload()
	return in
}

// data is what the request gives templates to read.
func (r *Request) data() templates.Data {
	return templates.Data{Object: r.Object, Namespace: r.Namespace, ServiceAccount: r.account(), Workload: r.Workload}
}
