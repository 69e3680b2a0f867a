package podspec

import (
	"slices"
	"strings"

	"github.com/injector/injector/internal/jsontree"
)

// Between its mutating and its validating webhooks the API server still changes
// some items. These functions take that back, in a copy that is only for reading.

// withoutPullPolicy takes the default off an image volume.
func withoutPullPolicy(volume, want, _ *jsontree.Node) *jsontree.Node {
	image := volume.Get("image")
	usual := PullPolicy(image.Get("reference").Str())
	if want == nil || image.Get("pullPolicy").Str() != usual || want.Get("image", "pullPolicy") != nil {
		return volume
	}
	return volume.With("image", image.Without("pullPolicy"))
}

// withoutHostPort takes off the hostPort that every port gets on the host's network.
func withoutHostPort(port, want, pod *jsontree.Node) *jsontree.Node {
	isWanted := want.Get("hostPort") != nil && want.Get("hostPort").Text() != "0"
	if isWanted || !pod.Get("spec", "hostNetwork").Bool() || port.Get("hostPort").Text() != port.Get("containerPort").Text() {
		return port
	}
	return port.Without("hostPort")
}

// withoutDerivedResources takes off the pod-level requests, and limits of huge pages, that the template leaves unset.
func withoutDerivedResources(resources, want, _ *jsontree.Node) *jsontree.Node {
	requests := resources.Get("requests").Filter(func(n *jsontree.Node) bool { return want.Get("requests", n.Key()) != nil })
	limits := resources.Get("limits").Filter(func(n *jsontree.Node) bool {
		return want.Get("limits", n.Key()) != nil || !strings.HasPrefix(n.Key(), "hugepages-")
	})
	return resources.With("requests", requests).With("limits", limits)
}

// withoutLabelKeys takes the pod's own labels out of every selector that has matchLabelKeys or mismatchLabelKeys beside it.
func withoutLabelKeys(item, _, pod *jsontree.Node) *jsontree.Node {
	if !item.MayHold("atchLabelKeys") {
		return item
	}
	item = item.Copy()
	takeLabelKeysOut(item, pod)
	return item
}

func takeLabelKeysOut(n, pod *jsontree.Node) {
	selector := n.Get("labelSelector")
	if selector == nil {
		for _, inner := range n.Items() {
			takeLabelKeysOut(inner, pod)
		}
		return
	}
	operators := map[string]string{}
	for _, key := range n.Get("matchLabelKeys").Items() {
		operators[key.Str()] = "In"
	}
	for _, key := range n.Get("mismatchLabelKeys").Items() {
		operators[key.Str()] = "NotIn"
	}
	labels := pod.Get("metadata", "labels").Strings()
	expressions := slices.Clone(selector.Get("matchExpressions").Items())
	expressions = slices.DeleteFunc(expressions, func(expression *jsontree.Node) bool {
		key, values := expression.StrAt("key"), expression.Get("values").Items()
		if len(values) != 1 || operators[key] != expression.StrAt("operator") {
			return false
		}
		value, labelled := labels[key]
		return pod == nil || (labelled && value == values[0].Str())
	})
	if selector.Get("matchExpressions") != nil {
		selector.Set("matchExpressions", jsontree.Array(expressions...))
	}
}
