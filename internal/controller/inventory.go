package controller

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/staging"
	"github.com/injector/injector/pkg/templates"
)

// An inventory keeps a cluster's workloads and their pods in as little memory as will do. It is safe for concurrent
// use. What it hands out never changes, so a pointer that is the same as before means that nothing has to be judged again.
type inventory struct {
	mu       sync.Mutex
	groups   map[drift.ID]*podGroup
	spaces   map[string]*templates.Namespace
	accounts map[accountKey]templates.ServiceAccount
	version  uint64
}

type accountKey struct{ namespace, name string }

// A podGroup is a workload's object and its pods.
type podGroup struct {
	id drift.ID
	// owner is nil for a workload that is known only by its pods, such as a Job.
	owner *cachedOwner
	// created is when it or its first pod was made, and changed when its pod template last changed in more than the restart annotation.
	created, changed time.Time
	// pods are in order of creation. They have the latest that have ended, and none that is terminating.
	pods []*cachedPod
}

// maxEnded is how many of a workload's pods are kept after they have ended. They are evidence, and a Job may have thousands.
const maxEnded = 6

// A cachedWorkload is a group with what else its pods are made from. Its namespace is replaced when a service account there changes, too.
type cachedWorkload struct {
	*podGroup
	namespace *templates.Namespace
	// source has the pod template of a Rollout with a workloadRef.
	source *podGroup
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

// Workloads returns them all, but for those that are on their way out.
func (in *inventory) Workloads() []cachedWorkload {
	in.mu.Lock()
	defer in.mu.Unlock()
	all := make([]cachedWorkload, 0, len(in.groups))
	for id, group := range in.groups {
		w := cachedWorkload{podGroup: group, namespace: in.spaces[id.Namespace]}
		if group.owner != nil && group.owner.source != (drift.ID{}) {
			w.source = in.groups[group.owner.source]
			if w.source == nil || w.source.owner == nil {
				// Without its template it is known only by its pods.
				w.podGroup, w.source = &podGroup{id: id, created: group.created, pods: group.pods}, nil
			}
		}
		isOrphan := drift.KindNamed(id.Kind).Group == drift.KindDeployment.Group && id.Kind != drift.KindReplicaSet.Name
		if w.namespace != nil && (w.owner != nil || (len(w.pods) > 0 && !isOrphan)) {
			all = append(all, w)
		}
	}
	return all
}

// Account returns a service account. One that does not exist has only its name.
func (in *inventory) Account(_ context.Context, namespace, name string) (templates.ServiceAccount, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	account := in.accounts[accountKey{namespace, name}]
	account.Name = name
	return account, nil
}

// unpack returns the workload as package drift judges it.
func (w cachedWorkload) unpack() (drift.Workload, error) {
	if w.owner == nil {
		pod, err := w.pods[len(w.pods)-1].object()
		return drift.WorkloadOfPod(w.id, pod, *w.namespace), err
	}
	object, err := w.owner.text.object()
	if err == nil && w.source != nil {
		var source *jsontree.Node
		source, err = w.source.owner.text.object()
		object = drift.WithTemplateOf(object, source)
	}
	return drift.NewWorkload(w.id.Kind, object, *w.namespace), err
}

// spec is a digest of its pod template, wherever that is.
func (w cachedWorkload) spec() string {
	if w.source != nil {
		return w.source.owner.spec
	}
	return w.owner.spec
}

// isOver reports whether nothing is left of it but pods that have ended.
func (g *podGroup) isOver() bool { return g.owner == nil && len(g.livePods()) == 0 }

func (g *podGroup) livePods() []*cachedPod {
	return slices.DeleteFunc(slices.Clone(g.pods), func(pod *cachedPod) bool { return pod.health.hasEnded() })
}

// liveObjects unpacks the pods that have not ended.
func (g *podGroup) liveObjects() ([]*jsontree.Node, error) {
	var objects []*jsontree.Node
	for _, pod := range g.livePods() {
		object, err := pod.object()
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	return objects, nil
}

// edit replaces a group with a changed copy.
func (in *inventory) edit(id drift.ID, change func(*podGroup)) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.version++
	group := podGroup{id: id}
	if in.groups[id] != nil {
		group = *in.groups[id]
	}
	change(&group)
	if group.owner == nil && len(group.pods) == 0 {
		delete(in.groups, id)
	} else {
		in.groups[id] = &group
	}
}

func (in *inventory) setPod(pod *cachedPod, exists bool) {
	in.edit(pod.owner, func(group *podGroup) {
		var before *podHealth
		if at := slices.IndexFunc(group.pods, func(other *cachedPod) bool { return other.UID == pod.UID }); at >= 0 {
			before = &group.pods[at].health
			group.pods = slices.Delete(slices.Clone(group.pods), at, at+1)
		}
		kept := *pod
		switch {
		case exists && pod.DeletionTimestamp == nil:
			kept.health = pod.health.after(before, time.Now())
		case before == nil || group.owner == nil:
			return
		// StatefulSets, DaemonSets and CronJobs soon delete a pod that has failed, and what it showed must outlast that.
		case before.hasEnded():
			kept.health = *before
		// With restartPolicy: OnFailure no pod ever fails. The Job deletes it at its backoffLimit, which may be within seconds.
		case !pod.serves && before.isCrashing():
			kept.health = *before
			kept.health.state = staging.PodFailed
		default:
			return
		}
		group.add(&kept)
	})
}

func (g *podGroup) add(pod *cachedPod) {
	if created := pod.CreationTimestamp.Time; g.owner == nil && (g.created.IsZero() || created.Before(g.created)) {
		g.created = created
	}
	at, _ := slices.BinarySearchFunc(g.pods, pod, func(a, b *cachedPod) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	g.pods = slices.Insert(slices.Clip(g.pods), at, pod) // With no spare room, it makes a copy.
	if pod.health.hasEnded() && len(g.pods)-len(g.livePods()) > maxEnded {
		oldest := slices.IndexFunc(g.pods, func(other *cachedPod) bool { return other.health.hasEnded() })
		g.pods = slices.Delete(g.pods, oldest, oldest+1)
	}
}

func (in *inventory) setOwner(owner *cachedOwner, exists bool) {
	in.edit(owner.id, func(group *podGroup) {
		before := group.owner
		group.owner = owner
		switch {
		case !exists || owner.DeletionTimestamp != nil:
			group.owner, group.pods = nil, group.livePods()
		case before == nil || before.UID != owner.UID:
			group.created, group.changed = owner.CreationTimestamp.Time, owner.edited
		case before.spec != owner.spec:
			group.changed = time.Now()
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
