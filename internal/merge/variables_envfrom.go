// Admission cannot see what a container's envFrom holds, so it lets the kubelet decide. The kubelet reads env in order, and
// passes over an optional key that is absent. In a container with envFrom: [{configMapRef: {name: settings}}], this gives
// TZ the ConfigMap's value if it has one, and UTC if not:
//
//	- {name: TZ, value: UTC}
//	- {name: TZ, valueFrom: {configMapKeyRef: {name: settings, key: TZ, optional: true}}}
//
// A manifest cannot repeat a name. There the ConfigMaps and Secrets of the input decide.

package merge

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/injector/injector/internal/jsontree"
)

// A sourceKind is a kind of object that envFrom can name, with the field that names it there and in a variable's valueFrom.
type sourceKind struct{ kind, inEnvFrom, inValueFrom string }

var sourceKinds = [...]sourceKind{
	{"ConfigMap", "configMapRef", "configMapKeyRef"},
	{"Secret", "secretRef", "secretKeyRef"},
}

// A sourceKey is one key of a ConfigMap or a Secret.
type sourceKey struct {
	sourceKind
	object, key string
}

// stepsPerSource is for checking a key and building a variable of it.
const stepsPerSource = 200

// otherSpelling has the variables that programs read in either case. They differ on which comes first,
// so our https_proxy beside the HTTPS_PROXY of a ConfigMap would hide that one from half of them.
var otherSpelling = map[string]string{
	"HTTP_PROXY": "http_proxy", "HTTPS_PROXY": "https_proxy", "NO_PROXY": "no_proxy",
	"http_proxy": "HTTP_PROXY", "https_proxy": "HTTPS_PROXY", "no_proxy": "NO_PROXY",
}

// keysFor returns the keys from which a container's envFrom could give a variable. Of those that exist, the last one counts.
func keysFor(container *jsontree.Node, name string) []sourceKey {
	if other, found := otherSpelling[name]; found {
		return append(keysSpelt(container, other), keysSpelt(container, name)...)
	}
	return keysSpelt(container, name)
}

func keysSpelt(container *jsontree.Node, name string) []sourceKey {
	var keys []sourceKey
	for _, source := range container.Get("envFrom").Items() {
		key, hasPrefix := strings.CutPrefix(name, source.StrAt("prefix"))
		if !hasPrefix || len(validation.IsConfigMapKey(key)) > 0 {
			continue
		}
		for _, kind := range sourceKinds {
			// envFrom lets a name end in "-". No object has such a name, and a variable may not refer to one.
			if object := source.Get(kind.inEnvFrom).StrAt("name"); object != "" && !strings.HasSuffix(object, "-") {
				keys = append(keys, sourceKey{kind, object, key})
			}
		}
	}
	return keys
}

// keyOf returns the key that a variable reads. It is the zero value for any other variable.
func keyOf(variable *jsontree.Node) sourceKey {
	for _, kind := range sourceKinds {
		if from := variable.Get("valueFrom", kind.inValueFrom); from != nil {
			return sourceKey{kind, from.StrAt("name"), from.StrAt("key")}
		}
	}
	return sourceKey{}
}

// variable returns one that reads the key.
func (k sourceKey) variable(name string, optional bool) *jsontree.Node {
	from := jsontree.Object(jsontree.String(k.object).As("name"), jsontree.String(k.key).As("key"))
	if optional {
		from.Set("optional", jsontree.Bool(true))
	}
	return jsontree.Object(jsontree.String(name).As("name"), jsontree.Object(from.As(k.inValueFrom)).As("valueFrom")).Copy()
}

// isOptional reports whether the kubelet may pass over a variable.
func isOptional(variable *jsontree.Node) bool {
	return slices.ContainsFunc(variable.Get("valueFrom").Items(), func(from *jsontree.Node) bool { return from.Get("optional").Bool() })
}

// withOptional returns a variable that reads a key, as one that the kubelet may or may not pass over.
func withOptional(variable *jsontree.Node, optional bool) *jsontree.Node {
	return keyOf(variable).variable(variable.StrAt("name"), optional)
}

// sourcesOf returns the entries that give a variable its value from envFrom. In a manifest there is at most one, and it is not optional.
func (en *env) sourcesOf(v *variable, by *Template) []*jsontree.Node {
	container := en.in.scope.node
	count := container.Get("envFrom").Len()
	if count == 0 || v.mustBePlain {
		return nil
	}
	en.budget.spend(by, count*(stepsPerSource+len(v.name)))
	keys := keysFor(container, v.name)
	if en.outside.Manifest != nil {
		return en.lastSourceInInput(v, by, keys)
	}
	var sources []*jsontree.Node
	for _, key := range keys {
		sources = append(sources, key.variable(v.name, true))
	}
	return sources
}

func (en *env) lastSourceInInput(v *variable, by *Template, keys []sourceKey) []*jsontree.Node {
	for _, key := range slices.Backward(keys) {
		has, isInInput := en.outside.Manifest.has(key)
		if has {
			return []*jsontree.Node{key.variable(v.name, false)}
		}
		if !isInInput {
			en.ledger.warn(by, problemf(ReasonEnv, "the %s %s is not in the input, so %s hides that key if it has one; add it to the input, or leave this template to the webhook",
				key.kind, Quote(key.object), en.in.scope.nameOf(en.in.field, v.name)).under(RuleHiddenVariable))
		}
	}
	return nil
}
