package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/injector/injector/internal/cluster"
	"github.com/injector/injector/pkg/fleet"
)

// clusterOptions are kubectl's flags, and those that say which installation is meant.
type clusterOptions struct {
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
	hints      fleet.Hints
	// images is nil for a command that never reads them.
	images *imageOptions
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
	for _, name := range []string{"namespace", "injector-namespace"} {
		cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, completing(o.namespaceNames)))
	}
}

// bindImages is for a command that says what a pod would get from its images.
func (o *clusterOptions) bindImages(cmd *cobra.Command, images imageOptions) {
	o.images = &images
	o.images.bind(cmd)
}

// A connection is a cluster with its injector.
type connection struct {
	fleet.Fleet
	client cluster.Client
	// namespace is that of -n or the context.
	namespace string
	// progress shows how far a survey has come. Clear it before printing.
	progress *progress
}

// dial returns a client of the cluster, and the namespace of -n or the context.
func (o *clusterOptions) dial(cmd *cobra.Command) (client cluster.Client, namespace string, err error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = o.kubeconfig
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &o.overrides)
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return client, "", fmt.Errorf("%s needs a cluster; set KUBECONFIG or --kubeconfig", cmd.Name())
	}
	if err != nil {
		return client, "", err
	}
	config.UserAgent, config.QPS, config.Burst = "injector/"+buildVersion(), 50, 100
	config.WarningHandler = rest.NoWarnings{}
	namespace, _, err = loader.Namespace()
	if err != nil {
		return client, "", err
	}
	client.Interface, err = kubernetes.NewForConfig(config)
	return client, namespace, err
}

func (o *clusterOptions) connect(cmd *cobra.Command) (*connection, error) {
	client, namespace, err := o.dial(cmd)
	if err != nil {
		return nil, err
	}
	c := &connection{client: client, namespace: namespace, progress: newProgress(unescaped(cmd.ErrOrStderr()))}
	c.Client = client.Interface
	c.Surveying = func(controllers, pods int) { c.progress.showf("Read %d controllers and %d pods...", controllers, pods) }
	c.Installation, err = fleet.Find(cmd.Context(), c.Client, o.hints)
	if err != nil {
		return nil, err
	}
	for _, note := range c.Notes {
		cmd.PrintErrln("warning: " + note)
	}
	_ = c.Load() // Each command has its own use for c.Broken.
	if o.images != nil {
		c.Chain.Policy.Injector.Images, err = o.images.asServer(cmd, c.Settings.ImageRegistries)
	}
	return c, err
}

// platformTemplates returns their names in order.
func (c *connection) platformTemplates() []string {
	var names []string
	for _, t := range c.Chain.Policy.Injector.Templates.All() {
		names = append(names, t.Name)
	}
	// A new template is among the stable ones only once it has been through its steps.
	if c.Staging != nil {
		names = append(names, c.Staging.Written.Names()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// templatesIn is platformTemplates, followed by a namespace's own if the user may read those.
func (c *connection) templatesIn(ctx context.Context, namespace string) []string {
	names := c.platformTemplates()
	if c.Chain.Teams == nil {
		return names
	}
	own, _ := c.Chain.Teams(ctx, namespace)
	for _, t := range own.All() {
		names = append(names, t.Name)
	}
	return names
}

// needTemplates refuses to go on unless the installed templates tell what pods get.
func (c *connection) needTemplates(cmd *cobra.Command) error {
	err := c.Known()
	if err == nil && c.Broken != nil && c.Staging != nil {
		cmd.PrintErrf("warning: these templates do not load, so pods get what the controller has recorded of them:\n%v\n", c.Broken)
	} else if err == nil && c.Broken != nil {
		cmd.PrintErrf("warning: these templates do not load, and count as failing for the pods that they are for:\n%v\n", c.Broken)
	}
	return err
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

// survey calls judge for the chosen workloads, and says so if it has found none.
func (o *scopeOptions) survey(cmd *cobra.Command, judge func(*connection, fleet.Scope) ([]*fleet.Report, error)) (*connection, []*fleet.Report, error) {
	c, scope, err := o.connect(cmd)
	if err != nil {
		return nil, nil, err
	}
	if err := c.needTemplates(cmd); err != nil {
		return nil, nil, err
	}
	reports, err := judge(c, scope)
	c.progress.clear()
	switch {
	case err != nil || len(reports) > 0:
	case o.all:
		cmd.PrintErrln("No workloads found.")
	default:
		cmd.PrintErrf("No workloads found in the namespace %s; -A looks in all.\n", scope.Namespace)
	}
	return c, reports, err
}

// status returns the reports of the chosen workloads.
func (o *scopeOptions) status(cmd *cobra.Command) (*connection, []*fleet.Report, error) {
	return o.survey(cmd, func(c *connection, scope fleet.Scope) ([]*fleet.Report, error) { return c.Status(cmd.Context(), scope) })
}
