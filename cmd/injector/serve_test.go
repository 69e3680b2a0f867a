package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"

	"github.com/injector/injector/internal/testbed/process"
)

// A runningServer is "injector serve --no-cluster" with one required template.
type runningServer struct {
	*process.Process
	t                       *testing.T
	listen, health, metrics string
}

func runServer(t *testing.T, flags ...string) *runningServer {
	t.Helper()
	s := &runningServer{t: t}
	for _, address := range []*string{&s.listen, &s.health, &s.metrics} {
		port, err := process.ReservePort()
		s.must(err)
		t.Cleanup(port.Release)
		*address = port.Addr()
	}
	dir := t.TempDir()
	s.must(os.WriteFile(filepath.Join(dir, "audit.yaml"), []byte("required: true\ntemplate: 'spec: {containers: [{name: audit, image: example.com/audit}]}'"), 0o600))
	binary, err := exec.LookPath("injector") // TestMain has put this test's own first.
	s.must(err)
	s.Process, err = process.Start(binary, append([]string{
		"serve", "--no-cluster", "--templates", dir, "--listen", s.listen, "--health-listen", s.health, "--metrics-listen", s.metrics,
	}, flags...), nil)
	s.must(err)
	t.Cleanup(s.Kill)
	s.await(process.Answers("http://" + s.health + "/readyz"))
	return s
}

func (s *runningServer) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *runningServer) await(check func(context.Context) error) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	defer cancel()
	s.must(s.Await(ctx, check))
}

// mutate sends a pod that gets a warning, and returns the answer's protocol,
// whether the connection closes, and the body.
func (s *runningServer) mutate(namespace string, maxTLS uint16) (string, error) {
	client := http.Client{Transport: &http.Transport{
		ForceAttemptHTTP2: true,
		TLSClientConfig:   &tls.Config{InsecureSkipVerify: true, MinVersion: tls.VersionTLS10, MaxVersion: maxTLS},
	}}
	defer client.CloseIdleConnections()
	response, err := client.Post("https://"+s.listen+"/mutate", "application/json", strings.NewReader(`{
		"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
			"uid": "1", "kind": {"kind": "Pod"}, "operation": "CREATE", "namespace": "`+namespace+`",
			"object": {"metadata": {"annotations": {"sidecar.injector/inject": "perhaps"}}, "spec": {"containers": [{"name": "app", "image": "app"}]}}}}`))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return fmt.Sprintf("%s close=%t %s", response.Proto, response.Close, body), err
}

func (s *runningServer) wantAnswer(namespace, pattern string) {
	s.t.Helper()
	if got, err := s.mutate(namespace, tls.VersionTLS12); !regexp.MustCompile(pattern).MatchString(got) {
		s.t.Errorf("got %q, %v; want %s", got, err, pattern)
	}
}

func (s *runningServer) get(url string) string {
	s.t.Helper()
	response, err := http.Get(url)
	s.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	s.must(err)
	return response.Status + " " + string(body)
}

func TestServeSpeaksHTTP1OverCurrentTLS(t *testing.T) {
	s := runServer(t, "--injector-namespace=home", "--exclude-namespaces=")
	s.wantAnswer("kube-system", `^HTTP/1.1 close=false .*"patch"`)
	s.wantAnswer("home", `"allowed":true}}$`)
	if _, err := s.mutate("shop", tls.VersionTLS11); err == nil || !strings.Contains(err.Error(), "protocol version") {
		t.Errorf("TLS 1.1 gives %v", err)
	}
}

func TestServeDrainsAfterSIGTERM(t *testing.T) {
	s := runServer(t, "--shutdown-delay=1h")
	s.Terminate()
	s.await(func(context.Context) error {
		if got := s.get("http://" + s.health + "/readyz"); got != "503 Service Unavailable shutting down\n" {
			return fmt.Errorf("/readyz gives %s", got)
		}
		return nil
	})
	s.wantAnswer("shop", `close=true .*"patch"`)
	s.must(process.Answers("http://" + s.health + "/healthz")(t.Context()))
	s.Terminate()
	s.must(s.Wait())
}

// documented returns the first two cells of the rows of docs/server.md whose
// first cell starts with prefix.
func documented(t *testing.T, prefix string) map[string]string {
	t.Helper()
	page := readPage(t, "../../docs/server.md")
	rows := map[string]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `("+prefix+"[^`]*)` \\|([^|]*)\\|").FindAllStringSubmatch(page, -1) {
		rows[row[1]] = strings.NewReplacer("`", "", " ", "").Replace(row[2])
	}
	return rows
}

func TestServeFlagsAreDocumented(t *testing.T) {
	flags := map[string]string{}
	newServeCommand().Flags().VisitAll(func(flag *pflag.Flag) {
		flags["--"+flag.Name] = strings.Replace(strings.Trim(flag.DefValue, "[]"), "h0m0s", "h", 1)
	})
	if diff := cmp.Diff(flags, documented(t, "--")); diff != "" {
		t.Errorf("flags and defaults (-code +docs):\n%s", diff)
	}
}

func TestServeMetricsAreDocumented(t *testing.T) {
	s := runServer(t)
	s.wantAnswer("shop", `"warnings"`)
	scraped, metrics := s.get("http://"+s.metrics+"/metrics"), map[string]string{}
	for _, family := range regexp.MustCompile(`# TYPE (injector_\w+) .*\n(.*)`).FindAllStringSubmatch(scraped, -1) {
		labels := regexp.MustCompile(`\w+=`).FindAllString(family[2], -1)
		labels = slices.DeleteFunc(labels, func(label string) bool { return label == "le=" })
		metrics[family[1]] = strings.ReplaceAll(strings.Join(labels, ","), "=", "")
	}
	docs := documented(t, "injector_")
	for name, labels := range docs {
		docs[name] = strings.Join(slices.Sorted(strings.SplitSeq(labels, ",")), ",")
	}
	if diff := cmp.Diff(metrics, docs); diff != "" {
		t.Errorf("metrics and labels (-code +docs):\n%s", diff)
	}
}
