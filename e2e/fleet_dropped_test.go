package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/injector/injector/internal/testbed/controlplane"
)

func TestAFieldWhoseFeatureIsOffIsFound(t *testing.T) {
	t.Parallel()
	c := connect(t, controlplane.ForTest(t, controlplane.Options{Controllers: true, APIServerFlags: []string{
		"--feature-gates=ImageVolume=false,MutatingAdmissionPolicy=true", "--runtime-config=admissionregistration.k8s.io/v1beta1=true",
	}}))
	const agent = `template: |
  spec:
    volumes: [{name: agent, image: {reference: "example.com/agent:1"}}]
  appContainers: [{env: [{name: AGENT, value: /agent}], volumeMounts: [{name: agent, mountPath: /agent}]}]
`
	const dropped = "the API server drops spec.volumes[agent].image"
	r := c.installRelease(t, templateFlag(t, "logs", shipperAt("1")))
	r.playKubelet(t, r.apps, func(*corev1.Pod) bool { return true })
	r.createReady(t, workload("StatefulSet", "db", "", ""))
	r.expect(t, 1, "diff --server-dry-run --overlay="+tempFile(t, "agent.yaml", agent), "statefulset/db would be denied by the server: "+dropped)

	must(t, r.upgrade(t, templateFlag(t, "logs", shipperAt("1")), templateFlag(t, "agent", agent)))
	r.awaitCommand(t, 1, "doctor", "only a part of the template agent: "+dropped)
	r.createReady(t, workload("Deployment", "web", "", ""))
	r.expect(t, 1, "status -l app=web", "missing", dropped)
	r.expect(t, 1, "rollout --yes", "not restarted: its next pod would lack a part of its injection", "0 done, 2 stopped")

	// This is the one cluster of the tests that serves MutatingAdmissionPolicies.
	for _, resource := range []string{"pods", "secrets"} {
		r.create(t, "", `{apiVersion: admissionregistration.k8s.io/v1beta1, kind: MutatingAdmissionPolicy, metadata: {name: on-`+resource+`}, spec: {
			reinvocationPolicy: Never, matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [`+resource+`]}]},
			mutations: [{patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'test', path: '/apiVersion', value: 'v1'}]"}}]}}`)
	}
	bind := func(policy string) {
		r.create(t, "", `{apiVersion: admissionregistration.k8s.io/v1beta1, kind: MutatingAdmissionPolicyBinding, metadata: {name: `+policy+`}, spec: {policyName: `+policy+`}}`)
	}
	bind("on-secrets")
	r.expect(t, 1, "doctor", "no MutatingAdmissionPolicy mutates pods")
	bind("on-pods")
	r.expect(t, 1, "doctor", "the MutatingAdmissionPolicy on-pods mutates pods too")
}
