package drift

import (
	"strings"
	"testing"

	"github.com/injector/injector/internal/jsontree"
)

func TestAnOrderCountsWhereItHasAMeaning(t *testing.T) {
	const container = `{"containers":[{"name":"s",LIST}]}`
	for _, c := range []struct{ spec, field, first, second, want string }{
		{container, "envFrom", `{"configMapRef":{"name":"a"}}`, `{"secretRef":{"name":"b"}}`, "spec.containers[s].envFrom"},
		{container, "env", `{"name":"A","value":"x"}`, `{"name":"B","value":"-$(A)"}`, "spec.containers[s].env"},
		{container, "env", `{"name":"B","value":"-$(A)"}`, `{"name":"A","value":"x"}`, "spec.containers[s].env"},
		{container, "env", `{"name":"A","value":"x"}`, `{"name":"B","value":"$(C)"}`, ""},
		{container, "ports", `{"containerPort":1}`, `{"containerPort":2}`, ""},
		{`{"dnsConfig":{LIST}}`, "searches", `"a.test"`, `"b.test"`, "spec.dnsConfig.searches"},
		{`{"dnsConfig":{LIST}}`, "nameservers", `"192.0.2.1"`, `"192.0.2.2"`, "spec.dnsConfig.nameservers"},
		{`{LIST}`, "initContainers", `{"name":"a"}`, `{"name":"b"}`, "spec.initContainers"},
	} {
		podWith := func(items ...string) *jsontree.Node {
			list := `"` + c.field + `":[` + strings.Join(items, ",") + "]"
			pod, err := jsontree.Parse([]byte(`{"spec":`+strings.Replace(c.spec, "LIST", list, 1)+"}"), nil)
			if err != nil {
				t.Fatal(err)
			}
			return pod
		}
		var paths []string
		for _, d := range Differences(podWith(c.first, c.second), podWith(c.second, c.first), "status") {
			paths = append(paths, d.Path)
		}
		if got := strings.Join(paths, ", "); got != c.want {
			t.Errorf("%s and %s change places: got %q, want %q", c.first, c.second, got, c.want)
		}
	}
}
