package validity

// A pod's resolver has at most 3 name servers, and 32 search domains of 2048
// characters in all. With dnsPolicy: None it needs a name server.

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	maxNameservers = 3
	maxSearches    = 32
	maxSearchText  = 2048
)

var (
	// An IPv6 address cannot have a zone, as in fe80::1%eth0.
	address = scalar(without("%"))

	hostAlias = object(members{"ip": address, "hostnames": list(scalar(dnsSubdomain))})

	dnsConfig = object(members{
		"nameservers": list(address, atMost(maxNameservers)),
		"searches":    list(scalar(text("must be a DNS name in lower case", isSearchDomain)), atMost(maxSearches)),
	}).about(aboutDNS)

	hostnameOverride = scalar(dnsSubdomain, text("must be up to 64 characters", func(name string) bool { return len(name) <= 64 })).about(aboutNamespaces)
)

func isSearchDomain(domain string) bool {
	return domain == "." || len(validation.IsDNS1123SubdomainWithUnderscore(strings.TrimSuffix(domain, "."))) == 0
}

func resolverLimits(p pod) *conflict {
	nameservers, searches := p.spec.Get("dnsConfig", "nameservers"), p.spec.Get("dnsConfig", "searches")
	length := -1 // there is a space between each two
	for _, domain := range searches.Items() {
		length += len(domain.Str()) + 1
	}
	switch {
	case nameservers.Len() > maxNameservers:
		return clash("the pod would have more than 3 nameservers", podField("spec.dnsConfig.nameservers"))
	case nameservers.Len() == 0 && p.spec.Get("dnsPolicy").Str() == "None":
		return clash("dnsPolicy: None needs one of dnsConfig.nameservers", podField("spec.dnsPolicy"), podField("spec.dnsConfig.nameservers"))
	case searches.Len() > maxSearches:
		return clash("the pod would have more than 32 searches", podField("spec.dnsConfig.searches"))
	case length > maxSearchText:
		return clash("the pod's searches would be longer than 2048 characters in all", podField("spec.dnsConfig.searches"))
	}
	return nil
}
