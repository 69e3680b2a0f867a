// What a template adds is judged by Kubernetes' own Pod Security checks, one part at a time, and
// reported at the lowest level that it fails. A pod's own securityContext can satisfy a check
// for a sidecar, but only the user's own pods have one.

package lint

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"github.com/injector/injector/internal/jsontree"
)

var evaluator = sync.OnceValue(func() policy.Evaluator {
	e, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	if err != nil {
		panic("lint: the library refuses its own checks: " + err.Error())
	}
	return e
})

func podSecurity(level api.Level) func(*sample, warnAt) {
	return func(s *sample, warn warnAt) {
		judge := func(path []string, what string, before, after *corev1.Pod) {
			if failed, reasons := newlyFailed(before, after); failed == level {
				warn(path, "%s fails Pod Security %s: %s", what, level, strings.Join(reasons, ", "))
			}
		}
		var added corev1.Pod
		decodeOver(&added, s.Body)
		added.Spec.InitContainers, added.Spec.Containers = nil, nil
		judge([]string{"spec"}, "the pod", &corev1.Pod{}, &added)

		var host corev1.Pod
		decodeOver(&host.Spec.OS, s.pod.Get("spec", "os"))
		decodeOver(&host.Spec.SecurityContext, s.pod.Get("spec", "securityContext"))
		decodeOver(&host.Spec.SecurityContext, s.Body.Get("spec", "securityContext"))
		for path, c := range s.containers() {
			with := host
			with.Spec.Containers = make([]corev1.Container, 1)
			decodeOver(&with.Spec.Containers[0], c)
			judge(path, s.label(c), &host, &with)
		}

		for path, edit := range s.edits() {
			if edit.Without("names", "exclude", "include", "unless", "env", "volumeMounts", "resources").Len() == 0 {
				continue // No level has a rule on these, and judging is most of the cost of checking a user's pod.
			}
			edited := restrictedPod()
			app := &edited.Spec.Containers[0]
			decodeOver(app, edit)
			if capabilities := app.SecurityContext.Capabilities; capabilities != nil {
				capabilities.Drop = append(capabilities.Drop, "ALL") // An edit adds to the container's own.
			}
			judge(path, s.label(edit), restrictedPod(), edited)
		}
	}
}

// decodeOver sets the fields that n has. What does not decode is left out, and so neither fails nor helps.
func decodeOver[T any](value *T, n *jsontree.Node) {
	if n != nil {
		_ = json.Unmarshal(n.JSON(), value)
	}
}

// restrictedPod passes every level.
func restrictedPod() *corev1.Pod {
	return &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{SecurityContext: &corev1.SecurityContext{
		RunAsNonRoot:             new(true),
		AllowPrivilegeEscalation: new(false),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		SeccompProfile:           &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}}}}}
}

// newlyFailed returns the lowest level at which after breaks a check in a way that before does not, or "".
func newlyFailed(before, after *corev1.Pod) (level api.Level, reasons []string) {
	for _, level := range [...]api.Level{api.LevelBaseline, api.LevelRestricted} {
		version := api.LevelVersion{Level: level, Version: api.LatestVersion()}
		known := evaluator().EvaluatePod(version, &before.ObjectMeta, &before.Spec)
		for _, result := range evaluator().EvaluatePod(version, &after.ObjectMeta, &after.Spec) {
			if !result.Allowed && !slices.Contains(known, result) {
				reasons = append(reasons, result.ForbiddenReason)
			}
		}
		if len(reasons) > 0 {
			return level, reasons
		}
	}
	return "", nil
}
