package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/injector/injector/internal/testbed/process"
	"github.com/injector/injector/internal/testbed/programs"
)

type dashboard struct {
	Panels []struct {
		Title   string
		Targets []struct{ Expr string }
	}
	Templating struct {
		List []struct{ Name, Definition string }
	}
}

// dashboard has a real Prometheus scrape the replicas and the controller, with the labels that the
// chart's ServiceMonitors give, and asks it each query. All must have an answer.
func (f *stagedFleet) dashboard(t *testing.T) {
	must(t, f.upgrade(t, f.valuesFlag(t), "--set=dashboard.enabled=true"))
	var shown dashboard
	must(t, json.Unmarshal([]byte(f.kubectl(t, "-n", f.Namespace, "get", "configmap", "-l=grafana_dashboard=1", `-o=jsonpath={.items[0].data.*}`)), &shown))
	address := f.startPrometheus(t)

	var queries []string
	for _, variable := range shown.Templating.List {
		if series, isQuery := strings.CutPrefix(variable.Definition, "label_values("); isQuery {
			queries = append(queries, strings.Split(series, ",")[0])
		}
	}
	for _, panel := range shown.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, strings.NewReplacer("$namespace", f.Namespace, "$__rate_interval", "1m").Replace(target.Expr))
		}
	}
	if len(queries) < 10 {
		t.Fatalf("it has only these queries: %q", queries)
	}
	for _, query := range queries {
		eventually(t, "an answer to "+query, func() error {
			f.newPodGets(t, f.apps, "queue") // A rate needs requests.
			return hasSeries(t, address, query)
		})
	}
}

func (f *stagedFleet) startPrometheus(t *testing.T) (address string) {
	t.Helper()
	config := []byte("global: {scrape_interval: 1s}\nscrape_configs:\n")
	for job, target := range map[string]*server{"injector": f.replicas[0], "injector-other": f.replicas[1], "injector-controller": f.controller} {
		config = fmt.Appendf(config, "- {job_name: %s, static_configs: [{targets: [%q], labels: {namespace: %s, pod: %[1]s}}]}\n", job, target.metrics.Addr(), f.Namespace)
	}
	program, err := programs.Find(t.Context(), programs.Prometheus)
	must(t, err)
	address = reservePort(t).Addr()
	prometheus, err := process.Start(program, []string{
		"--config.file=" + tempFile(t, "prometheus.yaml", string(config)), "--storage.tsdb.path=" + t.TempDir(), "--web.listen-address=" + address,
	}, nil)
	must(t, err)
	t.Cleanup(func() {
		prometheus.Kill()
		if t.Failed() {
			t.Logf("prometheus:\n%s", prometheus.Tail(10))
		}
	})
	return address
}

func hasSeries(t *testing.T, address, query string) error {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address+"/api/v1/query?query="+url.QueryEscape(query), nil)
	must(t, err)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var answer struct {
		Error string
		Data  struct{ Result []json.RawMessage }
	}
	err = json.NewDecoder(response.Body).Decode(&answer)
	if err == nil && len(answer.Data.Result) == 0 {
		return fmt.Errorf("it has no series %s", answer.Error)
	}
	return err
}
