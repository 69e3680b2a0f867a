package fleet

// A cluster has many MutatingWebhookConfigurations. Ours is the one that sends pods to /mutate and has our name
// or label, and its Service tells us the injector's namespace. A configuration that was made by hand may have a
// URL in place of a Service. Such a one is chosen only if there is none with a Service.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/pkg/inject"
)

func (in *Installation) choose(all []admissionv1.MutatingWebhookConfiguration, hints Hints) error {
	var entries, byService, byURL []drift.Webhook
	for _, c := range all {
		for _, w := range drift.MutatingEntries(&c) {
			entries = append(entries, w)
			named := c.Labels[NameLabel] == "injector" || c.Name == "injector" || strings.HasSuffix(w.Name, cmp.Or(hints.Prefix, inject.DefaultPrefix))
			if hints.matchService(w, named) {
				byService = append(byService, w)
			}
			if w.Client.URL != nil && strings.HasSuffix(*w.Client.URL, "/mutate") && (named || strings.Contains(c.Name, "injector")) {
				byURL = append(byURL, w)
			}
		}
	}
	ours := byService
	if len(ours) == 0 {
		ours = byURL
	}
	names := configurationsOf(ours)
	if len(names) > 1 {
		return fmt.Errorf("there are several injectors (%s); choose one with --injector-namespace or --prefix", strings.Join(names, ", "))
	}
	if len(names) == 1 {
		in.Configuration, in.Chain.Mutating = names[0], ours
		_, in.Settings.Prefix, _ = strings.Cut(ours[0].Name, "by-namespace.pods.")
	}
	if len(byService) > 0 {
		in.Namespace = byService[0].Client.Service.Namespace
	}
	in.Others = slices.DeleteFunc(entries, func(w drift.Webhook) bool { return w.Configuration == in.Configuration })
	return nil
}

func (h Hints) matchService(w drift.Webhook, named bool) bool {
	service := w.Client.Service
	switch {
	case service == nil || service.Path == nil || *service.Path != "/mutate":
		return false
	case h.Namespace != "" && h.Namespace != service.Namespace:
		return false
	case h.Prefix != "":
		return strings.HasSuffix(w.Name, "."+h.Prefix)
	}
	return named || h.Namespace != ""
}

func configurationsOf(entries []drift.Webhook) []string {
	var names []string
	for _, w := range entries {
		names = append(names, w.Configuration)
	}
	return slices.Compact(names)
}
