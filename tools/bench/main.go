// Command bench measures the figures in docs/performance.md, on Linux and over loopback.
//
// Usage: bench INJECTOR [PART]...
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/util/cert"

	"github.com/injector/injector/internal/testbed/process"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// A bench is a scratch folder with a certificate, and the binary under test.
type bench struct {
	injector, dir string
	missed        int
}

// A part is a group of measurements that can be run alone.
type part struct {
	name string
	run  func(*bench, context.Context) error
}

var parts = []part{
	{"cpu", (*bench).cpu},
	{"scaling", (*bench).scaling},
	{"memory", (*bench).memory},
	{"hostile", (*bench).hostile},
	{"latency", (*bench).latency},
	{"cluster", (*bench).cluster},
	{"teams", (*bench).teams},
	{"commands", (*bench).commands},
	{"fleet", (*bench).fleet},
	{"patch", (*bench).patch},
	{"controller", (*bench).controller},
}

// choose returns the parts of these names, or all if there are none.
func choose(names []string) ([]part, error) {
	if len(names) == 0 {
		return parts, nil
	}
	var known []string
	for _, one := range parts {
		known = append(known, one.name)
	}
	var chosen []part
	for _, name := range names {
		at := slices.Index(known, name)
		if at < 0 {
			return nil, fmt.Errorf("there is no part %q; choose from %s", name, strings.Join(known, ", "))
		}
		chosen = append(chosen, parts[at])
	}
	return chosen, nil
}

func run(ctx context.Context, args []string) error {
	if len(args) == 0 {
		return errors.New("usage: bench INJECTOR [PART]")
	}
	if args[0] == textbookCommand && len(args) == 3 {
		return serveTextbook(ctx, args[1], args[2])
	}
	if args[0] == patchCommand {
		return patchOnTheNode()
	}
	chosen, err := choose(args[1:])
	if err != nil {
		return err
	}
	dir, remove, err := process.Scratch("bench")
	if err != nil {
		return err
	}
	defer remove()
	injector, err := filepath.Abs(args[0])
	if err != nil {
		return err
	}
	b := &bench{injector: injector, dir: dir}
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	err = errors.Join(err, b.write("tls.crt", string(chain)), b.write("tls.key", string(key)))
	if err != nil {
		return err
	}
	// A part that breaks does not cost the figures of the others.
	var failures []error
	for _, one := range chosen {
		fmt.Printf("\n%s\n", one.name)
		start := time.Now()
		err := one.run(b, ctx)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", one.name, err))
		}
		fmt.Printf("  (%.0f s)\n", time.Since(start).Seconds())
	}
	if b.missed > 0 {
		failures = append(failures, fmt.Errorf("%d targets were missed", b.missed))
	}
	return errors.Join(failures...)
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
