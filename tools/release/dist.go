package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/injector/injector/internal/testbed/programs"
)

// dist writes the packaged chart, a binary for each platform, and their checksums.
func (r release) dist(ctx context.Context) error {
	chart, err := r.packageChart(ctx)
	if err != nil {
		return err
	}
	files := []string{chart}
	for _, p := range r.platforms {
		binary, err := r.build(ctx, p)
		if err != nil {
			return err
		}
		files = append(files, binary)
	}
	var sums []byte
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(data), filepath.Base(file))
	}
	path := filepath.Join(r.out, "SHA256SUMS")
	if err := os.WriteFile(path, sums, 0o644); err != nil {
		return err
	}
	return r.announce(path)
}

func (r release) packageChart(ctx context.Context) (string, error) {
	helm, err := programs.Find(ctx, programs.Helm)
	if err != nil {
		return "", err
	}
	out, err := exec.CommandContext(ctx, helm, "package", chartDir, "--version", r.version, "--destination", r.out).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("helm package: %w\n%s", err, out)
	}
	path := filepath.Join(r.out, "injector-"+r.version+".tgz")
	return path, r.announce(path)
}
