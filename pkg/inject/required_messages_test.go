package inject_test

import "testing"

func TestADenialNamesThePodsSecurityContext(t *testing.T) {
	nonRoot := set{"r": required + "appContainers: [{securityContext: {runAsNonRoot: true}}]"}
	runScenarios(t, map[string]scenario{
		"another value":  {templates: nonRoot, pod: "spec: {securityContext: {runAsNonRoot: false}}", denial: "inherits a different one from spec.securityContext.runAsNonRoot"},
		"the same value": {templates: nonRoot, pod: "spec: {securityContext: {runAsNonRoot: true}}", unchanged: true},
	})
}
