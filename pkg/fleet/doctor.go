package fleet

import (
	"context"
	"crypto/x509"
	"fmt"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/util/cert"
)

// Level is how a check came out.
type Level string

// The levels.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Error   Level = "error"
)

// Finding is the result of one check, with what to do about it.
type Finding struct {
	Check   string `json:"check"`
	Level   Level  `json:"level"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

// A doctor collects the findings of its checks.
type doctor struct {
	Fleet
	check    string
	findings []Finding
}

func (d *doctor) report(level Level, fix, format string, args ...any) {
	if f := (Finding{Check: d.check, Level: level, Message: fmt.Sprintf(format, args...), Fix: fix}); !slices.Contains(d.findings, f) {
		d.findings = append(d.findings, f)
	}
}

// Doctor checks the installation. loadErr is that of its templates, and
// namespace is where to try a pod, or "" for any that is injected.
func (f Fleet) Doctor(ctx context.Context, loadErr error, namespace string) []Finding {
	d := &doctor{Fleet: f}
	for _, check := range []struct {
		name string
		run  func() (healthy string, err error)
	}{
		{"version", d.checkVersion},
		{"endpoints", func() (string, error) { return d.checkEndpoints(ctx) }},
		{"certificates", func() (string, error) { return d.checkBundles(time.Now()), nil }},
		{"selectors", func() (string, error) { return d.checkSelectors(ctx) }},
		{"templates", func() (string, error) { return d.checkTemplates(loadErr), nil }},
		{"other-webhooks", func() (string, error) { return d.checkOtherWebhooks(), nil }},
		{"dry-run", func() (string, error) { return d.checkDryRun(ctx, namespace, loadErr == nil) }},
	} {
		before := len(d.findings)
		d.check = check.name
		if healthy, err := check.run(); err != nil {
			d.report(Error, "run this again with that permission, or once the API server answers", "not checked: %v", err)
		} else if len(d.findings) == before && healthy != "" {
			d.report(OK, "", "%s", healthy)
		}
	}
	return d.findings
}

func (d *doctor) upgrade() string {
	return "helm upgrade RELEASE CHART -n " + d.Namespace + " --reuse-values --force-conflicts"
}

func (d *doctor) logs() string {
	return "kubectl -n " + d.Namespace + " logs -l " + nameLabel + "=injector --tail=50"
}

func (d *doctor) checkVersion() (string, error) {
	info, err := d.Client.Discovery().ServerVersion()
	if err != nil {
		return "", failed(err, "get", "/version", "")
	}
	if running, err := version.ParseGeneric(info.GitVersion); err != nil || running.LessThan(version.MajorMinor(1, 29)) {
		d.report(Error, "upgrade to Kubernetes 1.29, or put sidecars under containers",
			"Kubernetes %s drops restartPolicy from init containers, so a native sidecar hangs its pod", info.GitVersion)
	}
	return "Kubernetes " + info.GitVersion + " has native sidecars", nil
}

func (d *doctor) checkEndpoints(ctx context.Context) (string, error) {
	if d.configuration == "" {
		d.report(Error, d.upgrade(), "there is no MutatingWebhookConfiguration, so no pod is injected")
		return "", nil
	}
	target := d.mutating[0].client.Service
	if target == nil {
		return "reviews go to " + *d.mutating[0].client.URL, nil
	}
	service, err := d.Client.CoreV1().Services(target.Namespace).Get(ctx, target.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		d.report(Error, d.upgrade(), "the Service %s is missing", target.Name)
		return "", nil
	case err != nil:
		return "", failed(err, "get", "services", target.Namespace)
	case service.Spec.Type == corev1.ServiceTypeExternalName:
		return "reviews go to " + service.Spec.ExternalName + ", outside the cluster", nil
	}
	found, err := d.Client.DiscoveryV1().EndpointSlices(target.Namespace).List(ctx, metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + target.Name})
	if err != nil {
		return "", failed(err, "list", "endpointslices", target.Namespace)
	}
	ready := readyEndpoints(found.Items)
	switch ready {
	case 0:
		d.report(Error, "see why with kubectl -n "+d.Namespace+" describe pods, and "+d.logs(), "no replica is ready")
	case 1:
		d.report(Warning, "set the Helm value replicas to 2 or more", "only one replica is ready, so its loss stops new pods")
	}
	return fmt.Sprintf("%d replicas are ready", ready), nil
}

// readyEndpoints counts a pod once, although it is in a slice for each address family.
func readyEndpoints(all []discoveryv1.EndpointSlice) int {
	byFamily, most := map[discoveryv1.AddressType]int{}, 0
	for _, slice := range all {
		for _, endpoint := range slice.Endpoints {
			if ready := endpoint.Conditions.Ready; ready == nil || *ready {
				byFamily[slice.AddressType]++
				most = max(most, byFamily[slice.AddressType])
			}
		}
	}
	return most
}

func (d *doctor) checkBundles(now time.Time) string {
	const notice = 30 * 24 * time.Hour
	fix := "a ready replica publishes and renews its own CA, so see " + d.logs() + "; with cert-manager or your own Secret, renew it there"
	healthy := ""
	for _, w := range slices.Concat(d.mutating, d.validating) {
		authorities, err := cert.ParseCertsPEM(w.client.CABundle)
		if err != nil {
			d.report(Error, fix, "the caBundle of %s is empty or holds no certificate", w.name)
			continue
		}
		end := slices.MaxFunc(authorities, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) }).NotAfter
		if healthy = "the CA is valid until " + end.Format(time.DateOnly); end.Before(now) {
			d.report(Error, fix, "the CA expired on %s", end.Format(time.DateOnly))
		} else if end.Before(now.Add(notice)) {
			d.report(Warning, fix, "the CA expires on %s", end.Format(time.DateOnly))
		}
	}
	return healthy
}

func (d *doctor) checkSelectors(ctx context.Context) (string, error) {
	if d.configuration == "" {
		return "", nil
	}
	var ownLabels map[string]string
	if d.deployment != nil {
		ownLabels = d.deployment.Spec.Template.Labels
	}
	for _, vital := range []struct {
		namespace, effect string
		pod               map[string]string
	}{
		{metav1.NamespaceSystem, "the cluster's own pods cannot start while the injector is down", nil},
		{d.Namespace, "the injector cannot start again once it is down", ownLabels},
	} {
		namespace, err := d.GetNamespace(ctx, vital.namespace)
		if err != nil {
			return "", err
		}
		for _, w := range slices.Concat(d.mutating, d.validating) {
			if !w.failsOpen && w.selects(namespace.Labels, vital.pod) {
				d.report(Error, "exclude it in the namespaceSelector by kubernetes.io/metadata.name, as the chart does: "+d.upgrade(),
					"%s selects the namespace %s, so %s", w.name, vital.namespace, vital.effect)
			}
		}
	}
	if slices.ContainsFunc(d.mutating, func(w webhook) bool { return w.onPods && w.failsOpen }) {
		d.report(Warning, "set webhook.failurePolicy to Fail, or run injector status after each outage", "pods start uninjected while the injector is down")
	}
	return "kube-system and the injector's own pods do not depend on it", nil
}

func (d *doctor) checkTemplates(loadErr error) string {
	set := d.Policy.Injector.Templates
	switch {
	case loadErr != nil:
		for line := range strings.SplitSeq(loadErr.Error(), "\n") {
			d.report(Error, "correct it and apply it again; until then running replicas keep its last good version, and new ones stay unready", "%s", line)
		}
	case len(set.All()) == 0:
		d.report(Warning, "add one under the Helm values templates or recipes", "there is no template")
	}
	if set.HasRequired() {
		letsOut := slices.ContainsFunc(d.mutating, func(w webhook) bool {
			return w.onPods && slices.ContainsFunc(w.conditions, func(c admissionv1.MatchCondition) bool { return c.Name == optOutCondition })
		})
		if letsOut || !slices.ContainsFunc(d.validating, func(w webhook) bool { return w.onPods }) {
			d.report(Error, "set the Helm value webhook.externalRequiredTemplates to true", "a template is required, but a pod can avoid the webhooks")
		}
		if len(d.allowedImages) == 0 {
			d.report(Warning, "set the Helm value allowedImages", "a template is required, but its images may come from any registry")
		}
	}
	return fmt.Sprintf("all %d load", len(set.All()))
}

func (d *doctor) checkOtherWebhooks() string {
	reinvoked := !slices.ContainsFunc(d.mutating, func(w webhook) bool { return w.onPods && !w.reinvoked })
	for _, w := range d.others {
		switch {
		case !w.onPods:
		case w.configuration > d.configuration && !reinvoked:
			d.report(Warning, "set the Helm value webhook.reinvocationPolicy to IfNeeded",
				"%s mutates pods after the injector, and containers that it adds get no variables or mounts", w.configuration)
		case d.Policy.Injector.Templates.HasRequired():
			d.report(Warning, "have it leave the required containers alone", "%s mutates pods too; if it edits a required container, the pod is denied", w.configuration)
		default:
			d.report(OK, "", "%s mutates pods too, and the injector sees its changes", w.configuration)
		}
	}
	return "no other webhook mutates pods"
}
