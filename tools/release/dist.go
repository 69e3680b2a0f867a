package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// dist writes the packaged chart, a binary and its bill of materials for each platform, and their checksums.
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
		bill, err := r.writeSBOM(binary)
		if err != nil {
			return err
		}
		files = append(files, binary, bill)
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
