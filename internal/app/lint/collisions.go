package lint

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/injector/injector/internal/core/apitype"
	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/templates"
)

// A claim is something of which a pod has one, and that a template sets.
type claim struct {
	*sample
	what string
	path []string
	// value is "" if two claims collide even when they are alike.
	value string
	// names are the globs of an edit to app containers.
	names []string
}

// checkCollisions finds templates that can meet on a pod and want one thing differently.
func (l *linter) checkCollisions() {
	earlier := map[string][]claim{}
	for _, t := range l.set.All() {
		var own []claim
		for _, s := range l.samples[t] {
			for _, c := range s.claims() {
				// Only the first value counts: others come of trying the parameters.
				if !slices.ContainsFunc(own, func(o claim) bool { return o.what == c.what && slices.Equal(o.names, c.names) }) && !s.IsMadeUp(c.what) {
					own = append(own, c)
				}
			}
		}
		for _, c := range own {
			if at := slices.IndexFunc(earlier[c.what], c.collides); at >= 0 {
				c.warnAt(ruleCollision, c.path, "template %q has %s too, and only one can have its way on a pod that gets both", earlier[c.what][at].template.Name, c.what)
			}
			earlier[c.what] = append(earlier[c.what], c)
		}
	}
}

func (c claim) collides(other claim) bool {
	meet := len(c.names) == 0 || len(other.names) == 0 || slices.ContainsFunc(c.names, func(name string) bool {
		return templates.MatchesGlob(other.names, name) || strings.ContainsAny(name, "*?[")
	})
	return other.template != c.template && (c.value == "" || c.value != other.value) && meet &&
		!slices.Contains(other.template.LintAccept, ruleCollision) && c.template.Overlaps(other.template)
}

func (s *sample) claims() []claim {
	var claims []claim
	pod := apitype.Pod()
	add := func(what string, at []string, typ *apitype.Type, value *jsontree.Node, names ...string) {
		claims = append(claims, claim{sample: s, what: what, path: at, value: string(typ.Canonical(value)), names: names})
	}
	for at, c := range s.containers() {
		add("the container "+c.Get("name").Str(), at, nil, nil)
		for at, port := range itemsAt(c, at, "ports") {
			add("the port "+port.Get("containerPort").Text()+"/"+cmp.Or(port.Get("protocol").Str(), "TCP"), at, nil, nil)
		}
	}
	for at, volume := range itemsAt(s.Body, nil, "spec", "volumes") {
		add("the volume "+volume.Get("name").Str(), at, pod.At("spec", "volumes", ""), volume)
	}
	for _, at := range [][]string{{"metadata", "labels"}, {"metadata", "annotations"}, {"spec", "nodeSelector"}, {"spec", "securityContext"}, {"spec"}} {
		for _, value := range s.Body.Get(at...).Items() {
			at := under(at, value.Key())
			if merges := at[0] == "spec" && len(at) == 2 && (pod.At(at...).IsList() || slices.Contains([]string{"nodeSelector", "securityContext", "dnsConfig"}, at[1])); !merges {
				add(strings.Join(at, "."), at, pod.At(at...), value)
			}
		}
	}
	for at, edit := range itemsAt(s.Body, nil, "appContainers") {
		var names []string
		for _, name := range edit.Get("names").Items() {
			names = append(names, name.Str())
		}
		for at, variable := range itemsAt(edit, at, "env") {
			if mode := variable.Get("mode").Str(); mode == "" || mode == "keep" || mode == "replace" {
				value := jsontree.Array(jsontree.String(variable.Get("value").Str()), cmp.Or(variable.Get("valueFrom"), jsontree.Object()))
				add("the variable "+variable.Get("name").Str(), at, nil, value, names...)
			}
		}
		for at, mount := range itemsAt(edit, at, "volumeMounts") {
			add("a mount at "+path.Clean(mount.Get("mountPath").Str()), at, nil, mount.Get("name"), names...)
		}
	}
	return claims
}
