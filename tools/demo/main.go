// Demo starts a throwaway control plane, installs the chart with an example
// template, creates a Deployment and shows what was added to its pod. With
// -rollback it shows a bad edit of the template being rolled back instead. With
// -node the pods really run, which needs root. It runs in the repository's
// root: see `make demo`.
//
//	demo [-keep] [-rollback] INJECTOR
//	demo [-keep] [-rollback] -node
package main

import (
	"context"
	"flag"
	"fmt"
	"os"

	"k8s.io/client-go/rest"

	"github.com/injector/injector/internal/testbed/node"
)

// options say what to show.
type options struct{ keep, rollback bool }

func main() {
	var o options
	flag.BoolVar(&o.keep, "keep", false, "keep running until interrupted")
	flag.BoolVar(&o.rollback, "rollback", false, "show a bad sidecar being caught and rolled back")
	onNode := flag.Bool("node", false, "run the pods on a real node; needs root")
	flag.Parse()
	// Warnings about the pod that probes the webhook are no part of the show.
	rest.SetDefaultWarningHandlerWithContext(rest.NoWarnings{})

	switch {
	case *onNode && flag.NArg() == 0:
		os.Exit(node.Main(node.Options{Repository: ".", Progress: step}, func(ctx context.Context, n *node.Node) error { return runOnNode(ctx, n, o) }))
	case *onNode || flag.NArg() != 1:
		fmt.Fprintln(os.Stderr, "usage: demo [-keep] [-rollback] -node|INJECTOR")
		os.Exit(2)
	}
	if err := runWithoutNode(flag.Arg(0), o); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

// helmFlags install the example. For a rollback they switch the controller on, and give the template rollout.
func (o options) helmFlags() []string {
	flags := []string{"--values=" + exampleValues}
	if o.rollback {
		flags = append(flags, "--set=controller.enabled=true", `--set-json=templates.logs.rollout={"steps":[25,100],"timeout":"60s"}`)
	}
	return flags
}

func step(text string) { fmt.Println("==>", text) }
