//go:build node

// These tests start pods on a real node, which they share. They need root: see `make test-node`.
package node_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/injector/injector/internal/testbed/node"
)

// repository is the path of the repository's root.
const repository = "../.."

// appImage is busybox. It does nothing until it is stopped, unless the pod gives it a command.
const appImage = "example.com/app:1"

var (
	// cluster is the node and its control plane.
	cluster *node.Node
	// api acts as the cluster's administrator.
	api client.Client
)

var nodeLogs = flag.Bool("node-logs", false, "print the end of the logs of the node and the control plane")

func TestMain(m *testing.M) {
	flag.Parse()
	log.SetLogger(logr.Discard())
	rest.SetDefaultWarningHandlerWithContext(rest.NoWarnings{})
	os.Exit(node.Main(node.Options{Repository: repository, Trees: allPackages()}, func(ctx context.Context, started *node.Node) (err error) {
		cluster = started
		if api, err = client.New(cluster.Config, client.Options{}); err != nil {
			return err
		}
		if err := cluster.Push(ctx, appImage, node.Image{}); err != nil {
			return err
		}
		status := m.Run()
		if *nodeLogs {
			fmt.Println(cluster.Logs())
		}
		if status != 0 {
			return errors.New("if the node itself may be at fault, -node-logs shows the end of its logs")
		}
		return nil
	}))
}
