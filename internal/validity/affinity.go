package validity

// A term of an affinity has a weight from 1 to 100 if it is a preference, and
// a topologyKey if it is about other pods.

const (
	required  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferred = "preferredDuringSchedulingIgnoredDuringExecution"
)

var (
	weight = scalar(between(1, 100))

	affinity = object(members{
		"nodeAffinity": object(members{
			required:  object(members{"nodeSelectorTerms": list(nodeTerm(scalar(labelValue)))}, needs("nodeSelectorTerms")),
			preferred: list(object(members{"weight": weight, "preference": nodeTerm(anything)}, needs("weight"))),
		}),
		"podAffinity":     podAffinity,
		"podAntiAffinity": podAffinity,
	})

	podAffinity = object(members{
		required:  list(podTerm),
		preferred: list(object(members{"weight": weight, "podAffinityTerm": podTerm}, needs("weight", "podAffinityTerm"))),
	})

	podTerm = object(members{
		"labelSelector":     labelSelector,
		"matchLabelKeys":    labelKeys,
		"mismatchLabelKeys": labelKeys,
		"namespaceSelector": labelSelector,
		"namespaces":        list(scalar(dnsLabel)),
		"topologyKey":       scalar(labelKey),
	}, needs("topologyKey"), labelKeysHaveSelector, labelKeysOneWay)
)

// nodeTerm takes the shape of a label's value, which the API server checks only in a required term.
func nodeTerm(value *shape) *shape {
	return object(members{
		"matchExpressions": list(object(members{
			"key":      scalar(labelKey),
			"operator": scalar(oneOf("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")),
			"values":   list(value),
		}, needs("key", "operator"), valuesFitOperator)),
		"matchFields": list(object(members{
			"key":      scalar(oneOf("metadata.name")),
			"operator": scalar(oneOf("In", "NotIn")),
			"values":   list(scalar(dnsSubdomain), atMost(1)),
		}, needs("key", "operator", "values"))),
	})
}
