package staging

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// An app is a model of a workload with its controller and its kubelets.
type app struct {
	id       string
	position Position
	kind     appKind
	replicas int
	minReady time.Duration
	held     bool
	// uses says which of the world's templates apply to it, and asks that it names them in an annotation.
	uses [templateCount]bool
	asks bool

	// obstacle is what a dry run meets, and what keeps its controller from making pods.
	obstacle obstacle
	// denied is a policy that refuses a restart, and reverts an operator that takes the annotation back.
	denied, reverts bool
	// Its own container crashes, and no image can be pulled, until these times.
	crashesUntil, pullsFailUntil time.Time
	// hasNoRoom means that no node takes a pod beyond its replicas, and stumbles that its own container restarts twice before it runs.
	hasNoRoom, stumbles bool

	stamp, spec      string
	generation       int64
	created, changed time.Time
	// nextRun is a CronJob's.
	nextRun time.Time
	pods    []*modelPod

	restarts, deletions, made int
	// isQuiet means that nothing will happen to it unless something is done to it, or a CronJob is due.
	isQuiet bool
	view    appView
}

type appKind int

const (
	rolling appKind = iota
	recreating
	stateful
	onDelete
	daemon
	argo
	cronJob
	barePod
)

type obstacle int

const (
	noObstacle obstacle = iota
	fullQuota
	otherWebhookDown
	ourWebhookDown
	refusesAll
)

// revisions has the effect of each template on a pod, which is "" if the pod does not have it.
type revisions [templateCount]string

func (r revisions) has(effect string) bool { return slices.Contains(r[:], effect) }

func (r revisions) String() string {
	return strings.Join(slices.DeleteFunc(r[:], func(effect string) bool { return effect == "" }), "+")
}

// These revisions are bad. Any other name is one that works.
const (
	missing   = "missing"   // the added image cannot be pulled
	crash     = "crash"     // the added container exits at once
	killed    = "killed"    // the added container is killed every few minutes
	hang      = "hang"      // the added container never becomes ready
	failsJobs = "failsJobs" // the added container fails, but only in Jobs
	breaksApp = "breaksApp" // the application's container crashes
	evicts    = "evicts"    // the pod is evicted after a few minutes
	leaks     = "leaks"     // the pod is evicted long after a soak
	tooLarge  = "tooLarge"  // the pod fits on no node
	refused   = "refused"   // the pod is not admitted
)

// needsNode is a good revision, whose pod waits until an autoscaler has added a node.
const needsNode = "needsNode"

// brokenSpec is a pod template whose own container never starts.
const brokenSpec = "broken"

const (
	startTime   = 10 * time.Second
	killTime    = 3 * time.Minute
	evictTime   = 4 * time.Minute
	leakTime    = 15 * time.Minute
	jobTime     = time.Minute
	cronPeriod  = 30 * time.Minute
	lostPodTime = 5 * time.Minute
	newNodeTime = 4 * time.Minute
)

type modelPod struct {
	name, stamp, spec string
	revisions         revisions
	created           time.Time
	// pulled is when it had its images, and lost when its node stopped answering.
	pulled, lost time.Time
	// stuck is a fault that only this pod has.
	stuck string

	status podStatus
	// since is when it came into its state, and troubled when it began to have a fault.
	since, troubled time.Time
}

// A podStatus is what a kubelet says.
type podStatus struct {
	isReady, hasSucceeded, hasFailed bool
	// fault is a reason such as CrashLoopBackOff, and isAdded says that it, or being unready, is an added container's.
	fault    string
	isAdded  bool
	restarts int
	// showsBadRevision means that a bad revision is why the pod is not well.
	showsBadRevision bool
}

func (p *modelPod) hasEnded() bool { return p.status.hasSucceeded || p.status.hasFailed }

func (a *app) statusOf(pod *modelPod, now time.Time) podStatus {
	has, age := pod.revisions.has, now.Sub(pod.pulled)
	switch {
	case !pod.lost.IsZero():
		return podStatus{}
	case pod.stuck != "":
		return podStatus{fault: pod.stuck}
	case has(tooLarge):
		return podStatus{fault: "Unschedulable", showsBadRevision: true}
	case has(needsNode) && now.Sub(pod.created) < newNodeTime:
		return podStatus{fault: "Unschedulable"}
	case pod.pulled.IsZero():
		return podStatus{fault: "ErrImagePull"}
	case has(missing):
		return podStatus{fault: "ImagePullBackOff", isAdded: true, showsBadRevision: true}
	case age < startTime:
		return podStatus{}
	case has(crash), has(failsJobs) && a.kind == cronJob:
		return podStatus{fault: "CrashLoopBackOff", isAdded: true, hasFailed: a.kind == cronJob, showsBadRevision: true}
	case has(breaksApp), pod.spec == brokenSpec, now.Before(a.crashesUntil):
		return podStatus{fault: "CrashLoopBackOff", hasFailed: a.kind == cronJob, showsBadRevision: has(breaksApp)}
	case has(hang):
		return podStatus{isAdded: true, showsBadRevision: true}
	case a.kind == cronJob && age >= jobTime:
		return podStatus{hasSucceeded: true}
	case has(evicts) && age >= evictTime, has(leaks) && age >= leakTime:
		return podStatus{fault: "Evicted", hasFailed: true, showsBadRevision: true}
	case has(killed) && age >= killTime:
		return podStatus{isReady: true, isAdded: true, restarts: int(age / killTime), showsBadRevision: true}
	case a.stumbles:
		return podStatus{isReady: true, restarts: 2}
	}
	return podStatus{isReady: true}
}

// step moves the app on to a time. Its new pods get some revisions, unless they are denied.
func (a *app) step(now time.Time, gets revisions, isDenied bool) {
	for _, pod := range a.pods {
		a.runPod(pod, now)
	}
	// Kubernetes evicts the pods of a lost node, and the controller keeps only a few that have ended.
	a.pods = slices.DeleteFunc(a.pods, func(pod *modelPod) bool { return !pod.lost.IsZero() && now.Sub(pod.lost) >= lostPodTime })
	if a.count((*modelPod).hasEnded) > 6 {
		a.remove((*modelPod).hasEnded)
	}
	if a.reconcile(now) && !isDenied && !gets.has(refused) && a.obstacle == noObstacle {
		a.runPod(a.addPod(now, gets), now)
	}
	isRestless := func(pod *modelPod) bool {
		return !pod.hasEnded() && (a.kind == cronJob || !a.isAvailable(pod, now) || pod.revisions.has(killed) || pod.revisions.has(evicts) || pod.revisions.has(leaks))
	}
	a.isQuiet = a.count(isRestless) == 0 && (a.kind == cronJob || a.isSettled(now))
}

func (a *app) addPod(now time.Time, gets revisions) *modelPod {
	a.made++
	pod := &modelPod{name: fmt.Sprint(a.id, "-", a.made), revisions: gets, stamp: a.stamp, spec: a.spec, created: now, since: now}
	if a.hasNoRoom && a.count(isLive) >= a.replicas {
		pod.stuck = "Unschedulable"
	}
	a.pods = append(a.pods, pod)
	return pod
}

func (a *app) runPod(pod *modelPod, now time.Time) {
	if pod.hasEnded() {
		return
	}
	if pod.pulled.IsZero() && !now.Before(a.pullsFailUntil) {
		pod.pulled = now
	}
	before := pod.status
	pod.status = a.statusOf(pod, now)
	if pod.status.isReady != before.isReady || pod.status.restarts != before.restarts || pod.hasEnded() {
		pod.since = now
	}
	if before.fault == "" && before.restarts < 2 {
		pod.troubled = now
	}
}

// reconcile is the app's controller. It takes away what it should, and reports whether it wants a new pod.
func (a *app) reconcile(now time.Time) (wantsPod bool) {
	live := a.count(isLive)
	isOld := func(pod *modelPod) bool { return isLive(pod) && !a.isCurrent(pod) }
	isDown := func(pod *modelPod) bool { return isLive(pod) && !a.isAvailable(pod, now) }
	old, down := a.count(isOld), a.count(isDown)
	switch {
	case a.kind == barePod:
		return a.made == 0
	case a.kind == cronJob:
		isDue := !now.Before(a.nextRun)
		if isDue {
			a.nextRun = now.Add(cronPeriod)
		}
		return isDue
	case live-old > a.replicas, live > a.replicas && (a.kind != rolling || a.replicas == 0):
		a.remove(isLive)
	case a.kind == onDelete:
		return live < a.replicas
	case a.kind == recreating:
		a.pods = slices.DeleteFunc(a.pods, isOld)
		return old == 0 && live < a.replicas
	case (a.kind == rolling || a.kind == daemon) && a.remove(func(pod *modelPod) bool { return isOld(pod) && isDown(pod) }):
	case a.kind == rolling && live > a.replicas && down == 0:
		a.remove(isOld)
	case a.kind == rolling:
		return live < a.replicas || (old > 0 && live == a.replicas)
	case live < a.replicas:
		return down == 0 || a.kind != stateful
	case down == 0:
		a.remove(isOld)
	}
	return false
}

func isLive(pod *modelPod) bool { return !pod.hasEnded() }

func (a *app) isCurrent(pod *modelPod) bool {
	return pod.spec == a.spec && (pod.stamp == a.stamp || (a.kind == argo && a.stamp == ""))
}

func (a *app) isAvailable(pod *modelPod, now time.Time) bool {
	return pod.status.isReady && now.Sub(pod.since) >= a.minReady
}

func (a *app) isSettled(now time.Time) bool {
	available := a.count(func(pod *modelPod) bool { return a.isAvailable(pod, now) && a.isCurrent(pod) })
	return available == a.count(isLive) && available == a.replicas
}

func (a *app) count(test func(*modelPod) bool) (count int) {
	for _, pod := range a.pods {
		if test(pod) {
			count++
		}
	}
	return count
}

// remove deletes the oldest pod that passes a test, and reports whether there was one.
func (a *app) remove(test func(*modelPod) bool) bool {
	at := slices.IndexFunc(a.pods, test)
	if at >= 0 {
		a.pods = slices.Delete(a.pods, at, at+1)
	}
	a.isQuiet = false
	return at >= 0
}

// has counts the running pods with a revision.
func (a *app) has(revision string) int {
	return a.count(func(pod *modelPod) bool { return isLive(pod) && pod.revisions.has(revision) })
}

func (a *app) isRestartable() bool {
	return !a.held && a.kind != onDelete && a.kind != cronJob && a.kind != barePod
}

// deploy is a team's own change of the pod template.
func (a *app) deploy(spec string, now time.Time) {
	if spec != a.spec {
		a.spec, a.changed, a.isQuiet = spec, now, false
		a.generation++
	}
}

func (a *app) scale(replicas int) {
	a.replicas, a.isQuiet = replicas, false
	a.generation++
}

func (a *app) restart(stamp string) {
	a.restarts++
	a.generation++
	a.isQuiet = false
	if a.reverts {
		a.generation++
	} else {
		a.stamp = stamp
	}
}
