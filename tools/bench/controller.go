package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/injector/injector/internal/testbed/controlplane"
	"github.com/injector/injector/internal/testbed/imagekubelet"
	"github.com/injector/injector/internal/testbed/localrelease"
	"github.com/injector/injector/internal/testbed/process"
)

const (
	// cpuWindow is how long a steady use of CPU is watched.
	cpuWindow = 30 * time.Second
	// stagedCreations is how many pods are admitted while the reads of the API server are counted.
	stagedCreations = 500
)

// controllerCosts are what the controller takes with a fleet of one size.
type controllerCosts struct {
	// start lasts until it has judged every pod, and step from an edit until the first step has begun. Both are CPU time.
	start, step time.Duration
	// idle and busy are shares of a core in percent: with every template stable, and while restarts are awaited.
	idle, busy float64
	// resident is its memory in MiB when idle, and peak the most that it ever had.
	resident, peak float64
	// reads are the API calls that the webhook made while it admitted pods.
	reads int
}

func (b *bench) controller(ctx context.Context) error {
	small, err := b.controllerWith(ctx, 1000)
	if err != nil {
		return err
	}
	large, err := b.controllerWith(ctx, 10_000)
	if err != nil {
		return err
	}
	b.report(large.peak < 200, "controller with 1,000 and 10,000 pods: %.0f and %.0f MiB when idle, at most %.0f and %.0f (target 200)",
		small.resident, large.resident, small.peak, large.peak)
	b.report(large.idle < 2, "  idle: %.2f%% and %.2f%% of a core (target 2%%); while it awaits restarts, %.1f%% and %.1f%%", small.idle, large.idle, small.busy, large.busy)
	b.report(large.start <= 12*small.start, "  CPU to start and judge every pod: %.2f and %.2f s: %.1f times (target 12)",
		small.start.Seconds(), large.start.Seconds(), large.start.Seconds()/small.start.Seconds())
	b.report(large.step <= 12*small.step, "  CPU from an edit to its first step: %.2f and %.2f s: %.1f times (target 12)",
		small.step.Seconds(), large.step.Seconds(), large.step.Seconds()/small.step.Seconds())
	// A start reads every pod, while an edit judges each workload once.
	b.report(2*large.step <= large.start, "  which is %.2f of a start (target 0.5)", large.step.Seconds()/large.start.Seconds())
	b.report(large.reads == 0, "  API calls by the webhook for %d pods in mid-change: %d (target 0)", stagedCreations, large.reads)
	return nil
}

// controllerWith installs the chart, fills a cluster through its webhook, and then starts the controller.
func (b *bench) controllerWith(ctx context.Context, pods int) (controllerCosts, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Minute)
	defer cancel()
	plane, err := controlplane.Start(ctx, controlplane.Options{})
	if err != nil {
		return controllerCosts{}, err
	}
	defer plane.Stop()
	port, err := process.ReservePort()
	if err != nil {
		return controllerCosts{}, err
	}
	defer port.Release()
	release := localrelease.Release{Plane: plane, Chart: "charts/injector", Name: "injector", Namespace: "injector", Port: port.Number}
	err = errors.Join(b.stage(ctx, release, job), apply(ctx, plane, namespaceManifest("shop")))
	if err != nil {
		return controllerCosts{}, err
	}
	webhook, err := release.StartServer(ctx, b.injector)
	if err != nil {
		return controllerCosts{}, err
	}
	defer webhook.Stop()
	err = webhook.Await(ctx, func(ctx context.Context) error { return admit(ctx, plane, 1) })
	if err != nil {
		return controllerCosts{}, err
	}
	err = fillHealthy(ctx, plane, pods/podsPerDeployment)
	if err != nil {
		return controllerCosts{}, err
	}
	return b.measureController(ctx, release, pods/podsPerDeployment)
}

// stage installs or upgrades the chart with a template that has rollout.
func (b *bench) stage(ctx context.Context, release localrelease.Release, template string) error {
	err := b.write("staged.yaml", "rollout: {timeout: 1h}\n"+template)
	if err != nil {
		return err
	}
	_, err = release.Apply(ctx, "--set=controller.enabled=true,webhook.timeoutSeconds=30", "--set-file=templates.job="+filepath.Join(b.dir, "staged.yaml"))
	return err
}

// fillHealthy creates Deployments and their pods, with the status that their controllers and kubelets would give them.
func fillHealthy(ctx context.Context, plane *controlplane.ControlPlane, workloads int) error {
	status := fmt.Appendf(nil, `{"status":{"observedGeneration":2,"replicas":%[1]d,"updatedReplicas":%[1]d,"readyReplicas":%[1]d,"availableReplicas":%[1]d}}`, podsPerDeployment)
	replicas := fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, podsPerDeployment)
	deployments := plane.Client.AppsV1().Deployments("shop")
	group, filling := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for i := range workloads {
		group.Go(func() error {
			name := fmt.Sprint("web", i)
			uncreated := createWorkload(filling, plane, name, typical.pod())
			_, unscaled := deployments.Patch(filling, name, types.MergePatchType, replicas, metav1.PatchOptions{})
			_, unsettled := deployments.Patch(filling, name, types.MergePatchType, status, metav1.PatchOptions{}, "status")
			return errors.Join(uncreated, unscaled, unsettled)
		})
	}
	err := group.Wait()
	if err != nil {
		return err
	}
	return imagekubelet.StartPods(ctx, plane.Client, "team=shop", nil)
}

func (b *bench) measureController(ctx context.Context, release localrelease.Release, workloads int) (costs controllerCosts, err error) {
	replica, err := release.StartController(ctx, b.injector)
	if err != nil {
		return costs, err
	}
	defer replica.Stop()
	costs.start, err = cpuUntil(ctx, replica, fmt.Sprintf(`injector_workloads{state="current"} %d`, workloads))
	if err != nil {
		return costs, err
	}
	costs.idle, err = shareOfCore(ctx, replica)
	if err != nil {
		return costs, err
	}
	resident, unread := mebibytes(replica.PID(), "VmRSS")
	before, untimed := cpuOf(replica.PID())
	err = errors.Join(unread, untimed, b.stage(ctx, release, strings.Replace(job, "2.4.1", "2.5.0", 1)))
	if err != nil {
		return costs, err
	}
	// The census has caught up once the first step's 5% are outdated.
	after, err := cpuUntil(ctx, replica, fmt.Sprintf(`injector_workloads{state="outdated"} %d`, workloads/20))
	if err != nil {
		return costs, err
	}
	costs.resident, costs.step = resident, after-before
	// With no controller manager, the first restarts never end.
	costs.busy, err = shareOfCore(ctx, replica)
	if err != nil {
		return costs, err
	}
	costs.peak, err = mebibytes(replica.PID(), "VmHWM")
	if err != nil {
		return costs, err
	}
	replica.Kill()
	costs.reads, err = readsDuringAdmission(ctx, release.Plane)
	return costs, err
}

// cpuUntil waits for a line of the controller's metrics, and returns all the CPU time that it has used by then.
func cpuUntil(ctx context.Context, replica *localrelease.Replica, sample string) (time.Duration, error) {
	err := replica.Await(ctx, func(ctx context.Context) error {
		// To scrape more often would be a good part of the small fleet's cost.
		time.Sleep(time.Second)
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+replica.Metrics.Addr()+"/metrics", nil)
		if err != nil {
			return err
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		metrics, err := io.ReadAll(response.Body)
		if err == nil && !strings.Contains(string(metrics), sample+"\n") {
			return fmt.Errorf("the metrics lack %s", sample)
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	return cpuOf(replica.PID())
}

func shareOfCore(ctx context.Context, replica *localrelease.Replica) (percent float64, err error) {
	before, early := cpuOf(replica.PID())
	select {
	case <-ctx.Done():
		return 0, ctx.Err()
	case <-time.After(cpuWindow):
	}
	after, late := cpuOf(replica.PID())
	return 100 * float64(after-before) / float64(cpuWindow), errors.Join(early, late)
}

// admit sends pods of as many workloads through admission, as dry runs.
func admit(ctx context.Context, plane *controlplane.ControlPlane, count int) error {
	for i := range count {
		pod, err := toCreate(strings.ReplaceAll(typical.pod(), "web-7c9d8b5f64", fmt.Sprintf("web%d-7c9d8b5f64", i)))
		if err != nil {
			return err
		}
		admitted, err := create(ctx, plane, "/api/v1/namespaces/shop/pods", pod.JSON(), metav1.DryRunAll)
		if err != nil {
			return err
		}
		if !strings.Contains(string(admitted), "sidecar.injector/status") {
			return errors.New("a pod was not injected")
		}
	}
	return nil
}

// readCounts matches the API server's counts of reads of all that a template or a revision is made from.
var readCounts = regexp.MustCompile(`(?m)^apiserver_request_total\{.*resource="(?:configmaps|namespaces|serviceaccounts)".*verb="(?:GET|LIST)".*\} (\S+)$`)

// readsDuringAdmission counts anyone's reads, so nothing but the webhook may be running.
func readsDuringAdmission(ctx context.Context, plane *controlplane.ControlPlane) (int, error) {
	before, err := reads(ctx, plane)
	if err != nil {
		return 0, err
	}
	refused := admit(ctx, plane, stagedCreations)
	after, err := reads(ctx, plane)
	return after - before, errors.Join(refused, err)
}

func reads(ctx context.Context, plane *controlplane.ControlPlane) (int, error) {
	metrics, err := plane.Client.CoreV1().RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	if err != nil {
		return 0, err
	}
	total := 0
	for _, match := range readCounts.FindAllSubmatch(metrics, -1) {
		count, err := strconv.ParseFloat(string(match[1]), 64)
		if err != nil {
			return 0, err
		}
		total += int(count)
	}
	if total == 0 {
		return 0, errors.New("the API server's metrics count no read at all")
	}
	return total, nil
}
