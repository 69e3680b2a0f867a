package lint

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/injector/injector/internal/core/apitype"
	"github.com/injector/injector/internal/jsontree"
)

// under returns a path that shares nothing with the one that it extends.
func under(path []string, steps ...string) []string { return slices.Concat(path, steps) }

// itemsAt yields the items of a list within n, which is at path, with their own paths.
func itemsAt(n *jsontree.Node, path []string, list ...string) iter.Seq2[[]string, *jsontree.Node] {
	return func(yield func([]string, *jsontree.Node) bool) {
		for i, item := range n.Get(list...).Items() {
			if !yield(append(under(path, list...), strconv.Itoa(i)), item) {
				return
			}
		}
	}
}

func chain(parts ...iter.Seq2[[]string, *jsontree.Node]) iter.Seq2[[]string, *jsontree.Node] {
	return func(yield func([]string, *jsontree.Node) bool) {
		for _, part := range parts {
			for path, n := range part {
				if !yield(path, n) {
					return
				}
			}
		}
	}
}

func (s *sample) containers() iter.Seq2[[]string, *jsontree.Node] {
	return chain(itemsAt(s.Body, nil, "spec", "initContainers"), itemsAt(s.Body, nil, "spec", "containers"))
}

// containersAndEdits yields all that can have env, envFrom and volumeMounts.
func (s *sample) containersAndEdits() iter.Seq2[[]string, *jsontree.Node] {
	return chain(s.containers(), itemsAt(s.Body, nil, "appContainers"))
}

// label names a container in a message.
func (s *sample) label(container *jsontree.Node) string {
	if name := container.Get("name").Str(); !s.IsMadeUp(name) {
		return "container " + strconv.Quote(name)
	}
	return "the container"
}

func (s *sample) checkBody() {
	for path, c := range s.containers() {
		if c.Get("resources", "requests") == nil && c.Get("resources", "limits") == nil {
			s.warnAt(ruleNoResources, path, "%s has no resources: a ResourceQuota refuses the pod, and an autoscaler cannot measure it", s.label(c))
		}
		if image := c.Get("image").Str(); !strings.Contains(image, "@") && apitype.PullPolicy(image) == "Always" && !s.IsMadeUp(image) {
			s.warnAt(ruleUnpinned, under(path, "image"), "the image %q has no version, so pods of one workload may run different ones", image)
		}
		if path[1] == "containers" && s.Finishes {
			s.warnAt(rulePlainSidecar, path, "%s would keep a Job from finishing; make it an init container with restartPolicy: Always", s.label(c))
		}
	}
	s.checkPodSecurity()
	s.checkObjects()
	for _, fallback := range apitype.SpecDefaults().Items() {
		field := fallback.Key()
		overridden := slices.Contains(s.template.Override, "spec."+field) || slices.Contains(s.template.Override, "spec")
		if value := s.Body.Get("spec", field); value != nil && value.Text() != fallback.Text() && !overridden {
			effect := "has no effect; list spec." + field + " under override"
			if s.template.Required {
				effect = "denies every pod that does not set it itself"
			}
			s.warnAt(ruleDefaulted, []string{"spec", field}, "the API server fills in %s before injection, so this %s", field, effect)
		}
	}
}

// checkObjects finds the ConfigMaps and Secrets without which a pod cannot start.
func (s *sample) checkObjects() {
	need := func(kind string, path []string, reference *jsontree.Node) {
		name := reference.Get("name").Str() + reference.Get("secretName").Str()
		if name != "" && !reference.Get("optional").Bool() && name != "kube-root-ca.crt" && !s.IsMadeUp(name) {
			s.warnAt(ruleObject, path, "every namespace that gets this template must have the %s %q, or its pods do not start", kind, name)
		}
	}
	either := func(path []string, n *jsontree.Node, suffix string) {
		need("ConfigMap", under(path, "configMap"+suffix), n.Get("configMap"+suffix))
		need("Secret", under(path, "secret"+suffix), n.Get("secret"+suffix))
	}
	for path, volume := range itemsAt(s.Body, nil, "spec", "volumes") {
		either(path, volume, "")
		for path, source := range itemsAt(volume, path, "projected", "sources") {
			either(path, source, "")
		}
	}
	for path, c := range s.containersAndEdits() {
		for path, variable := range itemsAt(c, path, "env") {
			either(under(path, "valueFrom"), variable.Get("valueFrom"), "KeyRef")
		}
		for path, source := range itemsAt(c, path, "envFrom") {
			either(path, source, "Ref")
		}
	}
}

// checkVolumes finds mounts of a volume that no template has. On the user's own pods that is a denial instead.
func (l *linter) checkVolumes() {
	defined := map[string]bool{}
	for _, samples := range l.samples {
		for _, s := range samples {
			for _, volume := range s.Body.Get("spec", "volumes").Items() {
				defined[volume.Get("name").Str()] = true
			}
		}
	}
	for _, t := range l.set.All() {
		readsVolumes := t.ReadsSpec() || slices.ContainsFunc(l.samples[t], func(s *sample) bool { return s.request != nil })
		for _, s := range l.samples[t] {
			for path, c := range s.containersAndEdits() {
				for path, mount := range itemsAt(c, path, "volumeMounts") {
					if name := mount.Get("name").Str(); !defined[name] && !readsVolumes && !s.IsMadeUp(name) {
						s.warnAt(ruleVolume, path, "no template has the volume %q, so a pod without it is denied", name)
					}
				}
			}
		}
	}
}
