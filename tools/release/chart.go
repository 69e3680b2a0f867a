package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"github.com/injector/injector/internal/testbed/programs"
)

// defaultImage is the line of values.yaml that names the image's repository.
const defaultImage = "\n  repository: injector\n"

var pushedDigest = regexp.MustCompile(`Digest: (sha256:\w+)`)

// chart packages the chart and, if a path in a registry is named, pushes it to PATH/injector.
func (r release) chart(ctx context.Context, path string) error {
	archive, err := r.packageChart(ctx)
	if err != nil || path == "" {
		return err
	}
	tag, err := r.pushTarget(path + "/injector")
	if err != nil {
		return err
	}
	out, err := helm(ctx, "push", archive, "oci://"+path, fmt.Sprintf("--plain-http=%t", tag.Scheme() == "http"))
	if err != nil {
		return err
	}
	digest := pushedDigest.FindSubmatch(out)
	if digest == nil {
		return fmt.Errorf("helm push names no digest:\n%s", out)
	}
	return r.announce(tag.Name() + "@" + string(digest[1]))
}

func (r release) packageChart(ctx context.Context) (path string, err error) {
	dir, err := os.MkdirTemp("", "injector-chart-")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := os.CopyFS(dir, os.DirFS(chartDir)); err != nil {
		return "", err
	}
	if r.imageRepository != "" {
		if err := setImage(filepath.Join(dir, "values.yaml"), r.imageRepository); err != nil {
			return "", err
		}
	}
	if _, err := helm(ctx, "package", dir, "--version", r.version, "--destination", r.out); err != nil {
		return "", err
	}
	path = filepath.Join(r.out, "injector-"+r.version+".tgz")
	return path, r.announce(path)
}

func setImage(valuesFile, repository string) error {
	values, err := os.ReadFile(valuesFile)
	if err != nil {
		return err
	}
	before, after, found := bytes.Cut(values, []byte(defaultImage))
	if !found {
		return fmt.Errorf("the chart's values.yaml has no line %q", defaultImage)
	}
	return os.WriteFile(valuesFile, fmt.Appendf(nil, "%s\n  repository: %q\n%s", before, repository, after), 0o600)
}

// helm returns what Helm printed.
func helm(ctx context.Context, args ...string) ([]byte, error) {
	program, err := programs.Find(ctx, programs.Helm)
	if err != nil {
		return nil, err
	}
	out, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("helm %s: %w\n%s", args[0], err, out)
	}
	return out, nil
}
