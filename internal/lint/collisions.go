// Two templates collide if they can meet on a pod and want one thing differently.

package lint

import (
	"cmp"
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

// A demand is something of which a pod or a container has one, and that a template sets.
type demand struct {
	what string
	path []string
	// value is "" if two demands collide even when they are alike.
	value string
	// names are the globs of an edit to app containers.
	names []string
	// sample is the first that has the demand.
	sample *sample
}

// collisions reports each at the later of the two templates.
func collisions(s *sample, all []*sample, warn warnAt) {
	for _, own := range s.demands {
		for _, other := range all {
			if other.template == s.template {
				break
			}
			if slices.ContainsFunc(other.demands, own.collides) {
				warn(own.path, "template %q has %s too, and only one can have its way on a pod that gets both", other.template.Name, own.what)
				break
			}
		}
	}
}

func (c demand) collides(other demand) bool {
	return c.what == other.what && (c.value == "" || c.value != other.value) && mayMeet(c.names, other.names) &&
		!other.sample.template.Accepts(ruleCollision) && c.sample.template.Overlaps(other.sample.template)
}

// noteDemands gives each of a template's samples the demands that no earlier one has.
// Only the first value counts: others come of trying the parameters.
func noteDemands(samples []*sample) {
	seen := map[string]bool{}
	for _, s := range samples {
		for _, c := range slices.Concat(demandsOnPod(s), demandsOnApps(s)) {
			key := c.what + "\n" + strings.Join(c.names, ",")
			if s.pod != nil {
				key = c.what // The user's workloads may have thousands of containers' names, and one of them is enough.
			}
			if !seen[key] && !s.IsMadeUp(c.what) {
				seen[key], c.sample = true, s
				s.demands = append(s.demands, c)
			}
		}
	}
}

func demandsOnPod(s *sample) []demand {
	var demands []demand
	for at, c := range s.containers() {
		demands = append(demands, demand{what: "the container " + c.Get("name").Str(), path: at})
		for at, port := range itemsAt(c, at, "ports") {
			for _, what := range portDemands(port) {
				demands = append(demands, demand{what: what, path: at})
			}
		}
	}
	pod := podspec.PodType()
	for at, volume := range itemsAt(s.Body, nil, "spec", "volumes") {
		demands = append(demands, demand{what: "the volume " + podspec.ItemKey("volumes", volume), path: at, value: spell(pod.At(at...), volume)})
	}
	for at, value := range wholeValues(s.Body, nil, podspec.PodFields().Root) {
		if field := strings.Join(at, "."); !slices.Contains(s.template.Combine, strings.Join(at[:len(at)-1], ".")) {
			demands = append(demands, demand{what: field, path: at, value: spell(pod.At(at...), value)})
		}
	}
	return demands
}

func demandsOnApps(s *sample) []demand {
	container := podspec.ContainerFields().Root
	var demands []demand
	for at, edit := range s.edits() {
		add := func(what string, at []string, typ *podspec.Type, value *jsontree.Node) {
			demands = append(demands, demand{what: what, path: at, value: spell(typ, value), names: edit.Get("names").Texts()})
		}
		for at, variable := range itemsAt(edit, at, "env") {
			if !podspec.ModeOf(variable).Extends() {
				value := jsontree.Array(jsontree.String(variable.Get("value").Str()), cmp.Or(variable.Get("valueFrom"), jsontree.Object()))
				add("the variable "+podspec.ItemKey("env", variable), at, nil, value)
			}
		}
		for at, mount := range itemsAt(edit, at, "volumeMounts") {
			add("a mount at "+podspec.ItemKey("volumeMounts", mount), at, nil, mount.Get("name"))
		}
		for at, port := range itemsAt(edit, at, "ports") {
			for _, what := range portDemands(port) {
				add(what, at, container.Type.At("ports", ""), port)
			}
		}
		for at, rewrite := range itemsAt(edit, at, "imageRewrite") {
			add("a mirror for "+strings.TrimSuffix(rewrite.Get("from").Str(), "/"), at, nil, rewrite.Get("to"))
		}
		for field, value := range wholeValues(edit, nil, container) {
			add("an app container's "+strings.Join(field, "."), under(at, field...), container.Type.At(field...), value)
		}
	}
	return demands
}

// spell gives the same text for two values that the API server stores alike, and never an empty one.
func spell(typ *podspec.Type, value *jsontree.Node) string { return "=" + string(typ.Canonical(value)) }

// wholeValues yields the fields below n that are set whole. It opens those that merge by key, and passes
// over lists that are joined, and over an edit's own keys, such as names.
func wholeValues(n *jsontree.Node, path []string, parent *podspec.Field) walk {
	var parts []walk
	for _, value := range n.Items() {
		at := under(path, value.Key())
		switch row := parent.Row(value.Key()); {
		case parent.Type.At(value.Key()) == nil:
		case row == nil || row.Strategy == podspec.Whole:
			parts = append(parts, func(yield func([]string, *jsontree.Node) bool) { yield(at, value) })
		case !row.IsList():
			parts = append(parts, wholeValues(value, at, row))
		}
	}
	return chain(parts...)
}

// portDemands names what a port takes for itself in a pod.
func portDemands(port *jsontree.Node) []string {
	demands := []string{"the port " + podspec.ItemKey("ports", port)}
	if name := port.Get("name").Str(); name != "" {
		demands = append(demands, "a port named "+name)
	}
	return demands
}
