package schema

import (
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/message"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/internal/render/fault"
)

// apiRules returns the rules for the API's types, by Go type or by Go struct and JSON field.
func apiRules() map[string]Rule {
	const byPriority = "admission cannot set this field: it comes from the class, so set priorityClassName"
	var (
		name        = Rule{Text: DNSLabel}
		reference   = Rule{Text: UnlessEmpty(DNSSubdomain)}
		labels      = Rule{Key: QualifiedName, Text: labelValue}
		mounts      = Rule{Whole: distinct("mountPath")}
		nonNegative = Rule{Text: between(0, 1<<63-1)}
	)
	return map[string]Rule{
		"metadataBody.labels":      labels,
		"metadataBody.annotations": {Key: AnnotationKey},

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
		"PodSpec.volumes":             {Whole: distinct("name")},

		"PodSpec.terminationGracePeriodSeconds": nonNegative,

		"Container.name":              name,
		"Container.image":             {Text: image, Needed: true},
		"Container.volumeMounts":      mounts,
		"ContainerPort.name":          {Text: UnlessEmpty(PortName)},
		"ContainerPort.containerPort": {Text: between(1, 65535), Needed: true},
		"ContainerPort.hostPort":      {Text: between(0, 65535)},
		"GRPCAction.port":             {Text: between(1, 65535), Needed: true},
		"EnvVar":                      {Whole: variable},
		"EnvVar.name":                 {Text: variableName},
		"EnvVar.value":                {Text: variableValue},
		"EnvVarSource":                {Whole: oneSource()},
		"EnvFromSource":               {Whole: oneSource("prefix")},
		"ResourceRequirements":        {Whole: requestsWithinLimits},
		"ResourceList":                {Key: resourceName},
		"Volume":                      {Whole: atMostOneSource},
		"Volume.name":                 name,
		"VolumeMount.name":            name,
		"VolumeMount.mountPath":       {Text: notEmpty},
		"VolumeMount.subPath":         {Text: relativePath},
		"KeyToPath.path":              {Text: relativePath},
		"HostAlias.ip":                {Text: ipAddress},
		"PodDNSConfig.nameservers":    {Text: ipAddress},
		"PodDNSConfigOption.name":     {Text: notEmpty, Needed: true},
		"Toleration.key":              {Text: UnlessEmpty(QualifiedName)},
		"Toleration.value":            {Text: labelValue},
		"LabelSelector.matchLabels":   labels,

		"LocalObjectReference.name":     {Text: DNSSubdomain, Needed: true},
		"SecretVolumeSource.secretName": {Text: DNSSubdomain, Needed: true},

		"ContainerRestartPolicy":   {Text: Enum("Always", "OnFailure", "Never")},
		"DNSPolicy":                {Text: UnlessEmpty(Enum("ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"))},
		"MountPropagationMode":     {Text: Enum("None", "HostToContainer", "Bidirectional")},
		"Protocol":                 {Text: UnlessEmpty(Enum("TCP", "UDP", "SCTP"))},
		"PullPolicy":               {Text: UnlessEmpty(Enum("Always", "IfNotPresent", "Never"))},
		"RestartPolicy":            {Text: UnlessEmpty(Enum("Always", "OnFailure", "Never"))},
		"SeccompProfileType":       {Text: Enum("RuntimeDefault", "Localhost", "Unconfined")},
		"TaintEffect":              {Text: UnlessEmpty(Enum("NoSchedule", "PreferNoSchedule", "NoExecute"))},
		"TerminationMessagePolicy": {Text: UnlessEmpty(Enum("File", "FallbackToLogsOnError"))},
		"TolerationOperator":       {Text: UnlessEmpty(Enum("Equal", "Exists", "Lt", "Gt"))},
		"URIScheme":                {Text: UnlessEmpty(Enum("HTTP", "HTTPS"))},

		"LabelSelectorOperator": {Text: Enum("In", "NotIn", "Exists", "DoesNotExist")},
	}
}

// UnlessEmpty makes a check that lets "" pass.
func UnlessEmpty(check func(string) string) func(string) string {
	return func(text string) string {
		if text == "" {
			return ""
		}
		return check(text)
	}
}

// Enum makes a check for one of some words.
func Enum(choices ...string) func(string) string {
	return func(text string) string {
		if slices.Contains(choices, text) {
			return ""
		}
		return "must be " + message.OneOf(choices)
	}
}

func between(least, most int64) func(string) string {
	return func(text string) string {
		value, _ := strconv.ParseInt(text, 10, 64) // the filler has made it a number
		if value < least || value > most {
			return fmt.Sprintf("must be from %d to %d", least, most)
		}
		return ""
	}
}

func notEmpty(text string) string { return fault.Unless(text != "", "must not be empty") }

// DNSLabel checks a name such as a container's.
func DNSLabel(text string) string {
	return fault.Unless(len(content.IsDNS1123Label(text)) == 0,
		"not a valid name: use up to 63 lower-case letters, digits and '-', with no '-' at either end")
}

// DNSSubdomain checks a name such as a Secret's.
func DNSSubdomain(text string) string {
	return fault.Unless(len(content.IsDNS1123Subdomain(text)) == 0,
		"not a valid name: use up to 253 lower-case letters, digits, '-' and '.', with a letter or digit at each end")
}

// QualifiedName checks the key of a label.
func QualifiedName(text string) string {
	return fault.Unless(len(content.IsLabelKey(text)) == 0,
		"not a valid key: use an optional DNS prefix and '/', then up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end")
}

// AnnotationKey checks the key of an annotation.
func AnnotationKey(text string) string { return QualifiedName(strings.ToLower(text)) }

func labelValue(text string) string {
	return fault.Unless(len(content.IsLabelValue(text)) == 0,
		"not a valid label value: use up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end")
}

// PortName checks the name of a port.
func PortName(text string) string {
	return fault.Unless(len(validation.IsValidPortName(text)) == 0,
		"not a valid port name: use up to 15 lower-case letters, digits and '-', with at least one letter")
}

func image(text string) string {
	return fault.Unless(text != "" && strings.TrimSpace(text) == text, "an image must not be empty, or start or end with white space")
}

func variableName(text string) string {
	valid := text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '=' })
	return fault.Unless(valid, "not a valid variable name: use printable ASCII characters other than '='")
}

// The limit of a variable's value, and the cause of the fault beyond it.
const (
	MaxEnvValue      = 128 << 10
	EnvValueTooLarge = "the env value is larger than the limit of 128 KiB"
)

func variableValue(text string) string {
	return fault.Unless(len(text) <= MaxEnvValue, EnvValueTooLarge)
}

func relativePath(text string) string {
	return fault.Unless(!path.IsAbs(text) && !slices.Contains(strings.Split(text, "/"), ".."), "must be a relative path with no '..'")
}

func ipAddress(text string) string {
	_, err := netip.ParseAddr(text)
	return fault.Unless(err == nil, "not an IP address")
}

// Glob checks a pattern for path.Match.
func Glob(text string) string {
	_, err := path.Match(text, "")
	return fault.Unless(err == nil, "not a valid glob")
}

func resourceName(text string) string {
	standard := []string{"cpu", "memory", "ephemeral-storage", "storage"}
	if slices.Contains(standard, text) {
		return ""
	}
	if strings.Contains(text, "/") || strings.HasPrefix(text, "hugepages-") {
		return QualifiedName(text)
	}
	return "unknown resource" + message.DidYouMean(text, standard)
}

func variable(env *jsontree.Node) string {
	return fault.Unless(env.Get("valueFrom") == nil || env.Get("value").Str() == "", "a variable takes value or valueFrom, not both")
}

func oneSource(others ...string) func(*jsontree.Node) string {
	return func(n *jsontree.Node) string {
		sources := n.Len()
		for _, other := range others {
			if n.Get(other) != nil {
				sources--
			}
		}
		return fault.Unless(sources == 1, "must have exactly one source")
	}
}

func atMostOneSource(volume *jsontree.Node) string {
	return fault.Unless(volume.Len() <= 2, "a volume can have only one source")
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

func distinct(field string) func(*jsontree.Node) string {
	return func(list *jsontree.Node) string { return repeated(list.Items(), field) }
}

func distinctContainers(spec *jsontree.Node) string {
	return repeated(slices.Concat(spec.Get("initContainers").Items(), spec.Get("containers").Items()), "name")
}

func repeated(items []*jsontree.Node, field string) string {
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
