package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/injector/injector/internal/offline"
	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/manifest"
)

// offlineOptions are the flags that describe a cluster where there is none.
type offlineOptions struct {
	templates, namespaceFile string
	cluster                  offline.Cluster
}

func (o *offlineOptions) bind(cmd *cobra.Command) {
	flags, injector := cmd.Flags(), &o.cluster.Injector
	flags.StringVar(&o.templates, "templates", "", "`path` of a folder of templates, one template, a ConfigMap manifest or Helm values")
	cobra.CheckErr(cmd.MarkFlagRequired("templates"))
	flags.StringVar(&o.namespaceFile, "namespace-file", "", "`file` of Namespace objects, for their labels and annotations")
	o.cluster.Namespace, injector.Label = "default", inject.DefaultLabel
	flags.VarP(checkedString{&o.cluster.Namespace, validation.IsDNS1123Label}, "namespace", "n", "namespace of the objects that name none")
	flags.Var(checkedString{&injector.Label, validation.IsQualifiedName}, "label", "label that switches injection on or off")
	flags.StringSliceVar(&injector.ExcludeNamespaces, "exclude-namespaces", []string{"kube-system", "kube-node-lease"}, "`namespaces` that are left alone")
	bindPrefix(cmd, &injector.Prefix)
}

// build loads the templates. The cluster has the Namespaces among the objects,
// and those of --namespace-file over them.
func (o *offlineOptions) build(objects []*manifest.Object) (cluster offline.Cluster, err error) {
	cluster = o.cluster
	if cluster.Injector.Templates, err = source.Load(o.templates); err != nil {
		return cluster, err
	}
	if cluster.Namespaces, err = source.NamespacesAmong(objects); err != nil || o.namespaceFile == "" {
		return cluster, err
	}
	namespaces, err := source.Namespaces(o.namespaceFile)
	maps.Copy(cluster.Namespaces, namespaces)
	return cluster, err
}

func bindPrefix(cmd *cobra.Command, prefix *string) {
	*prefix = inject.DefaultPrefix
	cmd.Flags().Var(checkedString{prefix, validation.IsDNS1123Subdomain}, "prefix", "prefix of the injector's annotations")
}

// bindChoice adds a flag that takes, and completes, one of a few words.
func bindChoice(cmd *cobra.Command, value *string, name, shorthand, usage string, words ...string) {
	list := strings.Join(words, ", ")
	check := func(word string) []string {
		if slices.Contains(words, word) {
			return nil
		}
		return []string{"expected one of " + list}
	}
	cmd.Flags().VarP(checkedString{value, check}, name, shorthand, fmt.Sprintf("%s: %s", usage, list))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}

// checkedString is a flag that refuses a value in which check finds faults.
type checkedString struct {
	value *string
	check func(string) (faults []string)
}

func (s checkedString) Type() string   { return "string" }
func (s checkedString) String() string { return *s.value }

func (s checkedString) Set(value string) error {
	if faults := s.check(value); len(faults) > 0 {
		return errors.New(strings.Join(faults, "; "))
	}
	*s.value = value
	return nil
}
