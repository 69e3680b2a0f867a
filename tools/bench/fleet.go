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
	return nil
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

// status watches the peak from outside, since the kernel's own figure for a child includes its parent's.
func (b *bench) status(ctx context.Context, plane *controlplane.ControlPlane, workloads int) (took time.Duration, peak float64, err error) {
	var out bytes.Buffer
	cmd := exec.CommandContext(ctx, b.injector, "status", "-A")
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), plane.Env()...), &out, &out
	start, ended := time.Now(), make(chan error, 1)
	if err := cmd.Start(); err != nil {
		return 0, 0, err
	}
	go func() { ended <- cmd.Wait() }()
	for ; len(ended) == 0; time.Sleep(10 * time.Millisecond) {
		now, _ := mebibytes(cmd.Process.Pid, "VmHWM") // It may just have ended.
		peak = max(peak, now)
	}
	took = time.Since(start)
	if strings.Count(out.String(), fmt.Sprintf(" 0/%d ", podsPerDeployment)) != workloads {
		return 0, 0, fmt.Errorf("status did not find %d stale workloads: %.500s", workloads, out.String())
	}
	return took, peak, nil
}
