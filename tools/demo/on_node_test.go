//go:build node

package main

import (
	"os/exec"
	"regexp"
	"testing"
)

// The demo without a node is tested in e2e, which needs no root.
func TestDemoOnANode(t *testing.T) {
	for rollback, patterns := range map[string][]string{
		"ROLLBACK=0": {`(?m)^web-\S+ +2/2 +Running`, `(?m)^info: web-\S+ has served request \d+$`},
		"ROLLBACK=1": {`rolled-back`, `demo/deployment/\w+.*log-shipper`, `Every pod has the working sidecar`},
	} {
		t.Run(rollback, func(t *testing.T) {
			out, err := exec.CommandContext(t.Context(), "make", "--directory=../..", "demo", "NODE=1", "KEEP=", rollback).CombinedOutput()
			t.Logf("%s", out)
			if err != nil {
				t.Fatal(err)
			}
			for _, pattern := range patterns {
				if !regexp.MustCompile(pattern).Match(out) {
					t.Errorf("nothing matches %s", pattern)
				}
			}
		})
	}
}
