package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/injector/injector/internal/lint"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/internal/source"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/manifest"
	"github.com/injector/injector/pkg/templates"
)

// offlineOptions are the flags that describe a cluster where there is none.
type offlineOptions struct {
	templates     []string
	namespaceFile string
	// cluster has only the settings that the user gave. The others come from Helm values among the templates, or are the defaults.
	cluster inject.Cluster
	images  imageOptions
}

func (o *offlineOptions) bind(cmd *cobra.Command) {
	bindTemplates(cmd, &o.templates)
	bindNamespaceFile(cmd, &o.namespaceFile)
	o.cluster.Namespace = "default"
	cmd.Flags().VarP(checkedString{&o.cluster.Namespace, validation.IsDNS1123Label}, "namespace", "n", "namespace of the objects that name none")
	bindOverrides(cmd, &o.cluster.Injector)
	o.images.bind(cmd)
}

// build returns the cluster with the templates. It fails if lint finds an error in them.
func (o *offlineOptions) build(ctx context.Context, objects []*manifest.Object) (inject.Cluster, error) {
	bundle, err := source.ReadAll(o.templates)
	if err != nil {
		return inject.Cluster{}, err
	}
	set, err := lint.Load(ctx, bundle)
	if err != nil {
		return inject.Cluster{}, err
	}
	return o.with(bundle, set, objects)
}

// with returns a cluster that has some templates, and the settings of their bundle.
func (o *offlineOptions) with(bundle source.Bundle, set *templates.Set, objects []*manifest.Object) (inject.Cluster, error) {
	cluster, err := o.withoutTemplates(objects)
	if err != nil {
		return cluster, err
	}
	cluster.Injector, err = o.injectorFor(bundle)
	cluster.Injector.Templates = set
	return cluster, err
}

// injectorFor returns an injector with no templates yet. Each setting comes from its flag, else from the bundle's Helm values.
func (o *offlineOptions) injectorFor(bundle source.Bundle) (inject.Injector, error) {
	injector, images := bundle.Configure(o.cluster.Injector), o.images
	if len(images.registries) == 0 {
		images.registries = bundle.ImageRegistries()
	}
	var err error
	injector.Images, err = images.offline()
	return injector, err
}

// withoutTemplates returns a cluster that has the Namespaces and ServiceAccounts of --namespace-file, and then those among the objects.
func (o *offlineOptions) withoutTemplates(objects []*manifest.Object) (inject.Cluster, error) {
	cluster, err := source.NamespaceFile(o.cluster, o.namespaceFile)
	if err != nil {
		return cluster, err
	}
	return cluster.With(objects)
}

func bindTemplates(cmd *cobra.Command, paths *[]string) {
	cmd.Flags().StringArrayVar(paths, "templates", nil, "`path` of a folder of templates, one template, a ConfigMap manifest or Helm values; repeat it to lay one over another")
}

func bindNamespaceFile(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "namespace-file", "", "`file` of Namespaces and ServiceAccounts, for their labels and annotations")
}

func bindFilenames(cmd *cobra.Command, paths *[]string) {
	cmd.Flags().StringSliceVarP(paths, "filename", "f", nil, "manifest `file`, folder, or - for standard input; may be repeated")
	cobra.CheckErr(cmd.MarkFlagFilename("filename", "yaml", "yml", "json"))
}

// noArgsButFilenames is cobra.NoArgs for a command that takes -f, whose argument is most likely a manifest.
func noArgsButFilenames(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes no arguments; to name a manifest, write -f %s", cmd.Name(), args[0])
	}
	return nil
}

// bindOverrides adds the settings that must be those of the installation. Helm values among the templates have
// these settings too, so the help shows the defaults, but a setting stays empty unless the user gives it.
func bindOverrides(cmd *cobra.Command, injector *inject.Injector) {
	injector.Label = inject.DefaultLabel
	cmd.Flags().Var(checkedString{&injector.Label, validation.IsQualifiedName}, "label", "label that switches injection on or off")
	bindPrefix(cmd, &injector.Prefix)
	injector.Label, injector.Prefix = "", ""
	bindExcluded(cmd, injector)
}

// bindExcluded is the part of bindOverrides that a command lacks if it has a cluster's flags.
func bindExcluded(cmd *cobra.Command, injector *inject.Injector) {
	cmd.Flags().StringSliceVar(&injector.ExcludeNamespaces, "exclude-namespaces", podspec.SystemNamespaces(), "`namespaces` that are left alone")
	injector.ExcludeNamespaces = nil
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
