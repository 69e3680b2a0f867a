package validity

// An amount is not negative, and a request is not above its limit. Huge pages
// and extended resources, such as GPUs, cannot be overcommitted: they come in
// whole units, and a request must equal its limit.

import (
	"fmt"
	"strings"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
)

var (
	containerResources = object(members{
		"limits":   dictionary(containerAmount),
		"requests": dictionary(containerAmount),
		"claims":   list(containerClaim).about(aboutClaims),
	}).about(aboutResources)

	anyAmount   = scalar(notNegativeAmount)
	wholeAmount = scalar(notNegativeAmount, wholeUnits)
)

func containerAmount(name string) *shape {
	switch {
	case isHugePages(name):
		return scalar(notNegativeAmount, wholePages(name))
	case name == "storage":
		return scalar(refused("is a resource of claims; a container has ephemeral-storage"))
	case isExtended(name) && strings.HasPrefix(name, "requests."):
		return scalar(refused("the name of an extended resource cannot start with 'requests.'"))
	case isExtended(name):
		return wholeAmount
	}
	return anyAmount
}

func isHugePages(name string) bool { return strings.HasPrefix(name, "hugepages-") }

func isExtended(name string) bool {
	return strings.Contains(name, "/") && !strings.Contains(name, "kubernetes.io/")
}

func notNegativeAmount(value *jsontree.Node) *flaw {
	if !strings.HasPrefix(value.Text(), "-") {
		return nil
	}
	quantity := podspec.Amount(value)
	if quantity.IsZero() {
		return nil
	}
	return wrong(value, "must not be negative")
}

func wholeUnits(value *jsontree.Node) *flaw {
	quantity := podspec.Amount(value)
	if quantity.MilliValue()%1000 != 0 {
		return wrong(value, "must be a whole number")
	}
	return nil
}

func wholePages(name string) rule {
	return func(value *jsontree.Node) *flaw {
		page, err := podspec.ParseQuantity(strings.TrimPrefix(name, "hugepages-"))
		if err != nil || page.Value() <= 0 || page.MilliValue()%1000 != 0 {
			return &flaw{cause: "must end in the size of a page, as hugepages-2Mi does"}
		}
		quantity := podspec.Amount(value)
		if quantity.Value()%page.Value() != 0 {
			return wrong(value, "must be a whole number of pages")
		}
		return nil
	}
}

func containerAmounts(c container) *conflict {
	resources := c.Get("resources")
	found := requestsFitLimits(resources, c.party("resources"))
	if found != nil || hasCPUOrMemory(resources) {
		return found
	}
	return hugePagesAlone(resources, c.party("resources"))
}

// requestsFitLimits is for the resources of a container or of the pod, which owner is.
func requestsFitLimits(resources *jsontree.Node, owner party) *conflict {
	requests := resources.Get("requests").Items()
	if len(requests) == 0 {
		return nil
	}
	limits := byKey(resources.Get("limits"))
	for _, request := range requests {
		name, limit := request.Key(), limits[request.Key()]
		isExact := isHugePages(name) || isExtended(name)
		if limit == nil && !isExact {
			continue
		}
		wanted := podspec.Amount(request)
		var cause string
		switch order := wanted.Cmp(podspec.Amount(limit)); {
		case limit == nil:
			return clash("a request for this resource needs a limit that equals it", owner.below("requests", name))
		case isExact && order != 0:
			cause = "the request for this resource must equal its limit"
		case order > 0:
			cause = "the request would be above the limit"
		default:
			continue
		}
		found := clash(cause, owner.below("requests", name), owner.below("limits", name))
		return found.because(fmt.Sprintf("they are %s and %s", request.Text(), limit.Text()))
	}
	return nil
}

func hasCPUOrMemory(resources *jsontree.Node) bool {
	for _, side := range []string{"limits", "requests"} {
		if resources.Get(side, "cpu") != nil || resources.Get(side, "memory") != nil {
			return true
		}
	}
	return false
}

func hugePagesAlone(resources *jsontree.Node, owner party) *conflict {
	for _, limit := range resources.Get("limits").Items() {
		if isHugePages(limit.Key()) {
			return clash("huge pages need a request or limit for cpu or memory beside them", owner.below("limits", limit.Key()))
		}
	}
	return nil
}

// byKey indexes a map, so that two long ones can be compared.
func byKey(values *jsontree.Node) map[string]*jsontree.Node {
	indexed := make(map[string]*jsontree.Node, values.Len())
	for _, value := range values.Items() {
		indexed[value.Key()] = value
	}
	return indexed
}
