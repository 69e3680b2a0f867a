package e2e

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/injector/injector/internal/testbed/process"
)

// server is one `injector serve` process.
type server struct {
	*process.Process
	listen, health, metrics process.Port
}

// reservePort returns a port on loopback that is the test's until it ends.
func reservePort(t *testing.T) process.Port {
	t.Helper()
	port, err := process.ReservePort()
	must(t, err)
	t.Cleanup(port.Release)
	return port
}

// startServer runs the binary with args, which start with "serve", and the
// flags that put its three listeners on loopback. It does not wait for it to be
// ready. The test fails on a data race in it, and a failed test shows its log.
func startServer(t *testing.T, listen process.Port, args, env []string) *server {
	t.Helper()
	return startProgram(t, binary(t), listen, args, env)
}

// startProgram is startServer for another build of the injector.
func startProgram(t *testing.T, program string, listen process.Port, args, env []string) *server {
	t.Helper()
	s := &server{listen: listen, health: reservePort(t), metrics: reservePort(t)}
	var err error
	s.Process, err = process.Start(program, slices.Concat(args, []string{
		"--listen=" + s.listen.Addr(),
		"--health-listen=" + s.health.Addr(),
		"--metrics-listen=" + s.metrics.Addr(),
	}), env)
	must(t, err)
	t.Cleanup(func() {
		s.Kill()
		if _, race, found := strings.Cut(s.Log(), "WARNING: DATA RACE"); found {
			t.Errorf("data race in the injector:%.6000s", race)
		}
		if t.Failed() {
			t.Logf("injector on %s:\n%s", s.listen.Addr(), s.Tail(40))
		}
	})
	return s
}

// ready returns nil if /readyz answers 200, else an error with its answer.
func (s *server) ready(ctx context.Context) error {
	return process.Answers("http://" + s.health.Addr() + "/readyz")(ctx)
}

func (s *server) awaitReady(t *testing.T) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	must(t, s.Await(ctx, s.ready))
}

// awaitLog waits for a log line that contains all the parts.
func (s *server) awaitLog(t *testing.T, parts ...string) {
	t.Helper()
	eventually(t, "a log line", func() error { return anyContains(strings.Split(s.Log(), "\n"), parts...) })
}

// scrape returns the lines of /metrics that are the injector's own samples.
func (s *server) scrape(t *testing.T) []string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+s.metrics.Addr()+"/metrics", nil)
	must(t, err)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	return slices.DeleteFunc(strings.Split(string(body), "\n"), func(line string) bool {
		return !strings.HasPrefix(line, "injector_")
	})
}
