package controller

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/templates"
)

// inventory is safe for concurrent use. What it hands out never changes, so a
// pointer that is the same as before means that nothing has to be judged again.
type inventory struct {
	mu       sync.Mutex
	groups   map[drift.ID]*podGroup
	spaces   map[string]*templates.Namespace
	accounts map[accountKey]templates.ServiceAccount
	version  uint64
}

type accountKey struct{ namespace, name string }

// podGroup is a workload with its live pods.
type podGroup struct {
	ID drift.ID
	// Controller is nil for a workload that is known only by its pods, such as a Job.
	Controller *cachedOwner
	// Changed is when it was made, or when its pod template last changed in more than the restart annotation.
	Changed time.Time
	Pods    []*cachedPod
}

// cachedWorkload is a group in its namespace. Space is replaced when a service account there changes, too.
type cachedWorkload struct {
	*podGroup
	Space *templates.Namespace
}

func newInventory() *inventory {
	return &inventory{
		groups: map[drift.ID]*podGroup{}, spaces: map[string]*templates.Namespace{}, accounts: map[accountKey]templates.ServiceAccount{},
	}
}

// Version changes whenever anything in the inventory does.
func (in *inventory) Version() uint64 {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.version
}

// Members returns the workloads, but for those that are on their way out.
func (in *inventory) Members() []cachedWorkload {
	in.mu.Lock()
	defer in.mu.Unlock()
	members := make([]cachedWorkload, 0, len(in.groups))
	for id, group := range in.groups {
		isOrphan := group.Controller == nil && drift.KindNamed(id.Kind).Group == drift.KindDeployment.Group && id.Kind != drift.KindReplicaSet.Name
		space := in.spaces[id.Namespace]
		if space != nil && !isOrphan {
			members = append(members, cachedWorkload{group, space})
		}
	}
	return members
}

// Account returns a service account. One that does not exist has only its name.
func (in *inventory) Account(_ context.Context, namespace, name string) (templates.ServiceAccount, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	account := in.accounts[accountKey{namespace, name}]
	account.Name = name
	return account, nil
}

// Workload unpacks a member.
func (m cachedWorkload) Workload() (drift.Workload, error) {
	if m.Controller == nil {
		pod, err := m.Pods[0].Object()
		return drift.WorkloadOfPod(m.ID, pod, *m.Space), err
	}
	object, err := m.Controller.text.object()
	return drift.NewWorkload(m.ID.Kind, object, *m.Space), err
}

// Objects unpacks a member's pods.
func (m cachedWorkload) Objects() ([]*jsontree.Node, error) {
	objects := make([]*jsontree.Node, len(m.Pods))
	for i, pod := range m.Pods {
		object, err := pod.Object()
		if err != nil {
			return nil, err
		}
		objects[i] = object
	}
	return objects, nil
}

// edit replaces a group with a changed copy.
func (in *inventory) edit(id drift.ID, change func(*podGroup)) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.version++
	group := podGroup{ID: id}
	if in.groups[id] != nil {
		group = *in.groups[id]
	}
	change(&group)
	if group.Controller == nil && len(group.Pods) == 0 {
		delete(in.groups, id)
	} else {
		in.groups[id] = &group
	}
}

func (in *inventory) setPod(pod *cachedPod, exists bool) {
	in.edit(pod.owner, func(group *podGroup) {
		group.Pods = slices.DeleteFunc(slices.Clone(group.Pods), func(other *cachedPod) bool { return other.Name == pod.Name })
		if exists && pod.DeletionTimestamp == nil {
			group.Pods = append(group.Pods, pod)
		}
	})
}

func (in *inventory) setController(controller *cachedOwner, exists bool) {
	in.edit(controller.id, func(group *podGroup) {
		before := group.Controller
		group.Controller = controller
		switch {
		case !exists || controller.DeletionTimestamp != nil:
			group.Controller = nil
		case before == nil || before.UID != controller.UID:
			group.Changed = controller.edited
		case before.Spec != controller.Spec:
			group.Changed = time.Now()
		}
	})
}

// setNamespace forgets one that is being deleted: it refuses every pod, which is no template's fault.
func (in *inventory) setNamespace(namespace *metav1.PartialObjectMetadata, exists bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.version++
	delete(in.spaces, namespace.Name)
	if exists && namespace.DeletionTimestamp == nil {
		in.spaces[namespace.Name] = &templates.Namespace{Name: namespace.Name, Labels: namespace.Labels, Annotations: namespace.Annotations}
	}
}

func (in *inventory) setAccount(account *metav1.PartialObjectMetadata, exists bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	key := accountKey{account.Namespace, account.Name}
	before := in.accounts[key]
	delete(in.accounts, key)
	if exists && len(account.Labels)+len(account.Annotations) > 0 {
		in.accounts[key] = templates.ServiceAccount{Labels: account.Labels, Annotations: account.Annotations}
	}
	after := in.accounts[key]
	space := in.spaces[account.Namespace]
	if space != nil && (!maps.Equal(before.Labels, after.Labels) || !maps.Equal(before.Annotations, after.Annotations)) {
		in.spaces[account.Namespace] = new(*space)
		in.version++
	}
}
