// A custom kind may keep pod templates anywhere, and several: a JobSet has one for each of its jobs.
// They are found by their shape, a map with containers under its spec. Other things have that
// shape too, such as a policy's pattern or a schema's example, and those are left alone.

package podspec

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/injector/injector/internal/jsontree"
)

// FindTemplates returns the pod templates in an object, in the order in which they are written.
// A pod is not its own template.
func FindTemplates(group, kind string, object *jsontree.Node) []PodTemplate {
	w := TemplateOf(group, kind, object)
	switch {
	case w.IsBuiltIn() && w.Template() != nil:
		return []PodTemplate{w}
	case w.IsBuiltIn() || describesOthers(group, kind):
		return nil
	case !strings.Contains(group, "."): // A custom group has a dot.
		if hasContainers(w.Template()) {
			return []PodTemplate{w}
		}
		return nil
	}
	return w.search(object, nil)
}

// IsBuiltIn reports whether the kind is one of Kubernetes' own that have a pod template.
func (w PodTemplate) IsBuiltIn() bool { return w.controller().builtIn }

// describesOthers knows the kinds that hold schemas, patterns or patches for other objects.
func describesOthers(group, kind string) bool {
	groups := []string{"apiextensions.k8s.io", "admissionregistration.k8s.io", "kustomize.config.k8s.io", "kyverno.io", "gatekeeper.sh"}
	isGroup := func(known string) bool { return group == known || strings.HasSuffix(group, "."+known) }
	return slices.ContainsFunc(groups, isGroup) || strings.HasSuffix(kind, "Policy")
}

// notWorkloads matches the keys under which a pod's shape is a description of one, or a report.
var notWorkloads = regexp.MustCompile(`(?i)^(metadata|status|match|exclude|validate|mutate|overlay|values|valuesObject|examples?|patch.*|.*(patch|patches|patterns?|schema))$`)

// search returns the pod templates at or below n, which is at path.
func (w PodTemplate) search(n *jsontree.Node, path []string) []PodTemplate {
	if w.isTemplate(n, path) {
		w.Path = path
		return []PodTemplate{w}
	}
	if len(path) > 0 && n.Get("apiVersion") != nil && n.Get("kind") != nil {
		return findWithin(n, path)
	}
	var found []PodTemplate
	for i, item := range n.Items() {
		step := item.Key()
		if n.Kind() == jsontree.KindArray {
			step = strconv.Itoa(i)
		}
		if item.MayHold("containers") && !notWorkloads.MatchString(step) {
			found = append(found, w.search(item, append(slices.Clip(path), step))...)
		}
	}
	return found
}

// findWithin looks into a whole object that another one holds, as an OpenShift Template holds a Deployment.
func findWithin(object *jsontree.Node, path []string) []PodTemplate {
	group, _, hasGroup := strings.Cut(object.Get("apiVersion").Str(), "/")
	if !hasGroup {
		group = ""
	}
	found := FindTemplates(group, object.Get("kind").Str(), object)
	for i := range found {
		found[i].Within = slices.Concat(path, found[i].Within)
	}
	return found
}

func (w PodTemplate) isTemplate(n *jsontree.Node, path []string) bool {
	switch kind := n.Get("kind").Str(); {
	case len(path) == 0 || !hasContainers(n):
		return false // A Prometheus has spec.containers, and is no pod.
	case slices.Equal(path, w.controller().path):
		return true
	case kind != "" && kind != "Pod":
		return false
	}
	containers := n.Get("spec", "containers").Items()
	if len(containers) == 0 || slices.ContainsFunc(containers, isNoContainer) {
		return false
	}
	// Where its key says what it is, it may have fields that are newer than ours, or its own.
	return strings.Contains(strings.ToLower(path[len(path)-1]), "template") || hasOnlyPodFields(n.Get("spec"))
}

func hasContainers(template *jsontree.Node) bool {
	return template.Get("spec", "containers").Kind() == jsontree.KindArray
}

// isNoContainer finds an item with neither name nor image, or with a pattern's wildcards in them.
func isNoContainer(item *jsontree.Node) bool {
	identity := item.Get("name").Str() + item.Get("image").Str()
	isAnchor := func(field *jsontree.Node) bool { return strings.Contains(field.Key(), "(") }
	return identity == "" || strings.ContainsAny(identity, "*?!|") || slices.ContainsFunc(item.Items(), isAnchor)
}

func hasOnlyPodFields(spec *jsontree.Node) bool {
	return !slices.ContainsFunc(spec.Items(), func(field *jsontree.Node) bool {
		return PodType().At("spec", field.Key()) == nil
	})
}
