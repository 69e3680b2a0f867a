package validity

// An expression has as many values as its operator takes. The API server adds
// one to a selector for each of matchLabelKeys that the pod has as a label, so
// the selector must not have that key already.

import (
	"slices"

	"github.com/injector/injector/internal/jsontree"
)

var (
	labelSelector = object(members{
		"matchExpressions": list(object(members{
			"key":    scalar(labelKey),
			"values": list(scalar(labelValue)),
		}, needs("key", "operator"), valuesFitOperator)),
	})

	labelKeys = list(scalar(labelKey)).about(aboutLabelKeys)
)

func valuesFitOperator(expression *jsontree.Node) *flaw {
	operator, count := expression.Get("operator").Str(), expression.Get("values").Len()
	switch {
	case (operator == "In" || operator == "NotIn") && count == 0:
		return at("values", "the operators In and NotIn need a value")
	case (operator == "Exists" || operator == "DoesNotExist") && count > 0:
		return at("values", "the operators Exists and DoesNotExist take no values")
	case (operator == "Gt" || operator == "Lt") && count != 1:
		return at("values", "the operators Gt and Lt take one value")
	}
	return nil
}

func labelKeysHaveSelector(term *jsontree.Node) *flaw {
	for _, field := range []string{"matchLabelKeys", "mismatchLabelKeys"} {
		if isSet(term.Get(field)) && term.Get("labelSelector") == nil {
			return at(field, "needs a labelSelector, which may be {}")
		}
	}
	return nil
}

func labelKeysOneWay(term *jsontree.Node) *flaw {
	matched := map[string]bool{}
	for _, key := range term.Get("matchLabelKeys").Items() {
		matched[key.Str()] = true
	}
	for _, key := range term.Get("mismatchLabelKeys").Items() {
		if matched[key.Str()] {
			return wrong(key, "a key cannot be in both matchLabelKeys and mismatchLabelKeys").under(".mismatchLabelKeys")
		}
	}
	return nil
}

func labelKeysOnce(p pod) *conflict {
	terms := termsWithLabelKeys(p)
	if len(terms) == 0 {
		return nil
	}
	labels := byKey(p.object.Get("metadata", "labels"))
	for _, term := range terms {
		key := selectedTwice(term.item, labels)
		if key != nil {
			found := clash("a key of matchLabelKeys cannot also be in its labelSelector", term, podField("metadata.labels").below(key.Str()))
			return found.because("it is " + quote(key))
		}
	}
	return nil
}

func termsWithLabelKeys(p pod) []party {
	var terms []party
	add := func(path string, term *jsontree.Node) {
		if term.Get("matchLabelKeys") != nil {
			terms = append(terms, podField(path).only(term))
		}
	}
	constraints, affinity := p.spec.Get("topologySpreadConstraints"), p.spec.Get("affinity")
	if constraints.MayHold("matchLabelKeys") {
		for _, constraint := range constraints.Items() {
			add("spec.topologySpreadConstraints", constraint)
		}
	}
	if !affinity.MayHold("matchLabelKeys") {
		return terms
	}
	for _, kind := range []string{"podAffinity", "podAntiAffinity"} {
		for _, term := range slices.Concat(affinity.Get(kind, required).Items(), affinity.Get(kind, preferred).Items()) {
			add("spec.affinity."+kind, term)
			add("spec.affinity."+kind, term.Get("podAffinityTerm"))
		}
	}
	return terms
}

// selectedTwice returns a key of matchLabelKeys that the selector will have twice.
func selectedTwice(term *jsontree.Node, labels map[string]*jsontree.Node) *jsontree.Node {
	uses := map[string]int{}
	for _, label := range term.Get("labelSelector", "matchLabels").Items() {
		uses[label.Key()]++
	}
	for _, expression := range term.Get("labelSelector", "matchExpressions").Items() {
		uses[expression.Get("key").Str()]++
	}
	for _, key := range term.Get("matchLabelKeys").Items() {
		if labels[key.Str()] != nil {
			uses[key.Str()]++
		}
		if uses[key.Str()] > 1 {
			return key
		}
	}
	return nil
}
