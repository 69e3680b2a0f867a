package main

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/testbed/controlplane"
	"github.com/injector/injector/internal/testbed/programs"
)

// policy does the job as a MutatingAdmissionPolicy, in the namespace of that name.
const policy = `
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: job}
spec:
  reinvocationPolicy: IfNeeded
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: policy}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]
  matchConditions: [{name: new, expression: "!object.spec.containers.exists(c, c.name == 'agent')"}]
  mutations:
  - patchType: ApplyConfiguration
    applyConfiguration:
      expression: >-
        Object{spec: Object.spec{
          volumes: [Object.spec.volumes{name: "agent", emptyDir: Object.spec.volumes.emptyDir{}}],
          containers: object.spec.containers.map(c, Object.spec.containers{name: c.name,
            env: [Object.spec.containers.env{name: "AGENT_ADDRESS", value: "localhost:7000"}, Object.spec.containers.env{name: "AGENT_SOCKET", value: "/run/agent/socket"}],
            volumeMounts: [Object.spec.containers.volumeMounts{name: "agent", mountPath: "/run/agent"}]}) +
          [Object.spec.containers{name: "agent", image: "example.com/platform/agent:2.4.1",
            env: [Object.spec.containers.env{name: "OWNER", value: object.metadata.generateName},
              Object.spec.containers.env{name: "SERVICE", value: object.metadata.labels.app}, Object.spec.containers.env{name: "VERBOSITY", value: "normal"}],
            resources: Object.spec.containers.resources{requests: {"cpu": "20m", "memory": "32Mi"}, limits: {"cpu": "100m", "memory": "96Mi"}},
            volumeMounts: [Object.spec.containers.volumeMounts{name: "agent", mountPath: "/run/agent"}]}]}}
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: job}
spec: {policyName: job}
`

func apply(ctx context.Context, plane *controlplane.ControlPlane, manifest string) error {
	kubectl, err := plane.Command(ctx, programs.Kubectl, "apply", "-f", "-")
	if err != nil {
		return err
	}
	kubectl.Stdin = strings.NewReader(manifest)
	if out, err := kubectl.CombinedOutput(); err != nil {
		return fmt.Errorf("kubectl: %w: %s", err, out)
	}
	return nil
}

func namespaceManifest(name string) string {
	return "---\n{apiVersion: v1, kind: Namespace, metadata: {name: " + name + ", labels: {sidecar-injection: enabled}}}\n"
}

// webhookManifest sends the pods of one namespace to a route, as the chart would.
func (b *bench) webhookManifest(namespace string, s *server, route string) (string, error) {
	bundle, err := os.ReadFile(filepath.Join(b.dir, "tls.crt"))
	return fmt.Sprintf(`---
{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: %[1]s}, webhooks: [{
  name: %[1]s.example.com, admissionReviewVersions: [v1], sideEffects: NoneOnDryRun, reinvocationPolicy: IfNeeded,
  clientConfig: {url: "https://%[2]s%[3]s", caBundle: %[4]s}, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}},
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]}]}
`, namespace, s.ports[0].Addr(), route, base64.StdEncoding.EncodeToString(bundle)), err
}

// toCreate takes out of a pod what only the API server may write.
func toCreate(pod string) (*jsontree.Node, error) {
	object, err := jsontree.ParseAll(pod)
	if err == nil {
		object.Get("metadata").Delete("managedFields")
		object.Get("metadata").Delete("namespace")
	}
	return object, err
}

func create(ctx context.Context, plane *controlplane.ControlPlane, path string, object []byte, dryRun ...string) ([]byte, error) {
	request := plane.Client.CoreV1().RESTClient().Post().AbsPath(path).SetHeader("Content-Type", "application/json").SetHeader("Accept", "application/json")
	for _, value := range dryRun {
		request.Param("dryRun", value)
	}
	answer, err := request.Body(object).DoRaw(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w: %.300s", err, answer)
	}
	return answer, nil
}

func (b *bench) latency(ctx context.Context) error {
	plane, err := controlplane.Start(ctx, controlplane.Options{Controllers: true, APIServerFlags: []string{
		"--feature-gates=MutatingAdmissionPolicy=true", "--runtime-config=admissionregistration.k8s.io/v1beta1=true",
	}})
	if err != nil {
		return err
	}
	defer plane.Stop()
	ours, err := b.startInjector(ctx, "latency", map[string]string{"job": job})
	if err != nil {
		return err
	}
	defer ours.stop()
	fixed, err := b.startTextbook(ctx)
	if err != nil {
		return err
	}
	defer fixed.stop()

	pod, err := toCreate(typical.pod())
	err = errors.Join(err, teach(ctx, fixed, ours))
	if err != nil {
		return err
	}
	namespaces := []string{"bare", "constant", "injector", "policy"}
	first, err := b.webhookManifest("constant", fixed, "/constant")
	second, later := b.webhookManifest("injector", ours, "/mutate")
	manifests := []string{policy, first, second}
	for _, name := range namespaces {
		manifests = append(manifests, namespaceManifest(name))
	}
	if err := errors.Join(err, later, apply(ctx, plane, strings.Join(manifests, ""))); err != nil {
		return err
	}
	body := pod.JSON()
	try := func(namespace string) ([]byte, error) {
		return create(ctx, plane, "/api/v1/namespaces/"+namespace+"/pods", body, "All")
	}
	for _, name := range namespaces {
		var answer []byte
		timedOut := wait.PollUntilContextTimeout(ctx, time.Second/4, time.Minute, true, func(context.Context) (bool, error) {
			answer, err = try(name)
			return err == nil && bytes.Contains(answer, []byte("AGENT_SOCKET")) == (name != "bare"), nil
		})
		if timedOut != nil {
			return errors.Join(fmt.Errorf("the pods of %s are not as they should be", name), err)
		}
	}
	return b.race(ctx, plane, namespaces, try)
}

// race creates pods in the namespaces, and compares their times and the calls that they cost.
func (b *bench) race(ctx context.Context, plane *controlplane.ControlPlane, namespaces []string, try func(namespace string) ([]byte, error)) error {
	before, err := webhookCalls(ctx, plane)
	if err != nil {
		return err
	}
	times := map[string][]float64{}
	order := rand.New(rand.NewPCG(1, 1)) // so that none always inherits the same one's garbage
	for range 800 * len(namespaces) {
		name, start := namespaces[order.IntN(len(namespaces))], time.Now()
		_, err := try(name)
		if err != nil {
			return err
		}
		times[name] = append(times[name], time.Since(start).Seconds()*1000)
	}
	after, err := webhookCalls(ctx, plane)
	if err != nil {
		return err
	}
	calls := func(name string) float64 { return float64(after[name]-before[name]) / float64(len(times[name])) }
	ours, constant := median(times["injector"]), median(times["constant"])
	b.report(calls("injector") == 1, "calls a pod: %.2f, with a constant patch %.2f (target 1)", calls("injector"), calls("constant"))
	b.report(ours < constant, "dry-run pod creation: %.2f ms, with a constant patch %.2f ms: %.2f times (target: below 1)", ours, constant, ours/constant)
	fmt.Printf("           with a MutatingAdmissionPolicy %.2f ms, with nothing %.2f ms\n", median(times["policy"]), median(times["bare"]))
	return nil
}

// webhookCalls returns the API server's counts by namespace.
func webhookCalls(ctx context.Context, plane *controlplane.ControlPlane) (map[string]int, error) {
	ours, err := plane.WebhookCalls(ctx, "injector.example.com")
	constant, later := plane.WebhookCalls(ctx, "constant.example.com")
	return map[string]int{"injector": ours, "constant": constant}, errors.Join(err, later)
}

// teach gives the constant webhook the injector's patch, without the token mount: that volume has another name in every pod.
func teach(ctx context.Context, fixed, ours *server) error {
	_, patch, err := ours.inject(ctx, typical.pod())
	if err != nil {
		return err
	}
	_, err = fixed.send(ctx, http.MethodPut, "/constant", base64.StdEncoding.AppendEncode(nil, patch))
	return err
}
