package main

import (
	"context"
	"errors"
	"os/exec"
)

// showRollback gives the sidecar of four Deployments a bad image, and lets the controller deal with it.
func (d demo) showRollback(ctx context.Context, appImage, badImage, fault string) error {
	step("Creating four Deployments")
	if err := d.deploy(ctx, appImage, "api", "cart", "search", "web"); err != nil {
		return err
	}

	step("Giving the sidecar an image that " + fault)
	if err := d.helm(ctx, "--reuse-values", "--set=templates.logs.values.image="+badImage); err != nil {
		return err
	}
	// A change that does not end in stable gives exit status 1.
	err := d.injector(ctx, "rollout", "status", "--watch")
	exit, hasExited := errors.AsType[*exec.ExitError](err)
	if !hasExited || exit.ExitCode() != 1 {
		return errors.Join(errors.New("the edit was not rolled back"), err)
	}

	step("Every pod has the working sidecar")
	return d.injector(ctx, "status", "-n", injectedNamespace)
}
