package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/templates"
)

// noTemplate cannot be a template's name, so only a working injector denies a pod that asks for it.
const noTemplate = "doctor.probe"

// probePod passes Pod Security restricted, a quota on resources, and the allow-list.
func (d *doctor) probePod(request string) *jsontree.Node {
	image := "example.com"
	if len(d.allowedImages) > 0 {
		image = strings.TrimSuffix(d.allowedImages[0], "/")
	}
	pod, _ := jsontree.ParseAll(fmt.Sprintf(`{
		"metadata": {"generateName": "injector-doctor-", "labels": {%q: "enabled"}, "annotations": {%q: %q}},
		"spec": {"containers": [{"name": "app", "image": %q, "resources": {"limits": {"cpu": "10m", "memory": "16Mi"}},
			"securityContext": {"runAsNonRoot": true, "allowPrivilegeEscalation": false,
				"capabilities": {"drop": ["ALL"]}, "seccompProfile": {"type": "RuntimeDefault"}}}]}}`,
		d.Policy.Injector.Label, d.Policy.Injector.Prefix+"/templates", request, image+"/injector-doctor:1")) // The texts are ASCII names.
	return pod
}

// probeNamespace prefers one that is labelled.
func (d *doctor) probeNamespace(ctx context.Context, named string) (namespace templates.Namespace, found bool, err error) {
	all, err := d.listNamespaces(ctx, named)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		label := d.Policy.Injector.Label
		if d.sends(all[name], d.probePod("")) && !slices.Contains(d.Policy.Injector.ExcludeNamespaces, name) &&
			(!found || (namespace.Labels[label] != "enabled" && all[name].Labels[label] == "enabled")) {
			namespace, found = all[name], true
		}
	}
	return namespace, found, err
}

// checkDryRun sends pods through the API server, and compares the answer with ours if the templates load.
func (d *doctor) checkDryRun(ctx context.Context, named string, compare bool) (string, error) {
	if d.configuration == "" {
		return "", nil
	}
	namespace, found, err := d.probeNamespace(ctx, named)
	if err != nil {
		return "", err
	} else if !found {
		d.report(Warning, "kubectl label namespace NAME "+d.Policy.Injector.Label+"=enabled", "no namespace was found whose pods reach the injector")
		return "", nil
	}
	if answered, err := d.answers(ctx, namespace.Name); !answered {
		return "", err
	}
	want := d.admit(ctx, d.Policy.Injector.Templates, creationOf(d.probePod(""), namespace))
	got, err := d.dryRun(ctx, namespace.Name, d.probePod(""))
	switch injector := d.Policy.Injector; {
	case isRefusal(err):
		d.report(Warning, "see with injector status -n "+namespace.Name+" whether real pods are denied too", "the injector answers, but a plain pod is refused: %v", err)
	case err != nil:
		return "", failed(err, "create", "pods", namespace.Name)
	case compare && !slices.Equal(injector.Status(got), injector.Status(want.pod)):
		d.report(Warning, "run this again in a moment; if it stays, see "+d.logs(), "the injector serves other templates than its ConfigMaps hold")
	default:
		return fmt.Sprintf("a pod in %s passes the injector, and gets %d of the templates", namespace.Name, len(injector.Status(got))), nil
	}
	return "", nil
}

func (d *doctor) answers(ctx context.Context, namespace string) (bool, error) {
	_, err := d.dryRun(ctx, namespace, d.probePod(noTemplate))
	switch {
	case err == nil:
		d.report(Error, "see the findings above, and "+d.logs(), "a pod in %s was admitted without an answer from the injector", namespace)
	case strings.Contains(err.Error(), noTemplate):
		return true, nil
	case apierrors.IsInternalError(err) && strings.Contains(err.Error(), "certificate"):
		d.report(Error, "caBundle must hold the CA of the served certificate; see "+d.logs(), "%v", err)
	case apierrors.IsInternalError(err):
		d.report(Error, "if replicas are ready, open the firewall and network policies from the API server to their webhook port", "%v", err)
	case isRefusal(err):
		d.report(Warning, "name another namespace with -n", "a pod in %s is refused before it reaches the injector: %v", namespace, err)
	default:
		return false, failed(err, "create", "pods", namespace)
	}
	return false, nil
}
