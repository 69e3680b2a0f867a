package main

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/injector/injector/pkg/fleet"
	"github.com/injector/injector/pkg/reload"
	"github.com/injector/injector/pkg/templates"
)

// clusterOptions are kubectl's flags, and those that say which installation is meant.
type clusterOptions struct {
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
	hints      fleet.Hints
}

func (o *clusterOptions) bind(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "`path` of the kubeconfig file")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	names.ContextOverrideFlags.Namespace.Description = "the namespace; by default the context's"
	clientcmd.BindOverrideFlags(&o.overrides, flags, names)
	flags.Var(checkedString{&o.hints.Namespace, validation.IsDNS1123Label}, "injector-namespace", "the injector's namespace; by default it is looked for")
	flags.Var(checkedString{&o.hints.Prefix, validation.IsDNS1123Subdomain}, "prefix", "prefix of the injector's annotations; by default the installation's")
	flags.Var(checkedString{&o.hints.Label, validation.IsQualifiedName}, "label", "label that switches injection on or off; by default the installation's")
}

// A connection is a cluster with its injector.
type connection struct {
	fleet.Fleet
	// namespace is that of -n or the context.
	namespace string
	// broken has the faults of the installed templates. The others are loaded.
	broken error
}

func (o *clusterOptions) connect(cmd *cobra.Command) (*connection, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = o.kubeconfig
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &o.overrides)
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, fmt.Errorf("%s needs a cluster; set KUBECONFIG or --kubeconfig", cmd.Name())
	} else if err != nil {
		return nil, err
	}
	config.UserAgent, config.QPS, config.Burst = "injector/"+buildVersion(), 50, 100
	config.WarningHandler = rest.NoWarnings{}
	c := &connection{}
	if c.namespace, _, err = loader.Namespace(); err != nil {
		return nil, err
	}
	if c.Client, err = kubernetes.NewForConfig(config); err != nil {
		return nil, err
	}
	if c.Installation, err = fleet.Find(cmd.Context(), c.Client, o.hints); err != nil {
		return nil, err
	}
	for _, note := range c.Notes {
		cmd.PrintErrln("warning: " + note)
	}
	c.Policy.Injector.Templates, c.broken = templates.Load(reload.Files(c.ConfigMaps...))
	return c, nil
}

// sound refuses to go on with broken templates: replicas serve a last good version that only they have.
func (c *connection) sound() error {
	if c.broken != nil {
		return fmt.Errorf("the installed templates do not load, so what pods get is not known:\n%w", c.broken)
	}
	return nil
}

// scopeOptions choose workloads in a cluster.
type scopeOptions struct {
	clusterOptions
	all      bool
	selector string
}

func (o *scopeOptions) bind(cmd *cobra.Command) {
	o.clusterOptions.bind(cmd)
	cmd.Flags().BoolVarP(&o.all, "all-namespaces", "A", false, "look in every namespace")
	cmd.Flags().StringVarP(&o.selector, "selector", "l", "", "label `selector` on workloads or their pods")
}

func (o *scopeOptions) connect(cmd *cobra.Command) (*connection, fleet.Scope, error) {
	selector, err := labels.Parse(o.selector)
	if err != nil {
		return nil, fleet.Scope{}, usageErrorf("--selector: %w", err)
	}
	c, err := o.clusterOptions.connect(cmd)
	if err != nil || o.all {
		return c, fleet.Scope{Selector: selector}, err
	}
	return c, fleet.Scope{Namespace: c.namespace, Selector: selector}, nil
}

// status returns the chosen workloads, and says so if there are none.
func (o *scopeOptions) status(cmd *cobra.Command) (*connection, []*fleet.Workload, error) {
	c, scope, err := o.connect(cmd)
	if err == nil {
		err = c.sound()
	}
	if err != nil {
		return nil, nil, err
	}
	workloads, err := c.Status(cmd.Context(), scope)
	if err == nil && len(workloads) == 0 && !o.all {
		cmd.PrintErrf("No workloads found in the namespace %s; -A looks in all.\n", scope.Namespace)
	} else if err == nil && len(workloads) == 0 {
		cmd.PrintErrln("No workloads found.")
	}
	return c, workloads, err
}
