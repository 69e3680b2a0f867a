package main

import (
	"cmp"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/injector/injector/internal/app/explain"
	"github.com/injector/injector/internal/app/source"
	"github.com/injector/injector/pkg/fleet"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/manifest"
	"github.com/injector/injector/pkg/templates"
)

type explainOptions struct {
	clusterOptions
	offline   offlineOptions
	manifests []string
	output    string
}

func newExplainCommand() *cobra.Command {
	var o explainOptions
	cmd := &cobra.Command{
		Use:   "explain (-f FILE | KIND/NAME)",
		Short: "Say what happens to a pod, and why",
		Long: `Show for each template whether it applies and why, its parameters, and each thing
that it adds or leaves. With both -f and --templates this needs no cluster.
Otherwise it also evaluates the webhook's selectors, and uses the installed
templates unless --templates names others. The exit status is 1 for a denial.`,
		Example: `  injector explain --templates values.yaml -f app.yaml
  injector explain -n shop deployment/web`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if (len(args) == 1) == (len(o.manifests) > 0) {
				return usageErrorf("name either a manifest with -f, or an object such as pod/NAME")
			}
			accounts, err := o.explain(cmd, args)
			if err != nil {
				return err
			}
			out := newPrinter(cmd)
			if isEncoded(o.output) {
				out.encode(o.output, list[explain.Account]{accounts})
			} else {
				printAccounts(out, accounts)
			}
			return out.finish(slices.ContainsFunc(accounts, func(a explain.Account) bool { return a.Denial != nil && (a.Route == nil || a.Route.Sent) }))
		},
	}
	o.bind(cmd)
	bindFilenames(cmd, &o.manifests)
	bindTemplates(cmd, &o.offline.templates)
	bindNamespaceFile(cmd, &o.offline.namespaceFile)
	bindExcluded(cmd, &o.offline.cluster.Injector)
	bindChoice(cmd, &o.output, "output", "o", "output `format`", "text", "json", "yaml")
	return cmd
}

func (o *explainOptions) explain(cmd *cobra.Command, args []string) ([]explain.Account, error) {
	if len(args) == 1 {
		if err := fleet.CheckName(args[0]); err != nil {
			return nil, usageError{err}
		}
	}
	_, objects, err := source.Manifests(o.manifests, cmd.InOrStdin())
	if err != nil {
		return nil, err
	}
	if len(args) == 0 && o.offline.templates != "" {
		o.offline.cluster.Namespace = o.overrides.Context.Namespace
		injector := &o.offline.cluster.Injector
		injector.Prefix, injector.Label = cmp.Or(o.hints.Prefix, inject.DefaultPrefix), cmp.Or(o.hints.Label, inject.DefaultLabel)
		cluster, err := o.offline.build(objects)
		if err != nil {
			return nil, err
		}
		return explainManifests(cmd, cluster, nil, objects)
	}
	c, err := o.connect(cmd)
	if err != nil {
		return nil, err
	}
	if o.offline.templates != "" {
		c.Policy.Injector.Templates, err = source.Load(o.offline.templates)
	} else {
		err = c.sound()
	}
	if err != nil {
		return nil, err
	}
	if len(args) == 0 {
		return explainManifests(cmd, inject.Cluster{Injector: c.Policy.Injector, Namespace: c.namespace}, c, objects)
	}
	subject, err := c.Get(cmd.Context(), c.namespace, args[0])
	if err != nil {
		return nil, err
	}
	return []explain.Account{explain.Explain(cmd.Context(), c.Policy.Injector, c.Installation, subject)}, nil
}

// explainManifests takes namespaces and selectors from live, unless that is nil.
func explainManifests(cmd *cobra.Command, cluster inject.Cluster, live *connection, objects []*manifest.Object) ([]explain.Account, error) {
	var accounts []explain.Account
	for _, object := range objects {
		targets, err := cluster.Targets(object)
		if err != nil {
			return nil, err
		}
		for _, target := range targets {
			target.Undo()
			if !target.IsPod && !cluster.Injector.Templates.Covers(object.Group(), object.Kind, "CREATE") {
				continue
			}
			account, err := explainTarget(cmd, cluster, live, target)
			if err != nil {
				return nil, err
			}
			accounts = append(accounts, account)
		}
	}
	if len(accounts) == 0 {
		return nil, errors.New("these manifests have no pod, and no object of a kind that a template is for")
	}
	return accounts, nil
}

func explainTarget(cmd *cobra.Command, cluster inject.Cluster, live *connection, target inject.Target) (explain.Account, error) {
	req := target.Request()
	whole, err := inject.Parse(target.Object.Get().JSON())
	if err != nil {
		return explain.Account{}, err
	}
	var installation *fleet.Installation
	if live != nil && req.Namespace.Name != "" && req.Kind != "Namespace" {
		installation = live.Installation
		if req.Namespace, err = live.GetNamespace(cmd.Context(), req.Namespace.Name); err != nil {
			return explain.Account{}, err
		}
	}
	id := fleet.ID{Namespace: req.Namespace.Name, Kind: target.Object.Kind, Name: cmp.Or(target.Object.Name, req.Workload.Name)}
	account := explain.Explain(cmd.Context(), cluster.Injector, installation, &fleet.Subject{ID: id, Object: whole, Request: req})
	if given, known := cluster.Namespaces[id.Namespace]; known && !isEnabled(cluster.Injector.Label, given, req) {
		account.Hints = append(account.Hints, "the namespace lacks the label "+cluster.Injector.Label+": enabled; this assumes that the webhook is called all the same")
	}
	return account, nil
}

func isEnabled(label string, namespace templates.Namespace, req inject.Request) bool {
	return namespace.Labels[label] == "enabled" || namespace.Labels[label] == "disabled" || req.Object.Get("metadata", "labels", label).Str() == "enabled"
}
