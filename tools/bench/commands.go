package main

// The commands that need no cluster, and the Go API that they are made of.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/injector/injector/internal/testbed/programs"
	"github.com/injector/injector/internal/testbed/written"
	"github.com/injector/injector/pkg/inject"
)

const deploymentManifest = `---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web-%[1]d
  namespace: shop
spec:
  replicas: 2 # one for each zone
  selector:
    matchLabels: {app: web-%[1]d}
  template:
    metadata:
      labels: {app: web-%[1]d}
    spec:
      containers:
        - name: app
          image: "registry.example.com/shop/web:%[1]d"
          ports: [{name: http, containerPort: 8080}]
          resources:
            requests: {cpu: 250m, memory: 256Mi}
          env:
`

const sidecarTemplate = `template: |
  spec:
    initContainers:
    - name: agent
      image: registry.example.com/infra/agent:2.4.1
      restartPolicy: Always
      args: [--source={{ .Workload.name }}]
      resources: {requests: {cpu: 50m, memory: 64Mi}}
      volumeMounts: [{name: agent-run, mountPath: /run/agent}]
    volumes: [{name: agent-run, emptyDir: {}}]
  appContainers:
  - env: [{name: AGENT_SOCKET, value: /run/agent/socket}]
    volumeMounts: [{name: agent-run, mountPath: /run/agent}]
`

// kustomization does the job of sidecarTemplate, but for the workload's name, which a patch cannot read.
const kustomization = `resources: [apps.yaml]
patches:
- target: {kind: Deployment}
  patch: |
    kind: Deployment
    metadata: {name: any}
    spec:
      template:
        spec:
          initContainers:
          - name: agent
            image: registry.example.com/infra/agent:2.4.1
            restartPolicy: Always
            args: [--source=web]
            resources: {requests: {cpu: 50m, memory: 64Mi}}
            volumeMounts: [{name: agent-run, mountPath: /run/agent}]
          volumes: [{name: agent-run, emptyDir: {}}]
          containers:
          - name: app
            env: [{name: AGENT_SOCKET, value: /run/agent/socket}]
            volumeMounts: [{name: agent-run, mountPath: /run/agent}]
`

func deployments(count, variables int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, deploymentManifest, i)
		for j := range variables {
			fmt.Fprintf(&text, "            - name: SETTING_%d\n              value: a value of usual length\n", j)
		}
	}
	return text.String()
}

func (b *bench) commands(ctx context.Context) error {
	for name, text := range map[string]string{
		"agent/agent.yaml":        sidecarTemplate,
		"next/agent.yaml":         strings.Replace(sidecarTemplate, "2.4.1", "2.4.2", 1),
		"shop/kustomization.yaml": kustomization,
		"shop/apps.yaml":          deployments(500, 10),
		"2000.yaml":               deployments(2000, 10),
		"5000.yaml":               deployments(5000, 10),
		"1000-variables.yaml":     deployments(1, 1000),
		"10000-variables.yaml":    deployments(1, 10_000),
	} {
		if err := b.write(name, text); err != nil {
			return err
		}
	}
	return errors.Join(b.besideKustomize(ctx), b.largeManifests(ctx), b.checkingManifests(ctx))
}

func (b *bench) besideKustomize(ctx context.Context) error {
	kubectl, err := programs.Find(ctx, programs.Kubectl)
	if err != nil {
		return err
	}
	theirs, err := b.costOf(ctx, "AGENT_SOCKET", kubectl, "kustomize", "shop")
	ours, later := b.costOf(ctx, "AGENT_SOCKET", b.injector, "inject", "--templates=agent", "-f=shop/apps.yaml")
	library, last := b.costOfGoAPI(ctx, "agent", "shop/apps.yaml")
	if err := errors.Join(err, later, last); err != nil {
		return err
	}
	b.report(theirs.seconds >= 10*ours.seconds, "inject, 500 Deployments: %.2f s of CPU, kubectl kustomize %.2f s: %.1f times less (target 10)", ours.seconds, theirs.seconds, theirs.seconds/ours.seconds)
	b.report(theirs.peak >= 1.5*ours.peak, "  %.0f and %.0f MiB: %.2f times less (target 1.5)", ours.peak, theirs.peak, theirs.peak/ours.peak)
	b.report(theirs.seconds >= 2*library, "  the Go API: %.2f s: %.1f times less (target 2)", library, theirs.seconds/library)
	return nil
}

func (b *bench) largeManifests(ctx context.Context) error {
	injected, err := b.costOf(ctx, "AGENT_SOCKET", b.injector, "inject", "--templates=agent", "-f=5000.yaml")
	if err := errors.Join(err, b.write("injected.yaml", injected.output)); err != nil {
		return err
	}
	undone, err := b.costOf(ctx, "web-4999", b.injector, "uninject", "-f=injected.yaml")
	few, later := b.costOf(ctx, "AGENT_SOCKET", b.injector, "inject", "--templates=agent", "-f=1000-variables.yaml")
	many, last := b.costOf(ctx, "AGENT_SOCKET", b.injector, "inject", "--templates=agent", "-f=10000-variables.yaml")
	if err := errors.Join(err, later, last); err != nil {
		return err
	}
	b.report(injected.peak <= 256, "inject, 5,000 Deployments: %.1f s, %.0f MiB (target 256)", injected.seconds, injected.peak)
	b.report(undone.peak <= 256, "uninject, the same: %.1f s, %.0f MiB (target 256)", undone.seconds, undone.peak)
	b.report(many.seconds <= 12*few.seconds, "inject, 1,000 and 10,000 variables: %.2f and %.2f s: %.1f times (target 12), %.0f MiB", few.seconds, many.seconds, many.seconds/few.seconds, many.peak)
	return nil
}

// checkingManifests holds the commands that only judge manifests to twice the cost of injecting them.
func (b *bench) checkingManifests(ctx context.Context) error {
	if err := b.write("recipes.yaml", written.EveryRecipe); err != nil {
		return err
	}
	for _, c := range []struct {
		what, templates, prints string
		args                    []string
	}{
		{"lint -f with twenty recipes", "recipes.yaml", "", []string{"lint", "recipes.yaml"}},
		{"diff --base", "agent", "2000 changed", []string{"diff", "--base=agent", "--templates=next"}},
	} {
		injected, err := b.costOf(ctx, "/status", b.injector, "inject", "--templates="+c.templates, "-f=2000.yaml")
		checked, later := b.costOf(ctx, c.prints, b.injector, append(c.args, "-f=2000.yaml")...)
		if err := errors.Join(err, later); err != nil {
			return err
		}
		b.report(checked.seconds <= 2*injected.seconds, "%s, 2,000 Deployments: %.1f s, inject %.1f s: %.1f times (target 2)", c.what, checked.seconds, injected.seconds, checked.seconds/injected.seconds)
	}
	return nil
}

// A cost is the median CPU time and the largest resident memory, in MiB, of some runs of a command.
type cost struct {
	seconds, peak float64
	output        string
}

// costOf runs a command in the bench's folder. It must print a text, as proof that it did the work.
func (b *bench) costOf(ctx context.Context, prints, program string, args ...string) (cost, error) {
	var c cost
	var times []float64
	for range 3 {
		var out, complaints strings.Builder
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = b.dir, append(os.Environ(), "KUBECONFIG="+os.DevNull), &out, &complaints
		peak, err := runAndWatch(cmd)
		if err != nil || !strings.Contains(out.String(), prints) {
			return c, fmt.Errorf("%s did not do its job (%w): %.500s%.500s", cmd, err, complaints.String(), out.String())
		}
		times = append(times, (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds())
		c.peak, c.output = max(c.peak, peak), out.String()
	}
	c.seconds = median(times)
	return c, nil
}

// runAndWatch returns a command's peak in MiB. It watches from outside, since the kernel's own figure for a child includes its parent's.
func runAndWatch(cmd *exec.Cmd) (peak float64, err error) {
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for ; len(ended) == 0; time.Sleep(2 * time.Millisecond) {
		now, _ := mebibytes(cmd.Process.Pid, "VmHWM") // It may just have ended.
		peak = max(peak, now)
	}
	return peak, <-ended
}

// costOfGoAPI returns the CPU time that this process takes to do what the program in docs/go-api.md does.
func (b *bench) costOfGoAPI(ctx context.Context, templates, manifest string) (float64, error) {
	text, err := fs.ReadFile(os.DirFS(b.dir), manifest)
	if err != nil {
		return 0, err
	}
	var before, after syscall.Rusage
	err = syscall.Getrusage(syscall.RUSAGE_SELF, &before)
	injector, later := inject.Load(os.DirFS(filepath.Join(b.dir, templates)))
	_, _, last := inject.Cluster{Injector: injector}.Inject(ctx, text)
	err = errors.Join(err, later, last, syscall.Getrusage(syscall.RUSAGE_SELF, &after))
	return time.Duration(after.Utime.Nano() + after.Stime.Nano() - before.Utime.Nano() - before.Stime.Nano()).Seconds(), err
}
