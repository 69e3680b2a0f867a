package fleet_test

import (
	"context"
	"fmt"
	"log"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/injector/injector/pkg/fleet"
)

// This restarts what is outdated in one namespace, as injector rollout -n shop --yes does.
func Example() {
	ctx := context.Background()
	config, err := clientcmd.BuildConfigFromFlags("", clientcmd.RecommendedHomeFile)
	if err != nil {
		log.Fatal(err)
	}
	f := fleet.Fleet{Client: kubernetes.NewForConfigOrDie(config)}
	if f.Installation, err = fleet.Find(ctx, f.Client, fleet.Hints{}); err != nil {
		log.Fatal(err)
	}
	if err := f.Load(); err != nil {
		log.Fatal(err)
	}
	workloads, err := f.Status(ctx, fleet.Scope{Namespace: "shop"})
	if err != nil {
		log.Fatal(err)
	}
	outcome, err := fleet.Rollout{Fleet: f}.Run(ctx, fleet.NewPlan(workloads, nil, 0).Restart)
	fmt.Println(len(outcome.Done), "restarted;", len(outcome.Failed), "failed;", err)
}
