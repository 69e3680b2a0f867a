package doctor

// Pods are sent through the API server as dry runs: one that only a working
// injector denies, and then a plain one, whose answer is held against ours.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

const (
	// noTemplate cannot be a template's name, so only a working injector denies a pod that asks for it.
	noTemplate = "doctor.probe"
	// failingWatch starts the warning that a replica adds to a dry run while one of its watches fails.
	failingWatch = "injector: the watch of "
)

// probePod passes Pod Security restricted, a quota on resources, and the allow-list.
// Its image is made up, so it has a command and a PATH of its own for templates to build on.
func (d *doctor) probePod() *jsontree.Node {
	registry := "example.com"
	if len(d.Settings.AllowedImages) > 0 {
		registry = strings.TrimSuffix(d.Settings.AllowedImages[0], "/")
	}
	pod, _ := jsontree.ParseAll(fmt.Sprintf(`{
		"metadata": {"generateName": "injector-doctor-", "labels": {%q: "enabled"}},
		"spec": {"containers": [{"name": "app", "image": %q, "resources": {"limits": {"cpu": "10m", "memory": "16Mi"}},
			"command": ["probe"], "env": [{"name": "PATH", "value": "/bin"}],
			"securityContext": {"runAsNonRoot": true, "allowPrivilegeEscalation": false,
				"capabilities": {"drop": ["ALL"]}, "seccompProfile": {"type": "RuntimeDefault"}}}]}}`,
		d.Settings.Label, registry+"/injector-doctor:1")) // The texts are ASCII names.
	return podspec.BarePod(pod)
}

// probeWith returns the probe with one of our annotations.
func (d *doctor) probeWith(name, value string) *jsontree.Node {
	pod := d.probePod()
	pod.Get("metadata").Ensure("annotations", jsontree.KindObject).Set(d.Settings.Prefix+"/"+name, jsontree.String(value))
	return pod
}

func (d *doctor) checkDryRun(ctx context.Context) (string, error) {
	if d.Configuration == "" {
		return "", nil
	}
	all, err := d.client.Namespaces(ctx, d.only)
	if err != nil {
		return "", err
	}
	injected := d.injectedAmong(all)
	if len(injected) == 0 {
		d.report(Warning, "kubectl label namespace NAME "+d.Settings.Label+"=enabled", "no namespace was found whose pods reach the injector")
		return "", nil
	}
	answers, err := d.answers(ctx, injected[0].Name)
	if !answers {
		return "", err
	}
	return d.admits(ctx, injected[0])
}

func (d *doctor) answers(ctx context.Context, namespace string) (bool, error) {
	answer, err := d.client.DryRun(ctx, namespace, d.probeWith("templates", noTemplate))
	for _, warning := range answer.Warnings {
		if strings.HasPrefix(warning, failingWatch) {
			d.report(Error, "see the finding on permissions, and "+d.logs(), "%s", strings.TrimPrefix(warning, "injector: "))
		}
	}
	refusal, refused := errors.AsType[cluster.Refusal](err)
	switch {
	case err == nil:
		d.report(Error, "see the findings above, and "+d.logs(), "a pod in %s was admitted without an answer from the injector", namespace)
	case !refused:
		return false, err
	case refusal.Unreachable():
		d.reportUnreachable(refusal)
	case strings.Contains(refusal.Error(), noTemplate) || d.isOurs(refusal.DeniedBy()):
		return true, nil
	default:
		d.report(Warning, "name another namespace with -n", "a pod in %s is refused before it reaches the injector: %v", namespace, refusal)
	}
	return false, nil
}

func (d *doctor) isOurs(webhook string) bool {
	// The second test is for a user who may not read our validating configuration.
	return slices.ContainsFunc(d.webhooks(), func(w drift.Webhook) bool { return w.Name == webhook }) ||
		strings.HasSuffix(webhook, "."+d.Settings.Prefix)
}

func (d *doctor) reportUnreachable(refusal cluster.Refusal) {
	switch name := refusal.DeniedBy(); {
	case !d.isOurs(name):
		d.report(Error, "repair that webhook, or delete its configuration", "another webhook, %s, gets every pod denied: %v", name, refusal)
	case strings.Contains(refusal.Error(), "certificate"):
		d.report(Error, "caBundle must hold the CA of the served certificate; see "+d.logs(), "%v", refusal)
	default:
		d.report(Error, "if replicas are ready, open the firewall and network policies from the API server to their webhook port", "%v", refusal)
	}
}

func (d *doctor) admits(ctx context.Context, namespace templates.Namespace) (string, error) {
	want, err := d.Chain.Admit(ctx, drift.Creation(d.probePod(), namespace))
	if err != nil {
		return "", err
	}
	answer, err := d.client.DryRun(ctx, namespace.Name, d.probePod())
	if refusal, refused := errors.AsType[cluster.Refusal](err); refused {
		return "", d.reportRefusal(ctx, namespace, refusal, want)
	}
	if err != nil {
		return "", err
	}
	got := d.Chain.Policy.Injector.Status(answer.Pod)
	if d.Broken == nil && !d.ServesFiles() && servesOthers(got, want) {
		d.report(Warning, "run this again in a moment; if it stays, see "+d.logs(), "the injector serves other templates than its ConfigMaps hold")
	}
	return fmt.Sprintf("a pod in %s passes the injector, and gets %d of the templates", namespace.Name, len(got)), nil
}

// servesOthers goes by hashes, which no other webhook has a say in. A template
// that would add only defaults may have found them there, and is then not recorded.
func servesOthers(got []inject.Recorded, want drift.Admission) bool {
	for _, r := range got {
		isSame := func(d inject.Decision) bool { return d.Template == r.Name && d.Hash == r.Hash }
		if !slices.ContainsFunc(want.Decisions, isSame) {
			return true
		}
	}
	for _, d := range want.Decisions {
		isRecorded := slices.ContainsFunc(got, func(r inject.Recorded) bool { return r.Name == d.Template })
		if !isRecorded && slices.ContainsFunc(d.Changes, addsContainer) {
			return true
		}
	}
	return false
}

func addsContainer(c inject.Change) bool {
	isContainer := strings.HasPrefix(c.Item, "spec.containers[") || strings.HasPrefix(c.Item, "spec.initContainers[")
	return isContainer && c.Action == inject.ActionAdded
}

// reportRefusal finds out who is to blame for the refusal of a plain pod.
func (d *doctor) reportRefusal(ctx context.Context, namespace templates.Namespace, refusal cluster.Refusal, want drift.Admission) error {
	others := d.othersFor(namespace)
	if refusal.Unreachable() {
		d.reportUnreachable(refusal)
		return nil
	}
	if d.isOurs(refusal.DeniedBy()) && want.Denial == nil && len(others) > 0 && d.Broken == nil {
		d.report(Error, tolerateFix, "another webhook (%s) changes pods so that every one in %s is denied: %v", strings.Join(others, " or "), namespace.Name, refusal)
		return nil
	}
	if want.Denial == nil && !strings.Contains(refusal.Error(), "quota") {
		if _, err := d.client.DryRun(ctx, namespace.Name, d.probeWith("inject", "false")); err == nil {
			d.report(Error, "change the template, or the rule that refuses it", "a plain pod in %s is admitted only if it opts out of injection: %v", namespace.Name, refusal)
			return ctx.Err()
		}
	}
	d.report(Warning, "see with injector status -n "+namespace.Name+" whether real pods are denied too", "the injector answers, but a plain pod is refused: %v", refusal)
	return ctx.Err()
}

// othersFor names the other configurations that mutate a namespace's pods.
func (d *doctor) othersFor(namespace templates.Namespace) []string {
	var names []string
	podLabels := d.probePod().Get("metadata", "labels").Strings()
	for _, w := range d.Others {
		if w.Selects(namespace.Labels, podLabels) {
			names = append(names, w.Configuration)
		}
	}
	return slices.Compact(names)
}
