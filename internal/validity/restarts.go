package validity

// A container can be restarted by its exit code only if it has a restartPolicy
// of its own, and for a resize only if the pod restarts containers at all.

var (
	resizePolicy = list(object(members{
		"resourceName":  scalar(oneOf("cpu", "memory")),
		"restartPolicy": scalar(oneOf("NotRequired", "RestartContainer")),
	}, needs("resourceName", "restartPolicy")), distinct("resourceName")).about(aboutResizing)

	restartRules = list(object(members{
		"action": scalar(oneOf("Restart", "RestartAllContainers")),
		"exitCodes": object(members{
			"operator": scalar(oneOf("In", "NotIn")),
			"values":   list(anything, atMost(255)),
		}, needs("operator")),
	}, needs("action", "exitCodes")), atMost(20)).about(aboutProbes)
)

// restartRulesNeedPolicy passes over an init container, as Kubernetes 1.34 does.
func restartRulesNeedPolicy(c container) *conflict {
	if !c.isInit && isSet(c.Get("restartPolicyRules")) && c.Get("restartPolicy") == nil {
		return clash("only a container with a restartPolicy of its own can have these", c.party("restartPolicyRules"))
	}
	return nil
}

func resizeNeedsRestart(p pod) *conflict {
	if p.spec.Get("restartPolicy").Str() != "Never" {
		return nil
	}
	return p.eachContainer(func(c container) *conflict {
		for _, policy := range c.Get("resizePolicy").Items() {
			if policy.Get("restartPolicy").Str() == "RestartContainer" {
				return clash("a resizePolicy cannot be RestartContainer in a pod with restartPolicy: Never",
					c.party("resizePolicy"), podField("spec.restartPolicy"))
			}
		}
		return nil
	})
}
