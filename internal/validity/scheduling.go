package validity

// A toleration's operator says whether it has a key and a value. A pod that
// names its node cannot wait for the scheduler.

import (
	"strconv"

	"github.com/injector/injector/internal/jsontree"
)

var (
	toleration = object(nil, tolerationFitsOperator)

	inclusionPolicy  = scalar(oneOf("Honor", "Ignore"))
	spreadConstraint = object(members{
		"labelSelector":      labelSelector,
		"matchLabelKeys":     labelKeys,
		"maxSkew":            scalar(positive),
		"minDomains":         scalar(positive),
		"nodeAffinityPolicy": inclusionPolicy,
		"nodeTaintsPolicy":   inclusionPolicy,
		"whenUnsatisfiable":  scalar(oneOf("DoNotSchedule", "ScheduleAnyway")),
	}, needs("maxSkew", "topologyKey", "whenUnsatisfiable"), minDomainsAreHard, labelKeysHaveSelector)
)

func tolerationFitsOperator(toleration *jsontree.Node) *flaw {
	operator, value := toleration.Get("operator").Str(), toleration.Get("value")
	switch {
	case operator != "Exists" && !isSet(toleration.Get("key")):
		return at("operator", "must be Exists in a toleration with no key")
	case operator == "Exists" && isSet(value):
		return at("value", "the operator Exists takes no value; leave it out, or use Equal")
	case (operator == "Lt" || operator == "Gt") && !isDecimal(value.Str()):
		return at("value", "the operators Lt and Gt take a whole number")
	case toleration.Get("tolerationSeconds") != nil && toleration.Get("effect").Str() != "NoExecute":
		return at("effect", "must be NoExecute in a toleration with tolerationSeconds")
	}
	return nil
}

func isDecimal(text string) bool {
	value, err := strconv.ParseInt(text, 10, 64)
	return err == nil && strconv.FormatInt(value, 10) == text
}

func minDomainsAreHard(constraint *jsontree.Node) *flaw {
	if constraint.Get("minDomains") != nil && constraint.Get("whenUnsatisfiable").Str() != "DoNotSchedule" {
		return at("minDomains", "needs whenUnsatisfiable: DoNotSchedule")
	}
	return nil
}

func boundToNode(p pod) *conflict {
	if isSet(p.spec.Get("nodeName")) && isSet(p.spec.Get("schedulingGates")) {
		return clash("a pod cannot have both a nodeName and schedulingGates", podField("spec.schedulingGates"), podField("spec.nodeName"))
	}
	return nil
}
