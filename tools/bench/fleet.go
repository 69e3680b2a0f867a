package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/testbed/controlplane"
	"github.com/injector/injector/internal/testbed/programs"
)

const podsPerDeployment = 10

// fleet makes every pod outdated, which is the most work for status.
func (b *bench) fleet(ctx context.Context) error {
	plane, err := controlplane.Start(ctx, controlplane.Options{})
	if err != nil {
		return err
	}
	defer plane.Stop()
	older, err := b.startInjector(ctx, "fleet", map[string]string{"job": strings.Replace(job, "2.4.1", "2.4.0", 1)})
	if err != nil {
		return err
	}
	injected, _, err := older.inject(ctx, typical.pod())
	older.stop()
	templates := fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: t, namespace: injector, labels: {sidecar.injector/templates: 'true'}}, data: {job.yaml: %q}}", job)
	if err := errors.Join(err, apply(ctx, plane, namespaceManifest("shop")+namespaceManifest("injector")+templates)); err != nil {
		return err
	}
	var seconds, memory [2]float64
	made := 0
	for i, pods := range [...]int{1000, 10_000} {
		group, filling := errgroup.WithContext(ctx)
		group.SetLimit(8)
		for ; made < pods/podsPerDeployment; made++ {
			name := fmt.Sprint("web", made)
			group.Go(func() error { return createWorkload(filling, plane, name, injected) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
		var runs []float64
		for range 3 {
			took, peak, err := b.status(ctx, plane, made)
			if err != nil {
				return err
			}
			runs, memory[i] = append(runs, took.Seconds()), max(memory[i], peak)
		}
		seconds[i] = median(runs)
	}
	b.report(seconds[1] <= 12*seconds[0], "status on 1,000 and 10,000 pods: %.1f and %.1f s: %.1f times (target 12)", seconds[0], seconds[1], seconds[1]/seconds[0])
	b.report(memory[1] < 200, "  at most %.0f and %.0f MiB (target 200)", memory[0], memory[1])
	listing, err := listPods(ctx, plane)
	if err != nil {
		return err
	}
	b.report(seconds[1] <= listing/2, "  kubectl get pods -A -o json takes %.1f s, and status %.2f of that (target 0.5)", listing, seconds[1]/listing)
	return nil
}

// listPods returns the seconds that kubectl takes to print every pod.
func listPods(ctx context.Context, plane *controlplane.ControlPlane) (float64, error) {
	kubectl, err := programs.Find(ctx, programs.Kubectl)
	if err != nil {
		return 0, err
	}
	var runs []float64
	for range 3 {
		cmd := exec.CommandContext(ctx, kubectl, "get", "pods", "-A", "-o", "json")
		cmd.Env = append(os.Environ(), plane.Env()...)
		start := time.Now()
		if err := cmd.Run(); err != nil {
			return 0, fmt.Errorf("kubectl get pods: %w", err)
		}
		runs = append(runs, time.Since(start).Seconds())
	}
	return median(runs), nil
}

// createWorkload does the controllers' work too, which is faster without them.
func createWorkload(ctx context.Context, plane *controlplane.ControlPlane, name, injected string) error {
	template, err := toCreate(typical.pod())
	pod, later := toCreate(strings.ReplaceAll(injected, "web-7c9d8b5f64", name+"-7c9d8b5f64"))
	if err := errors.Join(err, later); err != nil {
		return err
	}
	spec := fmt.Sprintf(`"spec":{"selector":{"matchLabels":{"team":"shop"}},"template":%s}`,
		jsontree.Object(jsontree.Object(template.Get("metadata", "labels")).As("metadata"), template.Get("spec")).JSON())
	for resource, metadata := range map[string]string{
		"deployments": fmt.Sprintf(`"name":%q`, name),
		"replicasets": fmt.Sprintf(`"name":"%[1]s-7c9d8b5f64","ownerReferences":[{"apiVersion":"apps/v1","kind":"Deployment","name":%[1]q,"uid":"1","controller":true}]`, name),
	} {
		if _, err := create(ctx, plane, "/apis/apps/v1/namespaces/shop/"+resource, fmt.Appendf(nil, `{"metadata":{%s},%s}`, metadata, spec)); err != nil {
			return err
		}
	}
	for range podsPerDeployment {
		if _, err := create(ctx, plane, "/api/v1/namespaces/shop/pods", pod.JSON()); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) status(ctx context.Context, plane *controlplane.ControlPlane, workloads int) (took time.Duration, peak float64, err error) {
	var out bytes.Buffer
	cmd := exec.CommandContext(ctx, b.injector, "status", "-A")
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), plane.Env()...), &out, &out
	start := time.Now()
	peak, _ = runAndWatch(cmd) // It exits with 1, as the pods are outdated.
	took = time.Since(start)
	if strings.Count(out.String(), fmt.Sprintf(" 0/%d ", podsPerDeployment)) != workloads {
		return 0, 0, fmt.Errorf("status did not find %d stale workloads: %.500s", workloads, out.String())
	}
	return took, peak, nil
}
