package main

import (
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/injector/injector/internal/controller"
	"github.com/injector/injector/internal/server"
)

type controllerOptions struct {
	controller.Config
	kubeconfig string
	logging    logOptions
}

func newControllerCommand() *cobra.Command {
	o := controllerOptions{Config: controller.Config{Configuration: "injector"}}
	cmd := &cobra.Command{
		Use:   "controller",
		Short: "Run the controller that stages edits of templates",
		Long: `Run the controller that gives an edit of a template with rollout to a few workloads
at a time, restarts them, and rolls the edit back if they fail. It takes its other
settings from the webhook, which must run with --controller.`,
		Example: "  injector controller --injector-namespace injector",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.HealthListen, "health-listen", ":8081", "`address` of /healthz and /readyz")
	flags.StringVar(&o.MetricsListen, "metrics-listen", ":8080", "`address` of /metrics")
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "kubeconfig `file` (default: as kubectl, else the pod's service account)")
	flags.Var(checkedString{&o.Namespace, validation.IsDNS1123Label}, "injector-namespace", "`namespace` of the template ConfigMaps and the record (default: the pod's or kubeconfig's)")
	flags.Var(checkedString{&o.Configuration, validation.IsDNS1123Subdomain}, "webhook-configuration", "`name` of the mutating and the validating webhook configuration")
	flags.IntVar(&o.Parallel, "parallel", 2, "how many workloads restart at a time")
	flags.BoolVar(&o.ArgoRollouts, "argo-rollouts", false, "also watch and restart Argo Rollouts")
	o.logging.bind(cmd)
	return cmd
}

func (o *controllerOptions) run(cmd *cobra.Command) error {
	if o.Parallel < 1 {
		return usageErrorf("--parallel must be above 0")
	}
	log, err := o.logging.start(cmd)
	if err != nil {
		return err
	}
	o.Cluster, o.Namespace, err = server.FindCluster(o.kubeconfig, o.Namespace, buildVersion())
	if err != nil {
		return fmt.Errorf("find the cluster: %w\nGive --kubeconfig", err)
	}
	// Nearly all of its heap is the cache, which stays, so twice that would be a waste.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	log.Info("starting", "version", buildVersion(), "namespace", o.Namespace)
	return controller.Run(ctx, o.Config, log)
}
