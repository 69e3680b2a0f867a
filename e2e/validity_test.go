package e2e

// The differential test holds internal/validity to the real API server,
// both ways. What a refused pod would have been comes from a second injector,
// which is built without that package's verdicts.

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/testbed/controlplane"
	"github.com/injector/injector/internal/testbed/seeded"
)

var validityCases = flag.Int("validity.cases", 600, "how many cases the differential test makes")

// acceptedLater are refusals of the API server in the tests that a newer one does not make.
var acceptedLater = []string{
	"spec.hostNetwork: Forbidden: when `hostUsers` is false",
	"restartPolicyRules are not allowed for init containers with restart policy Always",
}

// refusedLater is a refusal of ours that only a newer server shares: 1.34 does not read the rules of an init container with no restartPolicy.
var refusedLater = regexp.MustCompile(`(initContainers|appContainers)\[\w+\]\.restartPolicyRules\[`)

// refusedByAPlugin is a refusal of ours that the admission plugin ServiceAccount shares. This control plane runs without that.
const refusedByAPlugin = "it marks a mirror pod"

// The namespaces, by who mutates their pods.
const (
	withNobody    = "nobody"
	withInjector  = "injector"
	withUnchecked = "unchecked"
)

// The ways for a case to end well.
const (
	bothAccept     = "both accept"
	bothRefuse     = "both refuse"
	ownPodInvalid  = "the pod was invalid"
	refusedEarlier = "refused before the check"
	newerAccepts   = "only a newer server accepts"
	pluginRefuses  = "only an admission plugin refuses"
	newerRefuses   = "only a newer server refuses"
)

func TestValidityAgreesWithTheAPIServer(t *testing.T) {
	t.Parallel()
	c := connect(t, controlplane.ForTest(t, controlplane.Options{APIServerFlags: []string{
		// These are on in newer releases. Without them the fields would be dropped unread.
		"--feature-gates=ImageVolume=true,EnvFiles=true,HostnameOverride=true,ContainerRestartRules=true," +
			"ClusterTrustBundle=true,ClusterTrustBundleProjection=true,PodCertificateRequest=true",
	}}))
	for name, value := range map[string]int{"high": 10, "low": 1} {
		c.create(t, "", fmt.Sprintf("{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: %s}, value: %d}", name, value))
	}
	cases := makeValidityCases(t, seeded.Seed(t), *validityCases)
	folder := t.TempDir()
	for _, one := range cases {
		for name, text := range one.templates {
			must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
		}
	}
	must(t, c.api.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: withNobody}}))
	c.serveFolder(t, withInjector, binary(t), folder)
	c.serveFolder(t, withUnchecked, buildUnchecked(t), folder)

	var mu sync.Mutex
	ends := map[string]int{}
	var group errgroup.Group
	group.SetLimit(4)
	for _, one := range cases {
		group.Go(func() error {
			end, err := c.compareVerdicts(t, one)
			if err != nil {
				t.Errorf("%v\n%s", err, one)
				end = "differ"
			}
			mu.Lock()
			defer mu.Unlock()
			ends[end]++
			return nil
		})
	}
	must(t, group.Wait())
	for _, end := range slices.Sorted(maps.Keys(ends)) {
		t.Logf("%s: %d", end, ends[end])
	}
	if ends[bothAccept]+ends[debugEdited] < len(cases)/4 || ends[debugEdited] < len(cases)/50 || ends[bothRefuse] < len(cases)/10 {
		t.Error("too few cases came as far as a comparison")
	}
}

// compareVerdicts returns how a case ended, or an error if the injector and the API server disagree.
func (c *cluster) compareVerdicts(t *testing.T, one validityCase) (string, error) {
	err := c.dryRun(t, withNobody, one.pod)
	if apierrors.IsInvalid(err) {
		return ownPodInvalid, nil
	}
	if err != nil {
		return "", fmt.Errorf("without a webhook: %w", err)
	}

	verdict := c.dryRun(t, withInjector, one.pod)
	switch {
	case verdict == nil:
		return c.compareDebugging(t, one)
	case slices.ContainsFunc(acceptedLater, func(refusal string) bool { return strings.Contains(verdict.Error(), refusal) }):
		return newerAccepts, nil
	case !isDenial(verdict):
		return "", fmt.Errorf("we admitted what the API server refuses: %w", verdict)
	case strings.Contains(verdict.Error(), "internal error"):
		return "", verdict
	}

	unchecked := c.dryRun(t, withUnchecked, one.pod)
	unloaded := unloadedTemplate.FindStringSubmatch(verdict.Error())
	if unchecked == nil && unloaded != nil {
		// The values of this pod or of its other template hid the mistake, so ask about a pod that has neither.
		unchecked = c.dryRun(t, withUnchecked, podThatAsksFor(unloaded[1]))
	}
	switch {
	case unchecked == nil && refusedLater.MatchString(verdict.Error()):
		return newerRefuses, nil
	case unchecked == nil && strings.Contains(verdict.Error(), refusedByAPlugin):
		return pluginRefuses, nil
	case unchecked == nil:
		return "", fmt.Errorf("we refused what the API server accepts: %w", verdict)
	case isDenial(unchecked):
		return refusedEarlier, nil
	case apierrors.IsInvalid(unchecked), apierrors.IsForbidden(unchecked):
		return bothRefuse, nil
	}
	return "", fmt.Errorf("without the check: %w", unchecked)
}

func isDenial(err error) bool { return strings.Contains(err.Error(), "denied the request") }

var unloadedTemplate = regexp.MustCompile(`(case\w+)\.yaml:`)

func podThatAsksFor(template string) *jsontree.Node {
	plain, _ := jsontree.ParseAll(fmt.Sprintf(`{"metadata": {"name": "plain", "annotations": {"sidecar.injector/templates": %q}},
		"spec": {"serviceAccountName": "default", "containers": [{"name": "app", "image": "example.com/image:1", "command": ["run"]}],
		"volumes": [{"name": "data"}, {"name": "disk", "persistentVolumeClaim": {"claimName": "disk"}}]}}`,
		template))
	return plain
}

func (c *cluster) dryRun(t *testing.T, namespace string, pod *jsontree.Node) error {
	request := c.Client.CoreV1().RESTClient().Post().Namespace(namespace).Resource("pods").Param("dryRun", metav1.DryRunAll)
	return request.SetHeader("Content-Type", "application/json").WarningHandlerWithContext(warningCollector{}).Body(pod.JSON()).Do(t.Context()).Error()
}

// serveFolder makes a namespace whose pods an injector mutates, and returns once the API server calls it.
func (c *cluster) serveFolder(t *testing.T, namespace, program, folder string) {
	t.Helper()
	must(t, c.api.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}))
	listen := reservePort(t)
	args := []string{"serve", "--no-cluster", "--injector-namespace=none", "--templates=" + folder, "--cert-dir=" + c.CertDir()}
	startProgram(t, program, listen, args, nil).awaitReady(t)
	only := &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}}
	c.registerForDebug(t, namespace+"-debug", c.WebhookAt(listen.Addr(), "/mutate"), only)
	c.registerMutator(t, namespace, c.WebhookAt(listen.Addr(), "/mutate"), only, admissionregistrationv1.IfNeededReinvocationPolicy)
	eventually(t, "the API server to call "+namespace, func() error {
		probe := plainPod(namespace)
		probe.Annotations = map[string]string{"sidecar.injector/templates": "no-such-template"}
		_, err := c.tryCreate(t, probe)
		return refused(err, "denied", "no-such-template")
	})
}

// buildUnchecked builds an injector in which validity finds no fault. An overlay
// does that, so that the product needs no switch.
func buildUnchecked(t *testing.T) string {
	t.Helper()
	const path = "internal/validity/validity.go"
	source := strings.NewReplacer("\nfunc Check(", "\nfunc realCheck(", "\nfunc Body(", "\nfunc realBody(").Replace(readFile(t, path)) + `
		func Check(*jsontree.Node, []EditedValue, func() *jsontree.Node) *Fault { return nil }
		func Body(*jsontree.Node) []Fault { return nil }`
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": {path: tempFile(t, "validity.go", source)}})
	must(t, err)
	program := filepath.Join(t.TempDir(), "injector")
	_, err = capture(exec.CommandContext(t.Context(), "go", "build", raceFlag(), "-buildvcs=false",
		"-overlay="+tempFile(t, "overlay.json", string(overlay)), "-o", program, "./cmd/injector"))
	must(t, err)
	return program
}
