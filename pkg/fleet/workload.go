package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/injector/injector/internal/core/nextpod"
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

const restartedAt = "kubectl.kubernetes.io/restartedAt"

// ID names a workload.
type ID struct {
	Namespace string `json:"namespace"`
	Kind      string `json:"kind"`
	Name      string `json:"name"`
}

func (id ID) String() string { return id.Namespace + "/" + strings.ToLower(id.Kind) + "/" + id.Name }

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

// idOf copies its texts, so as not to keep the whole object in memory.
func idOf(kind string, object *jsontree.Node) ID {
	metadata := object.Get("metadata")
	return ID{Namespace: strings.Clone(metadata.Get("namespace").Str()), Kind: kind, Name: strings.Clone(metadata.Get("name").Str())}
}

// ownerOf returns an object's controller. A node's mirror pods count as having none.
func ownerOf(object *jsontree.Node) (ID, bool) {
	for _, owner := range object.Get("metadata", "ownerReferences").Items() {
		if kind := owner.Get("kind").Str(); owner.Get("controller").Bool() && kind != "Node" {
			// OpenKruise has a StatefulSet and a DaemonSet of its own.
			if group, _, _ := strings.Cut(owner.Get("apiVersion").Str(), "/"); strings.Contains(group, ".") && resourceOf(kind).name != "" {
				kind += "." + group
			}
			return ID{Namespace: idOf("", object).Namespace, Kind: strings.Clone(kind), Name: strings.Clone(owner.Get("name").Str())}, true
		}
	}
	return ID{}, false
}

func resourceOf(kind string) resource {
	for _, r := range controllers {
		if r.kind == kind {
			return r
		}
	}
	return resource{}
}

func podTemplateOf(kind string, object *jsontree.Node) *jsontree.Node {
	if kind == cronJobs.kind {
		object = object.Get("spec", "jobTemplate")
	}
	return object.Get("spec", "template")
}

// nextPod returns the request that a workload's controller will cause, with made-up hashes and ids.
func nextPod(id ID, object *jsontree.Node, namespace templates.Namespace) inject.Request {
	group, _, _ := strings.Cut(strings.TrimPrefix(resourceOf(id.Kind).api, "/apis/"), "/")
	pod := nextpod.Of(group, id.Kind, object).Pod()
	req := creationOf(pod, namespace)
	req.Workload = templates.Workload{Kind: id.Kind, Name: id.Name}
	return req
}

func creationOf(pod *jsontree.Node, namespace templates.Namespace) inject.Request {
	fromNode := slices.ContainsFunc(pod.Get("metadata", "ownerReferences").Items(), func(owner *jsontree.Node) bool { return owner.Get("kind").Str() == "Node" })
	return inject.Request{Object: pod.Copy(), Kind: "Pod", Operation: "CREATE", Namespace: namespace, FromNode: fromNode}
}

// recreationOf returns the request that would make a stored pod anew.
func (in *Installation) recreationOf(pod *jsontree.Node, namespace templates.Namespace) inject.Request {
	req := creationOf(pod, namespace)
	in.Policy.Injector.Undo(req.Object)
	req.Object.Delete("status")
	if spec := req.Object.Get("spec"); spec != nil {
		spec.Delete("ephemeralContainers")
	}
	return req
}

// Subject is an object to explain.
type Subject struct {
	ID
	// Object is as the cluster has it, and Request is the creation of its next pod.
	Object  *jsontree.Node
	Request inject.Request
	// Running means that Object is a pod in the cluster.
	Running bool
}

// Get reads a pod or workload that is named as for kubectl, such as deploy/web.
func (f Fleet) Get(ctx context.Context, namespace, kindAndName string) (*Subject, error) {
	r, name, err := parseName(kindAndName)
	if err != nil {
		return nil, err
	}
	object, err := f.get(ctx, r, namespace, name)
	if err != nil {
		return nil, err
	}
	space, err := f.GetNamespace(ctx, namespace)
	s := &Subject{ID: idOf(r.kind, object), Object: object}
	if r == pods {
		s.Request, s.Running = f.recreationOf(object, space), true
	} else {
		s.Request = nextPod(s.ID, object, space)
	}
	return s, err
}

// CheckName refuses a text that Get cannot read as KIND/NAME.
func CheckName(text string) error {
	_, _, err := parseName(text)
	return err
}

func parseName(text string) (resource, string, error) {
	kind, name, _ := strings.Cut(text, "/")
	kind, _, _ = strings.Cut(strings.ToLower(kind), ".")
	short := map[string]string{"po": "pods", "deploy": "deployments", "sts": "statefulsets", "ds": "daemonsets", "cj": "cronjobs", "rs": "replicasets", "rc": "replicationcontrollers"}
	for _, r := range append([]resource{pods}, controllers...) {
		if slices.Contains([]string{kind, kind + "s", short[kind]}, r.name) && name != "" && !strings.Contains(name, "/") && strings.Trim(name, ".") != "" {
			return r, name, nil
		}
	}
	return resource{}, "", fmt.Errorf("%q is not a pod or workload; write one such as pod/NAME or deployment/NAME", text)
}
