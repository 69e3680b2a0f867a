package lint

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
)

var evaluator = sync.OnceValue(func() policy.Evaluator {
	e, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	if err != nil {
		panic("lint: the library refuses its own checks: " + err.Error())
	}
	return e
})

// checkPodSecurity judges what a template adds, one container at a time. A pod's
// own securityContext can satisfy a rule for them, but only the user's own pods have one.
func (s *sample) checkPodSecurity() {
	var added, host corev1.Pod
	if s.Body == nil || json.Unmarshal(s.Body.JSON(), &added) != nil {
		return
	}
	if s.request != nil {
		_ = json.Unmarshal(s.request.Object.Get("spec", "securityContext").JSON(), &host.Spec.SecurityContext) // If it does not decode, it helps no container.
		_ = json.Unmarshal(s.request.Object.Get("spec", "os").JSON(), &host.Spec.OS)
	}
	containers := slices.Concat(added.Spec.InitContainers, added.Spec.Containers)
	added.Spec.InitContainers, added.Spec.Containers = nil, nil
	s.judge([]string{"spec"}, "the pod", &corev1.Pod{}, &added)

	if own := s.Body.Get("spec", "securityContext"); own != nil {
		_ = json.Unmarshal(own.JSON(), &host.Spec.SecurityContext) // It decoded above.
	}
	for path, c := range s.containers() {
		with := host
		with.Spec.Containers, containers = containers[:1], containers[1:]
		s.judge(path, s.label(c), &host, &with)
	}
}

// judge reports the lowest level at which after breaks a rule in a way that before does not.
func (s *sample) judge(path []string, what string, before, after *corev1.Pod) {
	for _, level := range [...]api.Level{api.LevelBaseline, api.LevelRestricted} {
		version := api.LevelVersion{Level: level, Version: api.LatestVersion()}
		known := evaluator().EvaluatePod(version, &before.ObjectMeta, &before.Spec)
		var reasons []string
		for _, result := range evaluator().EvaluatePod(version, &after.ObjectMeta, &after.Spec) {
			if !result.Allowed && !slices.Contains(known, result) {
				reasons = append(reasons, result.ForbiddenReason)
			}
		}
		if len(reasons) > 0 {
			rule := map[api.Level]string{api.LevelBaseline: ruleBaseline, api.LevelRestricted: ruleRestricted}[level]
			s.warnAt(rule, path, "%s fails Pod Security %s: %s", what, level, strings.Join(reasons, ", "))
			return
		}
	}
}
