package templates

import (
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/injector/injector/internal/core/apitype"
	"github.com/injector/injector/internal/core/suggest"
	"github.com/injector/injector/internal/jsontree"
)

// A rule is what a field must satisfy beyond its type. The API server would
// drop a value that breaks one, or refuse the pod without naming the template.
// Each function returns the cause of a fault, or "".
type rule struct {
	text   func(string) string         // of a scalar, or of each in a list or map
	key    func(string) string         // of a map
	whole  func(*jsontree.Node) string // of a list or struct whose parts are valid
	needed bool
	// chooses marks a list that chooses nothing when it is empty, and everything when it is absent.
	chooses     bool
	emptyIsNone bool // empty text adds nothing
	forbidden   string
	refusals    map[string]string // why a struct lacks a field that people expect
}

func (r rule) over(base rule) rule {
	if r.text == nil {
		r.text = base.text
	}
	if r.key == nil {
		r.key = base.key
	}
	if r.whole == nil {
		r.whole = base.whole
	}
	r.refusals = base.refusals
	return r
}

// rules returns the rules by Go type, or by Go type and JSON field.
func rules() map[string]rule {
	const (
		metadataOnly  = "a template for kinds other than Pod takes a metadata body only"
		underTemplate = `unknown field; what is injected belongs in the text under "template: |"`
		byPriority    = "admission cannot set this field: it comes from the class, so set priorityClassName"
	)
	var (
		name        = rule{text: dnsLabel}
		reference   = rule{text: unlessEmpty(dnsSubdomain)}
		labels      = rule{key: qualifiedName, text: labelValue}
		globs       = rule{text: glob}
		mounts      = rule{whole: distinct("mountPath", path.Clean)}
		nonNegative = rule{text: between(0, 1<<63-1)}
	)
	return map[string]rule{
		"otherBody":                {refusals: map[string]string{"spec": metadataOnly, "appContainers": metadataOnly}},
		"metadataBody.labels":      labels,
		"metadataBody.annotations": {key: annotationKey},
		"appEdit.names":            {text: glob, chooses: true},
		"appEdit.exclude":          globs,
		"appEdit.include":          {text: enum("init", "injected")},
		"appUnless.env":            {text: variableName},
		"imageRewrite.from":        {text: imagePrefix},
		"imageRewrite.to":          {text: imagePrefix},
		"appEnv":                   {whole: appVariable},
		"appEnv.mode":              {text: unlessEmpty(enum("keep", "replace", "append", "prepend", "union", "pairs"))},

		"PodSpec":                     {whole: distinctContainers},
		"PodSpec.priorityClassName":   {text: dnsSubdomain, emptyIsNone: true},
		"PodSpec.priority":            {forbidden: byPriority},
		"PodSpec.preemptionPolicy":    {forbidden: byPriority},
		"PodSpec.overhead":            {forbidden: "admission cannot set this field: it comes from the RuntimeClass"},
		"PodSpec.ephemeralContainers": {forbidden: "admission cannot set this field: a pod cannot be created with ephemeral containers"},
		"PodSpec.serviceAccount":      {forbidden: "the API server ignores this field; use serviceAccountName"},
		"PodSpec.serviceAccountName":  reference,
		"PodSpec.runtimeClassName":    {text: dnsSubdomain},
		"PodSpec.hostname":            {text: unlessEmpty(dnsLabel)},
		"PodSpec.subdomain":           {text: unlessEmpty(dnsLabel)},
		"PodSpec.nodeSelector":        labels,
		"PodSpec.volumes":             {whole: distinct("name", path.Clean)},

		"PodSpec.terminationGracePeriodSeconds": nonNegative,

		"Container.name":              name,
		"Container.image":             {text: image, needed: true},
		"Container.volumeMounts":      mounts,
		"ContainerPort.name":          {text: unlessEmpty(portName)},
		"ContainerPort.containerPort": {text: between(1, 65535), needed: true},
		"ContainerPort.hostPort":      {text: between(0, 65535)},
		"GRPCAction.port":             {text: between(1, 65535), needed: true},
		"EnvVar":                      {whole: variable},
		"EnvVar.name":                 {text: variableName},
		"EnvVar.value":                {text: variableValue},
		"EnvVarSource":                {whole: oneSource()},
		"EnvFromSource":               {whole: oneSource("prefix")},
		"ResourceRequirements":        {whole: requestsWithinLimits},
		"ResourceList":                {key: resourceName},
		"Volume":                      {whole: atMostOneSource},
		"Volume.name":                 name,
		"VolumeMount.name":            name,
		"VolumeMount.mountPath":       {text: notEmpty},
		"VolumeMount.subPath":         {text: relativePath},
		"KeyToPath.path":              {text: relativePath},
		"HostAlias.ip":                {text: ipAddress},
		"PodDNSConfig.nameservers":    {text: ipAddress},
		"PodDNSConfigOption.name":     {text: notEmpty, needed: true},
		"Toleration.key":              {text: unlessEmpty(qualifiedName)},
		"Toleration.value":            {text: labelValue},
		"LabelSelector.matchLabels":   labels,

		"LocalObjectReference.name":     {text: dnsSubdomain, needed: true},
		"SecretVolumeSource.secretName": {text: dnsSubdomain, needed: true},

		"ContainerRestartPolicy":   {text: enum("Always", "OnFailure", "Never")},
		"DNSPolicy":                {text: unlessEmpty(enum("ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"))},
		"MountPropagationMode":     {text: enum("None", "HostToContainer", "Bidirectional")},
		"Protocol":                 {text: unlessEmpty(enum("TCP", "UDP", "SCTP"))},
		"PullPolicy":               {text: unlessEmpty(enum("Always", "IfNotPresent", "Never"))},
		"RestartPolicy":            {text: unlessEmpty(enum("Always", "OnFailure", "Never"))},
		"SeccompProfileType":       {text: enum("RuntimeDefault", "Localhost", "Unconfined")},
		"TaintEffect":              {text: unlessEmpty(enum("NoSchedule", "PreferNoSchedule", "NoExecute"))},
		"TerminationMessagePolicy": {text: unlessEmpty(enum("File", "FallbackToLogsOnError"))},
		"TolerationOperator":       {text: unlessEmpty(enum("Equal", "Exists", "Lt", "Gt"))},
		"URIScheme":                {text: unlessEmpty(enum("HTTP", "HTTPS"))},

		"header.apply":                {text: enum("always", "onRequest")},
		"header.onError":              {text: enum("deny", "skip")},
		"header.optOut":               {text: annotationKey},
		"header.optIn":                {text: optIn},
		"header.combine":              {text: enum("spec.affinity")},
		"tolerateHeader.env":          globs,
		"tolerateHeader.volumeMounts": globs,
		"paramHeader.annotations":     {text: annotationKey},
		"header":                      {refusals: map[string]string{"metadata": underTemplate, "spec": underTemplate, "appContainers": underTemplate}},
		"matchHeader.kinds":           {text: kindName},
		"matchHeader.operations":      {text: enum("CREATE", "UPDATE")},
		"matchHeader.namespaces":      globs,
		"matchHeader.os":              {text: enum("linux", "windows")},
		"positionHeader.containers":   {text: enum("first", "last")},
		"paramHeader.type":            {text: enum("string", "int", "bool", "quantity", "duration", "list")},
		"LabelSelectorOperator":       {text: enum("In", "NotIn", "Exists", "DoesNotExist")},

		"positionHeader.initContainers": {text: enum("first", "last")},
	}
}

func unless(valid bool, cause string) string {
	if valid {
		return ""
	}
	return cause
}

func unlessEmpty(check func(string) string) func(string) string {
	return func(text string) string {
		if text == "" {
			return ""
		}
		return check(text)
	}
}

func enum(choices ...string) func(string) string {
	return func(text string) string {
		if slices.Contains(choices, text) {
			return ""
		}
		return "must be " + oneOf(choices)
	}
}

func between(least, most int64) func(string) string {
	return func(text string) string {
		if value, _ := strconv.ParseInt(text, 10, 64); value < least || value > most {
			return fmt.Sprintf("must be from %d to %d", least, most)
		}
		return ""
	}
}

func notEmpty(text string) string { return unless(text != "", "must not be empty") }

func dnsLabel(text string) string {
	return unless(len(content.IsDNS1123Label(text)) == 0,
		"not a valid name: use up to 63 lower-case letters, digits and '-', with no '-' at either end")
}

func dnsSubdomain(text string) string {
	return unless(len(content.IsDNS1123Subdomain(text)) == 0,
		"not a valid name: use up to 253 lower-case letters, digits, '-' and '.', with a letter or digit at each end")
}

func qualifiedName(text string) string {
	return unless(len(content.IsLabelKey(text)) == 0,
		"not a valid key: use an optional DNS prefix and '/', then up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end")
}

func annotationKey(text string) string { return qualifiedName(strings.ToLower(text)) }

func optIn(text string) string {
	key, _, _ := strings.Cut(text, "=")
	return annotationKey(key)
}

// imagePrefix takes what the name of a repository can go on from.
func imagePrefix(text string) string {
	_, err := apitype.Repository(strings.TrimSuffix(text, "/") + "/image")
	return unless(err == nil, "must be a registry or the start of a repository, such as docker.io or example.com/team, with no tag, digest or *")
}

func labelValue(text string) string {
	return unless(len(content.IsLabelValue(text)) == 0,
		"not a valid label value: use up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end")
}

func portName(text string) string {
	return unless(len(validation.IsValidPortName(text)) == 0,
		"not a valid port name: use up to 15 lower-case letters, digits and '-', with at least one letter")
}

func image(text string) string {
	return unless(text != "" && strings.TrimSpace(text) == text, "an image must not be empty, or start or end with white space")
}

func variableName(text string) string {
	valid := text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '=' })
	return unless(valid, "not a valid variable name: use printable ASCII characters other than '='")
}

const causeEnvValue = "the env value is larger than the limit of 128 KiB"

func variableValue(text string) string { return unless(len(text) <= MaxEnvValue, causeEnvValue) }

func relativePath(text string) string {
	return unless(!path.IsAbs(text) && !slices.Contains(strings.Split(text, "/"), ".."), "must be a relative path with no '..'")
}

func ipAddress(text string) string {
	_, err := netip.ParseAddr(text)
	return unless(err == nil, "not an IP address")
}

func glob(text string) string {
	_, err := path.Match(text, "")
	return unless(err == nil, "not a valid glob")
}

func kindName(text string) string {
	group, kind := splitKind(text)
	valid := kind != "" && kind[0] >= 'A' && kind[0] <= 'Z' && dnsLabel(strings.ToLower(kind)) == "" && unlessEmpty(dnsSubdomain)(group) == ""
	return unless(valid, "must be a kind as in a manifest, such as Deployment or example.com/Widget")
}

func resourceName(text string) string {
	standard := []string{"cpu", "memory", "ephemeral-storage", "storage"}
	if slices.Contains(standard, text) {
		return ""
	}
	if strings.Contains(text, "/") || strings.HasPrefix(text, "hugepages-") {
		return qualifiedName(text)
	}
	return "unknown resource" + suggest.Hint(text, standard)
}

func variable(env *jsontree.Node) string {
	return unless(env.Get("valueFrom") == nil || env.Get("value").Str() == "", "a variable takes value or valueFrom, not both")
}

func appVariable(env *jsontree.Node) string {
	mode := env.Get("mode").Str()
	extends := mode == "append" || mode == "prepend" || mode == "union" || mode == "pairs"
	switch separator := env.Get("separator"); {
	case extends && env.Get("valueFrom") != nil:
		return "mode " + mode + " takes a value, not valueFrom"
	case separator != nil && !extends:
		return "a separator is for the modes append, prepend, union and pairs"
	case separator != nil && separator.Str() == "":
		return "the separator must not be empty"
	}
	return variable(env)
}

func oneSource(others ...string) func(*jsontree.Node) string {
	return func(n *jsontree.Node) string {
		sources := n.Len()
		for _, other := range others {
			if n.Get(other) != nil {
				sources--
			}
		}
		return unless(sources == 1, "must have exactly one source")
	}
}

func atMostOneSource(volume *jsontree.Node) string {
	return unless(volume.Len() <= 2, "a volume can have only one source")
}

func requestsWithinLimits(resources *jsontree.Node) string {
	for _, request := range resources.Get("requests").Items() {
		wanted, _ := apitype.ParseQuantity(request.Str())
		if limit, err := apitype.ParseQuantity(resources.Get("limits", request.Key()).Str()); err == nil && wanted.Cmp(limit) > 0 {
			return "the request for " + request.Key() + " is above its limit"
		}
	}
	return ""
}

func distinct(field string, clean func(string) string) func(*jsontree.Node) string {
	return func(list *jsontree.Node) string { return repeated(list.Items(), field, clean) }
}

func distinctContainers(spec *jsontree.Node) string {
	return repeated(slices.Concat(spec.Get("initContainers").Items(), spec.Get("containers").Items()), "name", path.Clean)
}

func repeated(items []*jsontree.Node, field string, clean func(string) string) string {
	if len(items) < 2 {
		return ""
	}
	seen := make(map[string]bool, len(items))
	for _, item := range items {
		key := clean(item.Get(field).Str())
		if seen[key] {
			return fmt.Sprintf("duplicate %s %s", field, excerpt(key))
		}
		seen[key] = true
	}
	return ""
}
