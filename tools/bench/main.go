// Command bench measures the figures in docs/performance.md, on Linux and over loopback.
//
// Usage: bench INJECTOR [cpu|scaling|memory|latency|fleet]...
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"

	"k8s.io/client-go/util/cert"

	"github.com/injector/injector/internal/testbed/process"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:])
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// A bench is a scratch folder with a certificate, and the binary under test.
type bench struct {
	injector, dir string
	missed        int
}

func run(ctx context.Context, args []string) error {
	if len(args) == 0 {
		return errors.New("usage: bench INJECTOR [cpu|scaling|memory|latency|fleet]")
	} else if args[0] == textbookCommand && len(args) == 3 {
		return serveTextbook(ctx, args[1], args[2])
	}
	dir, remove, err := process.Scratch("bench")
	if err != nil {
		return err
	}
	defer remove()
	b := &bench{injector: args[0], dir: dir}
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err = errors.Join(err, b.write("tls.crt", string(chain)), b.write("tls.key", string(key))); err != nil {
		return err
	}
	for _, part := range []struct {
		name string
		run  func(context.Context) error
	}{{"cpu", b.cpu}, {"scaling", b.scaling}, {"memory", b.memory}, {"latency", b.latency}, {"fleet", b.fleet}} {
		if len(args) == 1 || slices.Contains(args[1:], part.name) {
			fmt.Printf("\n%s\n", part.name)
			if err := part.run(ctx); err != nil {
				return fmt.Errorf("%s: %w", part.name, err)
			}
		}
	}
	if b.missed > 0 {
		return fmt.Errorf("%d targets were missed", b.missed)
	}
	return nil
}

func (b *bench) write(name, text string) error {
	path := filepath.Join(b.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// By a rename, so that a server never reads half of it.
	half := filepath.Join(b.dir, "half")
	return errors.Join(os.WriteFile(half, []byte(text), 0o600), os.Rename(half, path))
}

func (b *bench) report(met bool, format string, args ...any) {
	verdict := "ok"
	if !met {
		verdict = "MISSED"
		b.missed++
	}
	fmt.Printf("  %-6s %s\n", verdict, fmt.Sprintf(format, args...))
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
