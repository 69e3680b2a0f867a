package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/util/cert"

	"github.com/injector/injector/internal/testbed/process"
)

// A server is a webhook in a process of its own, so that its CPU and memory can be read.
type server struct {
	*process.Process
	ports  []process.Port
	client *http.Client
	sent   atomic.Int64
}

// start runs a program, given three free addresses of which the first must serve reviews.
func start(ctx context.Context, path, certDir string, args func(addresses []string) []string, env ...string) (*server, error) {
	roots, err := cert.NewPool(filepath.Join(certDir, "tls.crt"))
	if err != nil {
		return nil, err
	}
	s := &server{client: &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: 64}}}
	var addresses []string
	for range 3 {
		port, err := process.ReservePort()
		if err != nil {
			return nil, err
		}
		s.ports, addresses = append(s.ports, port), append(addresses, port.Addr())
	}
	if s.Process, err = process.Start(path, args(addresses), env); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if err := s.Await(ctx, s.judges); err != nil {
		s.stop()
		return nil, err
	}
	return s, nil
}

// judges returns nil once the server gives a verdict, whichever it is.
func (s *server) judges(ctx context.Context) error {
	status, answer, err := s.exchange(ctx, http.MethodPost, "/mutate", reviewOf(typical.pod()), chartTimeout)
	if err == nil && status != http.StatusOK {
		err = fmt.Errorf("answer %d: %.300s", status, answer)
	}
	return err
}

func (s *server) stop() {
	s.Kill()
	for _, port := range s.ports {
		port.Release()
	}
}

func (b *bench) startTextbook(ctx context.Context, env ...string) (*server, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return start(ctx, self, b.dir, func(at []string) []string { return []string{textbookCommand, at[0], b.dir} }, env...)
}

// startInjector serves templates from a folder of that name, with metrics and logs as by default.
func (b *bench) startInjector(ctx context.Context, folder string, templates map[string]string, env ...string) (*server, error) {
	return b.startInjectorWith(ctx, folder, templates, []string{"--no-cluster"}, env...)
}

func (b *bench) startInjectorWith(ctx context.Context, folder string, templates map[string]string, flags []string, env ...string) (*server, error) {
	for name, text := range templates {
		if err := b.write(filepath.Join(folder, name+".yaml"), text); err != nil {
			return nil, err
		}
	}
	return start(ctx, b.injector, b.dir, func(at []string) []string {
		return append([]string{
			"serve", "--templates=" + filepath.Join(b.dir, folder), "--cert-dir=" + b.dir,
			"--listen=" + at[0], "--health-listen=" + at[1], "--metrics-listen=" + at[2],
		}, flags...)
	}, env...)
}

// exchange sends a body with the timeout that an API server would give. It waits however long the answer takes.
func (s *server) exchange(ctx context.Context, method, route string, body []byte, timeout time.Duration) (status int, answer []byte, err error) {
	url := fmt.Sprintf("https://%s%s?timeout=%s", s.ports[0].Addr(), route, timeout)
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := s.client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	return response.StatusCode, answer, err
}

// send is exchange for a review that must be allowed.
func (s *server) send(ctx context.Context, method, route string, body []byte) ([]byte, error) {
	status, answer, err := s.exchange(ctx, method, route, body, 30*time.Second)
	if err == nil && !bytes.Contains(answer, []byte(`"allowed":true`)) {
		err = fmt.Errorf("not allowed (%d): %.300s", status, answer)
	}
	return answer, err
}

// load sends a review many times, never with the same label.
func (s *server) load(ctx context.Context, review []byte, count, parallel int) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for i := 0; i < count && ctx.Err() == nil; i++ {
		group.Go(func() error {
			_, err := s.send(ctx, http.MethodPost, "/mutate", bytes.ReplaceAll(review, []byte("web-"+marker), fmt.Appendf(nil, "web-%08d", s.sent.Add(1))))
			return err
		})
	}
	return group.Wait()
}

// inject returns a pod as the server leaves it, and the patch, which must not be empty.
func (s *server) inject(ctx context.Context, pod string) (injected string, patch []byte, err error) {
	text, err := s.send(ctx, http.MethodPost, "/mutate", reviewOf(pod))
	if err != nil {
		return "", nil, err
	}
	var answer struct{ Response struct{ Patch []byte } }
	if err := json.Unmarshal(text, &answer); err != nil || len(answer.Response.Patch) == 0 {
		return "", nil, errors.Join(err, fmt.Errorf("no patch in %.300s", text))
	}
	operations, err := jsonpatch.DecodePatch(answer.Response.Patch)
	if err != nil {
		return "", nil, err
	}
	text, err = operations.Apply([]byte(pod))
	return string(text), answer.Response.Patch, err
}

// cpu returns the time that all of the server's threads have run for.
func (s *server) cpu() (time.Duration, error) { return cpuOf(s.PID()) }

func cpuOf(pid int) (total time.Duration, err error) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	if len(threads) == 0 {
		return 0, errors.Join(err, errors.New("/proc has no schedstat for the server"))
	}
	for _, path := range threads {
		text, err := os.ReadFile(path)
		if err != nil {
			return 0, err
		}
		first, _, _ := strings.Cut(string(text), " ")
		nanoseconds, err := strconv.ParseInt(first, 10, 64)
		if err != nil {
			return 0, err
		}
		total += time.Duration(nanoseconds)
	}
	return total, nil
}

// mebibytes reads a field such as VmRSS.
func mebibytes(pid int, field string) (float64, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(text), field+":")
	var kibibytes float64
	_, err = fmt.Sscan(rest, &kibibytes)
	return kibibytes / 1024, err
}
