package webhook

import (
	"context"
	"errors"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/injector/injector/internal/watch"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

// twoRevisions gives every request the first set, and takes the second too.
type twoRevisions [2]*templates.Set

func (s *twoRevisions) For(context.Context, inject.Injector, inject.Request) (given, alsoValid *templates.Set) {
	return s[0], s[1]
}

func TestValidationTakesEitherRevision(t *testing.T) {
	revision := func(tag string) *rig {
		return newRig(t, "required: true\ntemplate: 'spec: {containers: [{name: logs, image: example.com/logs:"+tag+"}]}'")
	}
	old, candidate, other := revision("old"), revision("candidate"), revision("other")
	r := newRig(t, sidecar, func(o *Options) { o.Revisions = &twoRevisions{candidate.Templates(), old.Templates()} })
	r.wantIn(string(r.patched(podWith(""))), "logs:candidate")
	for maker, want := range map[*rig]bool{old: true, candidate: true, other: false} {
		request := podWith("")
		request.Object.Raw = maker.patched(request)
		if got := r.admit("/validate", request); got.Allowed != want {
			t.Errorf("%s gives %v", request.Object.Raw, got)
		}
	}
}

// noAccounts is a Lookup whose API server does not answer for accounts.
type noAccounts struct{ watch.FixedLookup }

func (noAccounts) ServiceAccount(context.Context, string, string) (templates.ServiceAccount, error) {
	return templates.ServiceAccount{}, errors.New("no answer")
}

func TestAccountIsLookedUpOnlyForATemplateThatReadsIt(t *testing.T) {
	const reads = `template: 'metadata: {labels: {role: "{{ .ServiceAccount.labels.role }}"}}'`
	known := func(o *Options) {
		o.Lookup = watch.FixedLookup{Accounts: map[string]templates.ServiceAccount{
			"shop/default": {Name: "default", Labels: map[string]string{"role": "shop-default"}},
		}}
	}
	away := func(o *Options) { o.Lookup = noAccounts{} }
	r := newRig(t, "required: true\n"+reads, known)
	request := podWith("")
	request.Object.Raw = r.patched(request)
	r.wantIn(string(request.Object.Raw), `"role":"shop-default"`)
	if got := r.admit("/validate", request); !got.Allowed {
		t.Errorf("/validate gives %v", got)
	}

	r = newRig(t, reads, away)
	r.post("/mutate", r.encode(podWith("")))
	r.wantIn(r.scrape(), `outcome="error",reason="account-unavailable"`)
	r.load("logs.yaml", sidecar)
	r.wantIn(string(r.patched(podWith(""))), `"name":"logs"`)
}

func templatesConfigMap(name, label, release string) *admissionv1.AdmissionRequest {
	return creation("ConfigMap", `"metadata":{"name":"`+name+`","labels":{"sidecar.injector/templates":"`+label+`"},`+
		`"annotations":{"sidecar.injector/release":"`+release+`"}}`)
}

func TestWhoIsToldWhatOfATemplateConfigMap(t *testing.T) {
	r := newRig(t, sidecar, func(o *Options) {
		o.Release = "1.0"
		o.Lint = func(context.Context, *corev1.ConfigMap) []string { return []string{"a finding"} }
	})
	r.check = func(proposed, _ *corev1.ConfigMap) error {
		if proposed.Name == "broken" {
			return errors.New("a fault")
		}
		return nil
	}
	for _, c := range []struct {
		name, label, release string
		allowed              bool
		warnings             string
	}{
		{"sound", "true", "", true, "lint: a finding"},
		{"sound-check", "check", "", true, ""},
		{"broken", "true", "", false, ""},
		{"broken", "true", "1.0", false, ""},
		{"broken-check", "check", "1.0", false, ""},
		{"broken-check", "check", "1.1", true, "a fault"},
		{"broken", "true", "1.1", true, "a fault"},
		{"broken", "false", "", true, ""},
	} {
		got := r.admit("/validate", templatesConfigMap(c.name, c.label, c.release))
		warnings := strings.Join(got.Warnings, "\n")
		if got.Allowed != c.allowed || !strings.HasSuffix(warnings, c.warnings) || (warnings == "") != (c.warnings == "") {
			t.Errorf("%+v gives %v", c, got)
		}
	}
}

func TestStalenessIsToldToDryRunsAndTemplateAuthors(t *testing.T) {
	r := newRig(t, sidecar, func(o *Options) { o.Stale = func() error { return errors.New("the watch fails") } })
	r.check = acceptAll
	dryRun := podWith("")
	dryRun.DryRun = new(true)
	r.wantIn(strings.Join(r.admit("/mutate", dryRun).Warnings, ""), "injector: the watch fails")
	r.wantIn(strings.Join(r.admit("/validate", templatesConfigMap("a", "true", "")).Warnings, ""), "injector: the watch fails")
	if got := r.admit("/mutate", podWith("")).Warnings; got != nil {
		t.Errorf("a real pod gets %q", got)
	}
}
