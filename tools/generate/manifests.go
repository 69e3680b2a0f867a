package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"github.com/injector/injector/internal/testbed/programs"
)

// manifests renders the chart with its defaults, less what would claim that Helm manages the objects.
func manifests(ctx context.Context, root string) ([]byte, error) {
	path, err := programs.Find(ctx, programs.Helm)
	if err != nil {
		return nil, err
	}
	helm := exec.CommandContext(ctx, path, "template", "injector", filepath.Join(root, "charts", "injector"),
		"--namespace=injector", "--kube-version=1.29.0")
	helm.Stderr = os.Stderr
	rendered, err := helm.Output()
	if err != nil {
		return nil, fmt.Errorf("helm template: %w", err)
	}
	// Versions of Helm differ in the blank lines that they print.
	rendered = regexp.MustCompile(`(?m)^(# Source: .*| *app.kubernetes.io/managed-by: Helm|)\n`).ReplaceAll(rendered, nil)
	return append([]byte("# Generated from charts/injector by `make generate`.\n"), rendered...), nil
}
