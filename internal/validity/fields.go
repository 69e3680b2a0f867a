package validity

// These rules are checked while a template is rendered, so one that breaks them in any
// branch does not load. Do not move a shape or a relation here: a stored template that
// gives valid pods in its other branches would stop loading at an upgrade.

import (
	"fmt"
	"path"
	"slices"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/internal/podspec"
)

// Metadata is what a template may set of an object's metadata.
type Metadata struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

// A FieldRule is what a field must satisfy beyond its type. The API server would
// drop a value that breaks one, or refuse the pod without naming the template.
// Each function returns the cause of a fault, or "".
type FieldRule struct {
	Text  func(string) string         // of a scalar, or of each in a list or map
	Key   func(string) string         // of a map
	Whole func(*jsontree.Node) string // of a list or struct whose parts are valid

	Needed bool
	// Chooses marks a list that chooses nothing when it is empty, and everything when it is absent.
	Chooses bool
	// EmptyIsNone marks a field where "" or {} adds nothing, though it would be a value to the API server.
	EmptyIsNone bool
	Forbidden   string
	Refusals    map[string]string // why a struct lacks a field that people expect
}

// FieldRules returns the rules for the API's types, by Go type or by Go struct and JSON field.
func FieldRules() map[string]FieldRule {
	const byPriority = "admission cannot set this field: it comes from the class, so set priorityClassName"
	var (
		name        = FieldRule{Text: DNSLabel}
		reference   = FieldRule{Text: UnlessEmpty(DNSSubdomain)}
		labels      = FieldRule{Key: LabelKey, Text: LabelValue}
		mounts      = FieldRule{Whole: unique("mountPath")}
		nonNegative = FieldRule{Text: inRange(0, 1<<63-1)}
	)
	return map[string]FieldRule{
		"Metadata.labels":      labels,
		"Metadata.annotations": {Key: AnnotationKey},

		"PodSpec":                     {Whole: distinctContainers},
		"PodSpec.priorityClassName":   {Text: DNSSubdomain, EmptyIsNone: true},
		"PodSpec.priority":            {Forbidden: byPriority},
		"PodSpec.preemptionPolicy":    {Forbidden: byPriority},
		"PodSpec.overhead":            {Forbidden: "admission cannot set this field: it comes from the RuntimeClass"},
		"PodSpec.ephemeralContainers": {Forbidden: "admission cannot set this field: a pod cannot be created with ephemeral containers"},
		"PodSpec.serviceAccount":      {Forbidden: "the API server ignores this field; use serviceAccountName"},
		"PodSpec.serviceAccountName":  reference,
		"PodSpec.runtimeClassName":    {Text: DNSSubdomain},
		"PodSpec.hostname":            {Text: UnlessEmpty(DNSLabel)},
		"PodSpec.subdomain":           {Text: UnlessEmpty(DNSLabel)},
		"PodSpec.nodeSelector":        labels,
		"PodSpec.volumes":             {Whole: unique("name")},

		"PodSpec.terminationGracePeriodSeconds": nonNegative,

		"Container.name":              name,
		"Container.image":             {Text: imageName, Needed: true},
		"Container.volumeMounts":      mounts,
		"ContainerPort.name":          {Text: UnlessEmpty(PortName)},
		"ContainerPort.containerPort": {Text: inRange(1, 65535), Needed: true},
		"ContainerPort.hostPort":      {Text: inRange(0, 65535)},
		"GRPCAction.port":             {Text: inRange(1, 65535), Needed: true},
		"EnvVar":                      {Whole: Variable},
		"EnvVar.name":                 {Text: VariableName},
		"EnvVar.value":                {Text: variableValue},
		"EnvVarSource":                {Whole: oneSource()},
		"EnvFromSource":               {Whole: oneSource("prefix")},
		"ResourceRequirements":        {Whole: requestsWithinLimits},
		"ResourceList":                {Key: resourceName},
		"Volume":                      {Whole: atMostOneSource},
		"Volume.name":                 name,
		"VolumeMount.name":            name,
		"VolumeMount.mountPath":       {Text: notEmpty},
		"VolumeMount.subPath":         {Text: descendingPath},
		"KeyToPath.path":              {Text: descendingPath},
		"HostAlias.ip":                {Text: ipAddress},
		"PodDNSConfig.nameservers":    {Text: ipAddress},
		"PodDNSConfigOption.name":     {Text: notEmpty, Needed: true},
		"Toleration.key":              {Text: UnlessEmpty(LabelKey)},
		"Toleration.value":            {Text: LabelValue},
		"LabelSelector.matchLabels":   labels,

		"LocalObjectReference.name":     {Text: DNSSubdomain, Needed: true},
		"SecretVolumeSource.secretName": {Text: DNSSubdomain, Needed: true},

		"ContainerRestartPolicy":   {Text: OneOf("Always", "OnFailure", "Never")},
		"DNSPolicy":                {Text: UnlessEmpty(OneOf("ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"))},
		"MountPropagationMode":     {Text: OneOf("None", "HostToContainer", "Bidirectional")},
		"Protocol":                 {Text: UnlessEmpty(OneOf("TCP", "UDP", "SCTP"))},
		"PullPolicy":               {Text: UnlessEmpty(OneOf("Always", "IfNotPresent", "Never"))},
		"RestartPolicy":            {Text: UnlessEmpty(OneOf("Always", "OnFailure", "Never"))},
		"SeccompProfileType":       {Text: OneOf("RuntimeDefault", "Localhost", "Unconfined")},
		"TaintEffect":              {Text: UnlessEmpty(OneOf("NoSchedule", "PreferNoSchedule", "NoExecute"))},
		"TerminationMessagePolicy": {Text: UnlessEmpty(OneOf("File", "FallbackToLogsOnError"))},
		"TolerationOperator":       {Text: UnlessEmpty(OneOf("Equal", "Exists", "Lt", "Gt"))},
		"URIScheme":                {Text: UnlessEmpty(OneOf("HTTP", "HTTPS"))},

		"LabelSelectorOperator": {Text: OneOf("In", "NotIn", "Exists", "DoesNotExist")},
	}
}

// Variable checks that a variable has one source for its value.
func Variable(env *jsontree.Node) string {
	return message.Unless(env.Get("valueFrom") == nil || env.Get("value").Str() == "", "a variable takes value or valueFrom, not both")
}

func oneSource(others ...string) func(*jsontree.Node) string {
	return func(n *jsontree.Node) string {
		sources := n.Len()
		for _, other := range others {
			if n.Get(other) != nil {
				sources--
			}
		}
		return message.Unless(sources == 1, "must have exactly one source")
	}
}

func atMostOneSource(volume *jsontree.Node) string {
	return message.Unless(volume.Len() <= 2, "a volume can have only one source")
}

func requestsWithinLimits(resources *jsontree.Node) string {
	if resources.Get("limits").Len() > 256 { // each request is looked for among them
		return "there are more resources than the limit of 256"
	}
	for _, request := range resources.Get("requests").Items() {
		wanted, _ := podspec.ParseQuantity(request.Str())
		limit, err := podspec.ParseQuantity(resources.Get("limits", request.Key()).Str())
		if err == nil && wanted.Cmp(limit) > 0 {
			return "the request for " + request.Key() + " is above its limit"
		}
	}
	return ""
}

func unique(field string) func(*jsontree.Node) string {
	return func(list *jsontree.Node) string { return firstDuplicate(list.Items(), field) }
}

func distinctContainers(spec *jsontree.Node) string {
	return firstDuplicate(slices.Concat(spec.Get("initContainers").Items(), spec.Get("containers").Items()), "name")
}

func firstDuplicate(items []*jsontree.Node, field string) string {
	if len(items) < 2 {
		return ""
	}
	seen := make(map[string]bool, len(items))
	for _, item := range items {
		key := path.Clean(item.Get(field).Str())
		if seen[key] {
			return fmt.Sprintf("duplicate %s %s", field, message.Excerpt(key))
		}
		seen[key] = true
	}
	return ""
}
