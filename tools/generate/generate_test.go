package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const root = "../.."

func TestGeneratedFilesAreFresh(t *testing.T) {
	for _, target := range targets() {
		t.Run(target.path, func(t *testing.T) {
			want, err := target.content(t.Context(), root)
			if err != nil {
				t.Fatal(err)
			}
			got, err := os.ReadFile(filepath.Join(root, target.path))
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(string(want), string(got)); diff != "" {
				t.Errorf("stale; run `make generate` (-want +got):\n%s", diff)
			}
		})
	}
}
