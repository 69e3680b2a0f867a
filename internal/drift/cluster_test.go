package drift

// A stand-in for the way of a pod through a cluster. The tests in e2e take the real one.

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/internal/testbed/written"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/policy"
	"github.com/injector/injector/pkg/templates"
)

type files = map[string]string

// A world is what decides a pod's injection.
type world struct {
	// teamFiles are the namespace's own templates.
	files, teamFiles files
	// team is a label of the namespace, and role an annotation of the account.
	team, role string
	// before and after are other webhooks. With again, the injector is called a second time.
	before, after []func(*jsontree.Node)
	again         bool
	limitRange    bool
}

func (w world) chain(t written.T) Chain {
	injector := inject.Injector{Templates: written.Templates(t, w.files), Prefix: inject.DefaultPrefix, Label: inject.DefaultLabel}
	account := func(_ context.Context, _, name string) (templates.ServiceAccount, error) {
		return templates.ServiceAccount{Name: name, Annotations: map[string]string{"role": w.role}}, nil
	}
	chain := Chain{Policy: policy.Policy{Injector: injector}, Accounts: account}
	if w.teamFiles != nil {
		chain.Teams = func(context.Context, string) (*templates.Set, error) { return written.Templates(t, w.teamFiles), nil }
	}
	return chain
}

// workload has more in its spec, and beside its spec.
func (w world) workload(t written.T, kind, spec, beside string) Workload {
	object := written.Object(t, fmt.Sprintf(`{metadata: {name: web, namespace: shop}, %s spec: {%s selector: {matchLabels: {app: web}}, template: {
		metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "app:1", env: [{name: OWN, value: mine}]}]}}}}`, beside, spec))
	labels := map[string]string{inject.DefaultLabel: "enabled", "team": w.team}
	return NewWorkload(kind, object, templates.Namespace{Name: "shop", Labels: labels})
}

// create returns a stored pod of a workload.
func (w world) create(t written.T, of Workload) *jsontree.Node {
	chain := w.chain(t)
	pod := of.NextPod(chain.Policy.Injector).Object
	metadata := pod.Get("metadata")
	if of.Kind == "StatefulSet" {
		metadata.Set("name", jsontree.String("web-7"))
	}
	mutate := func() {
		w.admitAsAPIServer(t, pod)
		for _, edit := range w.before {
			edit(pod)
		}
		req := Creation(pod, of.NamespaceData)
		if result, err := chain.Inject(context.Background(), req); err != nil || result.Denial != nil {
			t.Fatalf("not admitted: %v %v", err, result.Denial)
		}
		pod = req.Object.Copy()
		for _, edit := range w.after {
			edit(pod)
		}
	}
	mutate()
	if w.again {
		mutate()
	}
	w.admitAsAPIServer(t, pod)
	metadata = pod.Get("metadata")
	if metadata.Get("name") == nil {
		metadata.Set("name", jsontree.String(metadata.Get("generateName").Str()+"x7k2p"))
	}
	metadata.Set("uid", jsontree.String("1234"))
	metadata.Set("creationTimestamp", jsontree.String("2030-01-01T00:00:00Z"))
	pod.Get("spec").Set("nodeName", jsontree.String("node-1"))
	return pod.Copy()
}

func (w world) admitAsAPIServer(t written.T, pod *jsontree.Node) {
	add(pod.Get("spec"), "volumes", written.Object(t, "{name: kube-api-access-abcde, projected: {}}"))
	for _, container := range Containers(pod) {
		add(container, "volumeMounts", written.Object(t, "{name: kube-api-access-abcde, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}"))
		if w.limitRange && container.Get("resources", "requests", "cpu") == nil {
			container.Ensure("resources", jsontree.KindObject).Ensure("requests", jsontree.KindObject).Set("cpu", jsontree.String("100m"))
			noteLimitRange(pod, container.Get("name").Str())
		}
	}
	podspec.FillDefaults(pod)
}

func noteLimitRange(pod *jsontree.Node, name string) {
	what := "container "
	if name == "shipper" {
		what = "init container "
	}
	mark(pod, "annotations", "kubernetes.io/limit-ranger", "LimitRanger plugin set: cpu request for "+what+name)
}

// add appends an item to a list that has none of its name.
func add(object *jsontree.Node, list string, item *jsontree.Node) {
	items := object.Ensure(list, jsontree.KindArray)
	for _, present := range items.Items() {
		if present.Get("name").Str() == item.Get("name").Str() {
			return
		}
	}
	items.Insert(items.Len(), item)
}

func mark(pod *jsontree.Node, part, key, value string) {
	pod.Get("metadata").Ensure(part, jsontree.KindObject).Set(key, jsontree.String(value))
}

func (w world) assess(t written.T, of Workload, pods ...*jsontree.Node) *Report {
	report, err := Assess(context.Background(), w.chain(t), of, pods)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return report
}

// describe is for failures, where a report would print as its ID.
func describe(r *Report) string {
	text, _ := json.Marshal(r)
	return string(text)
}
