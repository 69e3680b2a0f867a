package main

// Shell completion of the names that only the cluster knows.

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/injector/injector/internal/drift"
)

// completionTimeout keeps a cluster that does not answer from freezing the user's shell.
const completionTimeout = 5 * time.Second

// completing makes a completion of a function that lists names. typed is the word so far.
func completing(list func(cmd *cobra.Command, typed string) ([]string, error)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		ctx, stop := context.WithTimeout(context.Background(), completionTimeout)
		defer stop()
		cmd.SetContext(ctx)
		if applySettings(cmd) != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		names, _ := list(cmd, typed) // A shell has no place for an error, and offers nothing.
		names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, typed) })
		if len(names) > 0 && strings.HasSuffix(names[0], "/") {
			return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

// completingOne is completing for the only argument of a command.
func completingOne(list func(cmd *cobra.Command, typed string) ([]string, error)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return completing(list)(cmd, args, typed)
	}
}

func (o *clusterOptions) namespaceNames(cmd *cobra.Command, _ string) ([]string, error) {
	client, _, err := o.dial(cmd)
	if err != nil {
		return nil, err
	}
	namespaces, err := client.Namespaces(cmd.Context(), "")
	return slices.Sorted(maps.Keys(namespaces)), err
}

// templateNames lists the platform's templates, and those of the namespace of -n or the context.
func (o *clusterOptions) templateNames(cmd *cobra.Command, _ string) ([]string, error) {
	c, err := o.connect(cmd)
	if err != nil {
		return nil, err
	}
	return c.templatesIn(cmd.Context(), c.namespace), nil
}

// platformTemplateNames is templateNames for the commands about staged changes, which a team's templates never have.
func (o *clusterOptions) platformTemplateNames(cmd *cobra.Command, _ string) ([]string, error) {
	c, err := o.connect(cmd)
	if err != nil {
		return nil, err
	}
	return c.platformTemplates(), nil
}

// workloadNames gives the kinds, such as deployment/, until one has been typed, and then the objects of that kind.
func (o *clusterOptions) workloadNames(cmd *cobra.Command, typed string) ([]string, error) {
	var names []string
	word, _, hasKind := strings.Cut(typed, "/")
	if !hasKind {
		for _, kind := range append(drift.ControllerKinds(), drift.KindPod) {
			names = append(names, strings.ToLower(kind.Name)+"/")
		}
		return names, nil
	}
	kind, _, err := drift.ParseName(word + "/any")
	if err != nil {
		return nil, err
	}
	client, namespace, err := o.dial(cmd)
	if err != nil {
		return nil, err
	}
	names, err = client.Names(cmd.Context(), kind, namespace)
	for i := range names {
		names[i] = word + "/" + names[i]
	}
	return names, err
}
