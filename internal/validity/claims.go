package validity

// A pod's resource claim has one source. A container names claims of the pod,
// each once: as a whole, or by its requests.

var (
	podClaim = object(members{
		"name":                      scalar(dnsLabel),
		"resourceClaimName":         scalar(dnsSubdomain),
		"resourceClaimTemplateName": scalar(dnsSubdomain),
	}, needs("name"), exactlyOne("resourceClaimName", "resourceClaimTemplateName"))

	containerClaim = object(members{"request": scalar(unlessEmpty(dnsLabel))}, needs("name"))
)

func claimsOnce(c container) *conflict {
	type use struct{ claim, request string }
	used, named := map[use]bool{}, map[string]bool{}
	for _, claim := range c.Get("resources", "claims").Items() {
		name, request := claim.Get("name").Str(), claim.Get("request").Str()
		if used[use{name, request}] || used[use{name, ""}] || (request == "" && named[name]) {
			return clash("the container names a claim twice", c.party("resources.claims")).because("it is " + quote(claim.Get("name")))
		}
		used[use{name, request}], named[name] = true, true
	}
	return nil
}

func claimsExist(p pod) *conflict {
	claims := p.spec.Get("resourceClaims")
	first, second := repeated(claims.Items(), "name")
	if second != nil {
		field := podField("spec.resourceClaims")
		return clash("two of the pod's claims have the same name", field.only(second), field.only(first)).because("it is " + quote(first.Get("name")))
	}
	known := byName(claims)
	return p.eachContainer(func(c container) *conflict {
		for _, claim := range c.Get("resources", "claims").Items() {
			name := claim.Get("name")
			if known[name.Str()] == nil {
				return clash("must name one of the pod's spec.resourceClaims", c.party("resources.claims").only(claim)).because("it names " + quote(name))
			}
		}
		return nil
	})
}
