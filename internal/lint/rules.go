// A rule is a row here and a function in the file of its subject. Its name is what a
// template lists under lint.accept, which also tells the webhook to let that trouble pass.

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
	// isError is for what can never work. The other rules give warnings.
	isError bool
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
		{name: "defaulted-field", isError: true, onEveryBody: defaultedFields},
		{name: "repeated-key", isError: true, onEveryBody: repeatedKeys},
		{name: "millibytes", isError: true, onEveryBody: millibytes},
		{name: "unknown-value", isError: true, onText: unknownValues},

		{name: "pod-name", onText: podName},
		{name: "undeclared-parameter", onText: undeclaredParameters},
		{name: "unused-parameter", onText: unusedParameters},
		{name: "parsed-text", onText: parsedText},

		{name: "unconstrained-parameter", onEveryBody: unconstrained},

		{name: "no-resources", onBody: noResources},
		{name: "limit-as-request", onBody: limitAsRequest},
		{name: "pod-security-baseline", onBody: podSecurity(api.LevelBaseline)},
		{name: "pod-security-restricted", onBody: podSecurity(api.LevelRestricted)},
		{name: "unpinned-image", onBody: unpinnedImage},
		{name: "namespace-object", onBody: namespaceObjects},
		{name: "required-names", onBody: requiredNames},

		{name: "unmirrored-image", amongOthers: unmirroredImage},
		{name: "undefined-volume", amongOthers: undefinedVolumes},
		{name: ruleCollision, amongOthers: collisions},

		// A template finds this in itself: see Findings in pkg/templates.
		{name: "invalid-field"},

		// The merge finds these: see merging.go.
		{name: "port-conflict"},
		{name: "hidden-mount"},
		{name: "replaced-label"},
		{name: "block-device"},
		{name: "resource-conflict"},
		{name: "priority-class"},
		{name: "dropped-affinity"},
		{name: "unknown-entrypoint"},
		{name: "hidden-variable"},

		// To accept one of these switches a protection off. Nothing warns of them.
		{name: "plain-sidecar"},
		{name: "kubelet-expansion"},

		{name: ruleAdmission},
		{name: ruleUnchecked},
	}
}

// retiredRules are no longer checked. A stored template may still list them under lint.accept.
func retiredRules() []string { return []string{"text-arithmetic", "helm-values", "late-automount"} }

func ruleNames() []string {
	var names []string
	for _, r := range rules() {
		names = append(names, r.name)
	}
	return names
}
