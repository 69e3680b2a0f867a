package explain

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/injector/injector/internal/drift"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/manifest"
	"github.com/injector/injector/pkg/policy"
	"github.com/injector/injector/pkg/templates"
)

// Manifests explains objects with no cluster at hand.
func Manifests(ctx context.Context, offline inject.Cluster, objects []*manifest.Object) ([]Account, error) {
	chain := drift.Chain{Policy: policy.Policy{Injector: offline.Injector}}
	return eachSubject(offline, objects, func(s subject) (Account, error) {
		a, err := explain(ctx, chain, s)
		given, known := offline.Namespaces[s.Namespace]
		if known && !isSwitched(offline.Injector.Label, given, s.request) {
			a.Hints = append(a.Hints, "the namespace lacks the label "+offline.Injector.Label+": enabled; this assumes that the webhook is called all the same")
		}
		return a, err
	})
}

func isSwitched(label string, namespace templates.Namespace, req inject.Request) bool {
	value := namespace.Labels[label]
	return value == "enabled" || value == "disabled" || req.Object.Get("metadata", "labels", label).Str() == "enabled"
}

// Manifests explains objects as if they were applied to the cluster. namespace
// is for those that name none. A service account among them wins over the cluster's.
func (l Live) Manifests(ctx context.Context, namespace string, objects []*manifest.Object) ([]Account, error) {
	offline, err := inject.Cluster{Injector: l.Chain.Policy.Injector, Namespace: namespace}.With(objects)
	if err != nil {
		return nil, err
	}
	chain := l.Chain
	chain.Accounts = func(ctx context.Context, namespace, name string) (templates.ServiceAccount, error) {
		given, found := offline.ServiceAccounts[namespace+"/"+name]
		if found || l.Chain.Accounts == nil {
			return given, nil
		}
		return l.Chain.Accounts(ctx, namespace, name)
	}
	return eachSubject(offline, objects, func(s subject) (Account, error) {
		s.routed = s.Namespace != "" && s.request.Kind != "Namespace"
		if !s.routed {
			return explain(ctx, chain, s)
		}
		var err error
		s.request.Namespace, err = l.Client.Namespace(ctx, s.Namespace)
		if err != nil {
			return Account{}, err
		}
		return explain(ctx, chain, s)
	})
}

func eachSubject(offline inject.Cluster, objects []*manifest.Object, give func(subject) (Account, error)) ([]Account, error) {
	var accounts []Account
	for _, object := range objects {
		subjects, err := subjectsOf(offline, object)
		if err != nil {
			return nil, err
		}
		for _, s := range subjects {
			a, err := give(s)
			if err != nil {
				return nil, err
			}
			accounts = append(accounts, a)
		}
	}
	if len(accounts) == 0 {
		return nil, errors.New("these manifests have no pod, and no object of a kind that a template is for")
	}
	return accounts, nil
}

// subjectsOf returns an object's pods, and the object itself if a template is for its kind.
func subjectsOf(offline inject.Cluster, object *manifest.Object) ([]subject, error) {
	targets, err := offline.Targets(object)
	if err != nil {
		return nil, err
	}
	whole, err := inject.Parse(object.JSON())
	if err != nil {
		return nil, err
	}
	maker := podspec.TemplateOf(object.Group(), object.Kind, whole)
	var subjects []subject
	for _, target := range targets {
		if !target.IsPod && !offline.Injector.Templates.Covers(object.Group(), object.Kind, "CREATE") {
			continue
		}
		target.Undo()
		s := subject{object: whole, request: target.Request()}
		s.ID = drift.ID{Namespace: s.request.Namespace.Name, Kind: object.Kind, Name: cmp.Or(object.Name, podspec.NameOf(whole))}
		if slices.Equal(target.Path, maker.Path) {
			s.disowns = maker.Disowns
		}
		subjects = append(subjects, s)
	}
	return subjects, nil
}
