package inject_test

import "testing"

func TestUnlessPrivilegedGoesByTheValueThatATemplateReplaced(t *testing.T) {
	const context = "spec containers 0 securityContext"
	after := func(replaced string) set {
		return set{
			"a": "override: [appContainers.securityContext]\n---\nappContainers: [{securityContext: {" + replaced + "}}]",
			"b": "appContainers: [{unless: {privileged: true}, securityContext: {readOnlyRootFilesystem: true}}]",
		}
	}
	runScenarios(t, map[string]scenario{
		"user 0": {
			templates: after("runAsUser: 1000"), app: "securityContext: {runAsUser: 0}", replaces: true,
			want: map[string]string{context: "{runAsUser: 1000}"},
		},
		"privileged": {
			templates: after("privileged: false"), app: "securityContext: {privileged: true}", replaces: true,
			want: map[string]string{context: "{privileged: false}"},
		},
		"another user": {
			templates: after("runAsUser: 1000"), app: "securityContext: {runAsUser: 5}", replaces: true,
			want: map[string]string{context: "{runAsUser: 1000, readOnlyRootFilesystem: true}"},
		},
	})
}
