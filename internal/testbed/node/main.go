// Package node runs a throwaway Kubernetes cluster of one node, on which pods
// really start: the control plane, a scheduler, a kubelet, kube-proxy,
// containerd and a registry. It needs Linux and root.
//
// The node and the program that uses it live in network, mount and process
// namespaces of their own. The network has no link to the outside. The
// machine's cgroups and kernel settings are read-only there, so no resource
// limit is enforced. However the program ends, the kernel ends the node's
// processes and drops its mounts, and a watcher removes its one folder on disk.
//
// A Go program cannot move itself into such namespaces, so Main runs the
// program a second time inside them:
//
//	func main() {
//		os.Exit(node.Main(node.Options{Repository: "."}, func(ctx context.Context, n *node.Node) error {
//			return n.Push(ctx, "example.com/app:1", node.Image{})
//		}))
//	}
package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"syscall"

	"github.com/injector/injector/internal/testbed/process"
	"github.com/injector/injector/internal/testbed/programs"
)

// builtVariable tells the second run that it is inside, and names the folder of what the first run built.
const builtVariable = "TESTBED_NODE_BUILT"

// Options say what to get ready before the outside is out of reach.
type Options struct {
	// Repository is the path of the repository's root, from which the injector's image is built.
	Repository string
	// Trees are the packages that images will be made of.
	Trees []programs.Tree
	// Progress, if set, is told of each slow step before it begins.
	Progress func(step string)
}

// Main starts a node, calls use, and returns the exit status for the program.
// It prints any error. Whatever the program does before Main, it does twice.
// SIGINT and SIGTERM end the node, with the status 130.
func Main(options Options, use func(context.Context, *Node) error) int {
	if options.Progress == nil {
		options.Progress = func(string) {}
	}
	var err error
	if built, isInside := os.LookupEnv(builtVariable); isInside {
		err = runInside(built, use)
	} else {
		err = runOutside(options)
	}
	if status, isReported := errors.AsType[exitStatus](err); isReported {
		return int(status)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

// exitStatus is a failure that needs no further message.
type exitStatus int

const interrupted exitStatus = 130

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func runOutside(options Options) error {
	if runtime.GOOS != "linux" || os.Geteuid() != 0 {
		return errors.New("the test node needs root on Linux, to make network and mount namespaces of its own: run this as root")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	built, remove, err := process.Scratch("injector-node-")
	if err != nil {
		return err
	}
	defer remove()
	options.Progress("Finding the node's programs, and building the injector's image")
	err = prepare(ctx, options, built)
	if err == nil {
		options.Progress("Starting a control plane, a kubelet, containerd and a registry, in namespaces of their own")
		err = runAgain(ctx, builtVariable+"="+built)
	}
	if ctx.Err() != nil {
		return interrupted
	}
	if exit, hasRun := err.(*exec.ExitError); hasRun { //nolint:errorlint // a wrapped one is from a build or a download, and has a message
		return exitStatus(max(1, exit.ExitCode()))
	}
	return err
}

// prepare does all that needs a package source or the module proxy.
func prepare(ctx context.Context, options Options, built string) error {
	for _, program := range []programs.Program{
		programs.Etcd, programs.APIServer, programs.ControllerManager, programs.Scheduler,
		programs.Kubelet, programs.Proxy, programs.Kubectl, programs.Helm,
	} {
		if _, err := programs.Find(ctx, program); err != nil {
			return err
		}
	}
	for _, tree := range slices.Concat([]programs.Tree{tools()}, options.Trees) {
		if _, err := tree.Folder(ctx); err != nil {
			return err
		}
	}
	return buildInjector(ctx, options.Repository, built)
}

func runInside(built string, use func(context.Context, *Node) error) error {
	ctx := context.Background()
	n, err := start(ctx, built)
	if err != nil {
		return fmt.Errorf("start the node: %w", err)
	}
	// Once one of the node's programs has ended, whatever waits for a pod would wait in vain.
	ended := make(chan error, 1+len(n.daemons))
	for _, d := range n.daemons {
		go func() {
			<-d.Done()
			ended <- fmt.Errorf("the node's %s has ended:\n%s", d.name, d.lastWords())
		}()
	}
	go func() { ended <- use(ctx, n) }()
	return <-ended
}
