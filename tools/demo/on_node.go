package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/injector/injector/internal/testbed/node"
	"github.com/injector/injector/internal/testbed/programs"
)

const (
	appImage      = "example.com/web:1"
	crashingImage = "busybox:crashes"
)

// images are built here, since the node reaches no registry but its own.
func images() map[string]node.Image {
	// The application knows nothing of the sidecar. It writes where the injected variables say.
	const app = `trap "exit 0" TERM; while :; do echo "$LOG_LEVEL: $HOSTNAME has served request $((n+=1))" >>"$LOG_FILE"; sleep 1; done`
	return map[string]node.Image{
		appImage:       {Entrypoint: []string{"sh", "-c", app}},
		"busybox:1.37": {},
		// The example's sidecar runs sh.
		crashingImage: {Files: map[string]string{"/usr/bin/sh": "#!/usr/bin/ash\necho 'this release is broken' >&2\nexit 1\n"}},
	}
}

// runOnNode installs the chart as a user would, and the pods really run.
func runOnNode(ctx context.Context, n *node.Node, o options) error {
	for reference, image := range images() {
		if err := n.Push(ctx, reference, image); err != nil {
			return err
		}
	}
	step("Installing the chart")
	d := demo{plane: n.ControlPlane, binary: n.Injector}
	if err := d.helm(ctx, append(o.helmFlags(), "--wait")...); err != nil {
		return err
	}
	err := d.switchOn(ctx)
	if err != nil {
		return err
	}
	if o.rollback {
		err = d.showRollback(ctx, appImage, crashingImage, "crashes")
	} else {
		err = d.showSidecarOutput(ctx)
	}
	if err != nil || !o.keep {
		return err
	}
	kubectl, err := programs.Find(ctx, programs.Kubectl)
	if err != nil {
		return err
	}
	fmt.Printf("The node has a network of its own. In another terminal, as root:\n\n  nsenter --target %s --net --mount %s --kubeconfig %s -n %s get pods\n\n",
		n.PID, kubectl, n.Kubeconfig, injectedNamespace)
	fmt.Println("Press Ctrl-C to stop.")
	<-ctx.Done()
	return nil
}

func (d demo) showSidecarOutput(ctx context.Context) error {
	step("Creating a Deployment of one container, which writes to the file $LOG_FILE")
	if err := d.deploy(ctx, appImage, "web"); err != nil {
		return err
	}
	step("Each pod runs two containers")
	if err := d.show(ctx, "-n", injectedNamespace, "get", "pods"); err != nil {
		return err
	}

	step("The sidecar ships what the application writes")
	logs := []string{"-n", injectedNamespace, "logs", "--selector=app=web", "--container=log-shipper", "--tail=3"}
	err := await(ctx, func(ctx context.Context) error {
		out, err := d.output(ctx, programs.Kubectl, logs...)
		if err == nil && strings.Count(out, "has served") < 6 {
			return errors.New("the sidecars have printed only: " + out)
		}
		return err
	})
	if err != nil {
		return err
	}
	return d.show(ctx, logs...)
}
