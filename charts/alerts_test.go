package charts

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/injector/injector/internal/testbed/programs"
	"github.com/injector/injector/internal/testbed/tier"
)

// TestAlerts has promtool run the files of testdata/alerts. The first line of
// each is "# values: " and the values whose rules it gets as rules.yaml.
func TestAlerts(t *testing.T) {
	tier.Full(t)
	promtool, err := programs.Find(t.Context(), programs.Promtool)
	must(t, err)
	paths, err := filepath.Glob("testdata/alerts/*.yaml")
	must(t, err)
	var allRules, allTests string
	for _, path := range paths {
		tests, err := os.ReadFile(path)
		must(t, err)
		first, _, _ := strings.Cut(string(tests), "\n")
		rules := alertRules(t, strings.TrimPrefix(first, "# values: "))
		allRules, allTests = allRules+rules, allTests+string(tests)

		dir := filepath.Dir(namedFile(t, "rules.yaml", rules))
		must(t, os.WriteFile(filepath.Join(dir, "tests.yaml"), tests, 0o600))
		for _, args := range [][]string{{"check", "rules", "rules.yaml"}, {"test", "rules", "tests.yaml"}} {
			cmd := exec.CommandContext(t.Context(), promtool, args...)
			cmd.Dir = dir
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%s: promtool %s: %v\n%s", path, args[0], err, out)
			}
		}
	}
	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(allRules, -1) {
		equal(t, "a test of "+alert[1], strings.Contains(allTests, "alertname: "+alert[1]), true)
	}
}

// alertRules returns the groups of all the chart's PrometheusRules as a rule file.
func alertRules(t *testing.T, values string) string {
	t.Helper()
	var groups []any
	for _, rule := range render(t, values, "--set=alerts.enabled=true").ofKind("PrometheusRule") {
		more, _, err := unstructured.NestedSlice(rule.Object, "spec", "groups")
		must(t, err)
		groups = append(groups, more...)
	}
	text, err := yaml.Marshal(map[string][]any{"groups": groups})
	must(t, err)
	return string(text)
}
