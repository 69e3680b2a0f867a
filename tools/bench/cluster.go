package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/injector/injector/internal/testbed/controlplane"
	"github.com/injector/injector/internal/testbed/process"
)

const (
	namespaceCount = 5000
	accountCount   = 10_000

	role         = "arn:aws:iam::123456789012:role/a-role-with-a-name-of-usual-length"
	readsAccount = `template: 'appContainers: [{env: [{name: ROLE, value: {{ index .ServiceAccount.annotations "example.com/role" | default "none" }} }]}]'`
)

// cluster measures the server with its watches, which the other parts do without.
func (b *bench) cluster(ctx context.Context) error {
	plane, err := controlplane.Start(ctx, controlplane.Options{})
	if err != nil {
		return err
	}
	defer plane.Stop()

	// The reviews are of the default account in the namespace shop.
	namespace := func(i int) string { return strings.TrimSuffix(fmt.Sprint("shop-", i%namespaceCount), "-0") }
	err = createMany(ctx, plane, namespaceCount, func(i int) (path, name string) { return "/api/v1/namespaces", namespace(i) })
	if err != nil {
		return err
	}
	peak, _, err := b.inCluster(ctx, plane, "namespaces", map[string]string{"job": job})
	if err != nil {
		return err
	}
	b.report(peak < chartLimit, "5,000 namespaces: at most %.0f MiB (target %d)", peak, chartLimit)

	err = createMany(ctx, plane, accountCount, func(i int) (path, name string) {
		return "/api/v1/namespaces/" + namespace(i) + "/serviceaccounts", []string{"default", "worker"}[i/namespaceCount]
	})
	if err != nil {
		return err
	}
	peak, injected, err := b.inCluster(ctx, plane, "accounts", map[string]string{"job": job, "role": readsAccount})
	if err != nil {
		return err
	}
	if !strings.Contains(injected, role) {
		return errors.New("the template did not see the service account")
	}
	b.report(peak < chartLimit, "and 10,000 service accounts that a template reads: at most %.0f MiB (target %d)", peak, chartLimit)
	return nil
}

// createMany creates objects that have only metadata, as much of it as kubectl apply and a few tools leave.
func createMany(ctx context.Context, plane *controlplane.ControlPlane, count int, place func(i int) (path, name string)) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for i := range count {
		path, name := place(i)
		metadata := fmt.Sprintf(`"name":%q,"labels":{"sidecar-injection":"enabled","team":"team-%[2]d","env":"production","app.kubernetes.io/managed-by":"argocd"},`+
			`"annotations":{"example.com/role":%[3]q,"example.com/owner":"team-%[2]d@example.com"`, name, i, role)
		object := fmt.Appendf(nil, `{"metadata":{%s,"kubectl.kubernetes.io/last-applied-configuration":%q}}}`, metadata, `{"metadata":{`+metadata+`}}}`)
		group.Go(func() error {
			_, err := create(ctx, plane, path, object)
			return err
		})
	}
	return group.Wait()
}

// inCluster returns a server's peak memory through its start and some load, and a pod that it injected.
func (b *bench) inCluster(ctx context.Context, plane *controlplane.ControlPlane, folder string, templates map[string]string) (peak float64, injected string, err error) {
	s, err := b.startInjectorWith(ctx, folder, templates, []string{"--kubeconfig=" + plane.Kubeconfig}, chartSoftLimit)
	if err != nil {
		return 0, "", err
	}
	defer s.stop()
	starting, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	err = s.Await(starting, process.Answers("http://"+s.ports[1].Addr()+"/readyz"))
	if err != nil {
		return 0, "", err
	}
	overloaded := s.load(ctx, reviewOf(typical.pod()), 10_000, 32)
	injected, _, err = s.inject(ctx, typical.pod())
	peak, unread := mebibytes(s.PID(), "VmHWM")
	return peak, injected, errors.Join(overloaded, err, unread)
}
