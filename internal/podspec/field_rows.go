package podspec

import (
	"github.com/injector/injector/internal/jsontree"
)

// podRows are the fields of an object, by their path in it. A row comes after its parent's.
func podRows() []Field {
	const (
		nodes  = "spec.affinity.nodeAffinity"
		near   = "spec.affinity.podAffinity"
		apart  = "spec.affinity.podAntiAffinity"
		must   = ".requiredDuringSchedulingIgnoredDuringExecution"
		prefer = ".preferredDuringSchedulingIgnoredDuringExecution"
	)
	return []Field{
		{Name: "metadata", Strategy: Members},
		{Name: "metadata.labels", Strategy: Members},
		{Name: "metadata.annotations", Strategy: Members},

		{Name: "spec", Strategy: Members},
		{Name: "spec.initContainers", Strategy: Containers, Key: byField("name")},
		{Name: "spec.containers", Strategy: Containers, Key: byField("name")},
		{Name: "spec.volumes", Strategy: Volumes, Key: byField("name"), Afterwards: withoutPullPolicy},
		{Name: "spec.tolerations", Strategy: Tolerations},
		{Name: "spec.hostAliases", Strategy: HostAliases, Key: byField("ip"), Repeats: Freely},
		{Name: "spec.topologySpreadConstraints", Strategy: Items, Key: spreadKey, Repeats: Freely, Afterwards: withoutLabelKeys},
		{Name: "spec.imagePullSecrets", Strategy: Items, Key: byField("name")},
		{Name: "spec.readinessGates", Strategy: Items, Key: byField("conditionType")},
		{Name: "spec.schedulingGates", Strategy: Items, Key: byField("name")},
		{Name: "spec.resourceClaims", Strategy: Items, Key: byField("name")},
		{Name: "spec.evictionResponders", Strategy: Items},
		{Name: "spec.nodeSelector", Strategy: Members},
		{Name: "spec.securityContext", Strategy: Members, Default: constant("{}")},
		{Name: "spec.dnsConfig", Strategy: Members},
		{Name: "spec.dnsConfig.nameservers", Strategy: Items},
		{Name: "spec.dnsConfig.searches", Strategy: Items},
		{Name: "spec.dnsConfig.options", Strategy: Items, Key: byField("name"), Repeats: ByMistake},

		{Name: "spec.resources", Afterwards: withoutDerivedResources},
		{Name: "spec.resources.requests", Strategy: PodRequests},
		{Name: "spec.ephemeralContainers"},
		{Name: "spec.priorityClassName", Derives: []string{"priority", "preemptionPolicy"}},
		{Name: "spec.dnsPolicy", Default: constant(`"ClusterFirst"`)},
		{Name: "spec.enableServiceLinks", Default: constant("true")},
		{Name: "spec.preemptionPolicy", Default: constant(`"PreemptLowerPriority"`)},
		{Name: "spec.restartPolicy", Default: constant(`"Always"`)},
		{Name: "spec.schedulerName", Default: constant(`"default-scheduler"`)},
		{Name: "spec.serviceAccountName", Default: constant(`"default"`)},
		{Name: "spec.terminationGracePeriodSeconds", Default: constant("30")},

		{Name: "spec.affinity", Strategy: Members},
		{Name: nodes},
		{Name: near, Afterwards: withoutLabelKeys},
		{Name: apart, Afterwards: withoutLabelKeys},
		{Name: nodes + must + ".nodeSelectorTerms", Strategy: NodeTerms, Repeats: Freely, Within: nodes},
		{Name: nodes + prefer, Strategy: Items, Within: nodes},
		{Name: near + must, Strategy: Items, Within: near, Afterwards: withoutLabelKeys},
		{Name: near + prefer, Strategy: Items, Within: near, Afterwards: withoutLabelKeys},
		{Name: apart + must, Strategy: Items, Within: apart, Afterwards: withoutLabelKeys},
		{Name: apart + prefer, Strategy: Items, Within: apart, Afterwards: withoutLabelKeys},
	}
}

// containerRows are the fields of a container, by their key in an entry of appContainers.
func containerRows() []Field {
	return []Field{
		{Name: "env", Strategy: Variables, Key: byField("name"), Repeats: ByMistake},
		{Name: "envFrom", Strategy: Sources},
		{Name: "volumeMounts", Strategy: Mounts, Key: mountKey},
		{Name: "ports", Strategy: Items, Key: portKey, Repeats: ByMistake, Afterwards: withoutHostPort},
		{Name: "resources", Strategy: Members, Default: constant("{}")},
		{Name: "resources.requests", Strategy: Resources},
		{Name: "resources.limits", Strategy: Resources},
		{Name: "securityContext", Strategy: Security},
		{Name: "securityContext.capabilities", Strategy: Members},
		{Name: "securityContext.capabilities.add", Strategy: Items, Key: (*jsontree.Node).Str},
		{Name: "securityContext.capabilities.drop", Strategy: Items, Key: (*jsontree.Node).Str},
		{Name: "lifecycle", Strategy: Members, LongRunning: true},

		{Name: "livenessProbe", LongRunning: true},
		{Name: "readinessProbe", LongRunning: true},
		{Name: "startupProbe", LongRunning: true},
		{Name: "imagePullPolicy", Default: pullPolicy},
		{Name: "terminationMessagePath", Default: constant(`"/dev/termination-log"`)},
		{Name: "terminationMessagePolicy", Default: constant(`"File"`)},

		{Name: "image"},
		{Name: "imageRewrite", Strategy: ImageRewrite, Within: "image"},
		{Name: "command"},
		{Name: "wrapCommand", Strategy: WrapCommand, Within: "command"},
	}
}

// Strategy names the way in which a field merges. Package merge has the code of each.
type Strategy uint8

// The strategies.
const (
	Whole        Strategy = iota // one value, which is a member of its parent
	Members                      // a map or a struct, by key
	Items                        // a list, by key; without a Key, equal items are the same item
	Containers                   // by name, across both lists
	Volumes                      // by name; the pod's own must have all that the template sets
	Tolerations                  // as Items, but ahead of the API server's defaults
	HostAliases                  // by IP, which a template may use twice
	NodeTerms                    // the template's term joins each of the pod's
	Variables                    // by name, with modes, in the order of their references
	Sources                      // as Items, but first, so that the pod's own win
	Mounts                       // by cleaned path
	Resources                    // by resource, with no request above its limit
	PodRequests                  // raised with the containers' total, where the API server has derived them
	Security                     // as Members, where a key of the pod's counts as the container's
	ImageRewrite                 // moves an image to another registry
	WrapCommand                  // goes before the command
)

// Repeats says whether the API server accepts a list in which several items have one key.
// Where it does, the status annotation tells ours from the others by a digest.
type Repeats uint8

// The ways in which keys repeat.
const (
	Never     Repeats = iota
	ByMistake         // one item with a key is the usual case, so a lone one is ours even if it was edited
	Freely            // each item is a thing of its own
)

// Field is a row of the table.
type Field struct {
	// Name is as the status annotation and messages spell it.
	Name     string
	Strategy Strategy
	// Key tells a list's items apart.
	Key     func(item *jsontree.Node) string
	Repeats Repeats
	// Within names the whole value inside which this row edits. Such rows go after the others.
	Within string
	// LongRunning means that an init container that runs to completion cannot have the field.
	LongRunning bool

	// Default gives what the API server sets, before it calls us, in a spec or container that lacks the field.
	Default func(parent *jsontree.Node) *jsontree.Node
	// Derives names the fields beside this one that the API server works out from it.
	Derives []string
	// Afterwards returns an item without what the API server adds to it after its last mutating webhook.
	// want is the item as a template wrote it. It and pod are nil where they are not known.
	Afterwards func(item, want, pod *jsontree.Node) *jsontree.Node

	// The rest is worked out from the names.

	Path   []string // from the object, or from a container
	Type   *Type
	Parent *Field
	rows   map[string]*Field // those that are its members
	inner  []*Field          // those that are Within it
}
