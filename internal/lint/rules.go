// A rule is a row here and a function in the file of its subject. Its name is what a
// template lists under lint.accept, which also silences the webhook's warning of that name.

package lint

import (
	"k8s.io/pod-security-admission/api"

	"github.com/injector/injector/pkg/templates"
)

type (
	// warnAt warns at the line that a rendered field comes from.
	warnAt func(path []string, format string, args ...any)
	// warnOnLine warns at a line of a template's text.
	warnOnLine func(file string, line int, format string, args ...any)
)

// A rule has one of the checks, or none if its warnings come from elsewhere.
type rule struct {
	name string
	// onText sees a template as it is written.
	onText func(*templates.Template, warnOnLine)
	// onBody sees what it renders for the user's own pods or, if it applies to none, for made-up ones.
	onBody func(*sample, warnAt)
	// onEveryBody sees both.
	onEveryBody func(*sample, warnAt)
	// amongOthers sees both, beside the samples of all templates in the order in which those apply.
	amongOthers func(s *sample, all []*sample, warn warnAt)
}

const (
	ruleCollision = "collision"
	ruleUnchecked = "unchecked"
	ruleAdmission = "admission"
)

func rules() []rule {
	return []rule{
		{name: "pod-name", onText: podName},
		{name: "undeclared-parameter", onText: undeclaredParameters},
		{name: "unused-parameter", onText: unusedParameters},
		{name: "parsed-text", onText: parsedText},

		{name: "unconstrained-parameter", onEveryBody: unconstrained},
		{name: "kubelet-expansion", onEveryBody: kubeletExpansion},

		{name: "no-resources", onBody: noResources},
		{name: "limit-as-request", onBody: limitAsRequest},
		{name: "resource-conflict", onBody: resourceConflict},
		{name: "pod-security-baseline", onBody: podSecurity(api.LevelBaseline)},
		{name: "pod-security-restricted", onBody: podSecurity(api.LevelRestricted)},
		{name: "unpinned-image", onBody: unpinnedImage},
		{name: "plain-sidecar", onBody: plainSidecar},
		{name: "port-conflict", onBody: portConflict},
		{name: "hidden-mount", onBody: hiddenMount},
		{name: "unknown-entrypoint", onBody: unknownEntrypoint},
		{name: "namespace-object", onBody: namespaceObjects},
		{name: "defaulted-field", onBody: defaultedFields},
		{name: "dropped-affinity", onBody: droppedAffinity},
		{name: "late-automount", onBody: lateAutomount},
		{name: "replaced-label", onBody: replacedLabel},
		{name: "priority-class", onBody: priorityClass},
		{name: "repeated-key", onBody: repeatedKeys},
		{name: "required-names", onBody: requiredNames},

		{name: "unmirrored-image", amongOthers: unmirroredImage},
		{name: "undefined-volume", amongOthers: undefinedVolumes},
		{name: ruleCollision, amongOthers: collisions},

		// A template finds these in itself: see Findings in pkg/templates.
		{name: "text-arithmetic"},
		{name: "helm-values"},
		{name: "invalid-field"},

		// Only a real pod shows these.
		{name: "block-device"},
		{name: ruleAdmission},
		{name: ruleUnchecked},
	}
}

// Rules returns the names of all warnings.
func Rules() []string {
	var names []string
	for _, r := range rules() {
		names = append(names, r.name)
	}
	return names
}
