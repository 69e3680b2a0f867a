package inject_test

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/internal/podspec"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

const statusKey = "sidecar.injector/status"

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
	Context() context.Context
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// set maps a template's name to its body. A header may go before a line "---".
type set map[string]string

func (s set) injector(t failer) inject.Injector {
	t.Helper()
	var files []templates.File
	for _, name := range slices.Sorted(maps.Keys(s)) {
		header, body, found := strings.Cut(s[name], "\n---\n")
		if !found {
			header, body = "", header
		}
		text := header + "\ntemplate: |\n  " + strings.ReplaceAll(body, "\n", "\n  ")
		files = append(files, templates.File{Name: name + ".yaml", Text: []byte(text)})
	}
	loaded, err := templates.Load(files)
	must(t, err)
	return inject.Injector{Templates: loaded, ExcludeNamespaces: []string{"kube-system"}}
}

func toJSON(t failer, text string) []byte {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	must(t, err)
	return data
}

// pod lays YAML over a pod with one container, and app over that container.
func pod(t failer, over, app string) []byte {
	t.Helper()
	container, err := jsonpatch.MergePatch([]byte(`{"name":"app","image":"app:1"}`), toJSON(t, "{"+app+"}"))
	must(t, err)
	data, err := jsonpatch.MergePatch([]byte(`{"metadata":{"name":"web"},"spec":{"containers":[`+string(container)+`]}}`), toJSON(t, "{"+over+"}"))
	must(t, err)
	return data
}

func patched(t failer, object, patch []byte) []byte {
	t.Helper()
	if len(patch) == 0 {
		return object
	}
	decoded, err := jsonpatch.DecodePatch(patch)
	must(t, err)
	result, err := decoded.Apply(object)
	must(t, err)
	return result
}

func parse(t failer, object []byte) *jsontree.Node {
	t.Helper()
	root, err := inject.Parse(object)
	must(t, err)
	return root
}

func request(t failer, object []byte) inject.Request {
	t.Helper()
	return inject.Request{Object: parse(t, object), Kind: "Pod", Operation: "CREATE", Namespace: templates.Namespace{Name: "shop"}}
}

// admit returns the object as the API server would have it after the call.
func admit(t failer, injector inject.Injector, req inject.Request) ([]byte, inject.Result) {
	t.Helper()
	sent := req.Object.JSON()
	result := injector.Inject(t.Context(), req)
	after := patched(t, sent, result.Patch)
	sameJSON(t, "the patched object and the edited one", after, req.Object.JSON())
	return after, result
}

func sameJSON(t failer, what string, want, got []byte) {
	t.Helper()
	decode := func(data []byte) (value any) {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		must(t, decoder.Decode(&value))
		return value
	}
	if diff := cmp.Diff(decode(want), decode(got)); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// at follows a path of keys and indexes, split at spaces. A * takes every item.
func at(n *jsontree.Node, path string) []byte {
	step, rest, _ := strings.Cut(path, " ")
	index, err := strconv.Atoi(step)
	switch {
	case path == "" || n == nil:
		return n.JSON()
	case step == "*":
		var items [][]byte
		for _, item := range n.Items() {
			items = append(items, at(item, rest))
		}
		return slices.Concat([]byte("["), bytes.Join(items, []byte(",")), []byte("]"))
	case err == nil && index < n.Len():
		return at(n.Items()[index], rest)
	}
	return at(n.Get(step), rest)
}

// stripped returns an object without its status annotation.
func stripped(t failer, object []byte) []byte {
	t.Helper()
	root := parse(t, object)
	if annotations := root.Get("metadata", "annotations"); annotations != nil {
		annotations.Delete(statusKey)
	}
	return root.JSON()
}

// A scenario is one admission and what must come of it.
type scenario struct {
	templates set
	pod, app  string
	images    podspec.Images
	edit      func(*inject.Request)
	// between is a JSON patch that another webhook makes before a second call,
	// to which the expectations then apply, with the templates of later if given.
	between string
	later   set

	want      map[string]string // YAML by path
	unchanged bool
	denial    string
	warning   string // the only one
	replaces  bool   // undo cannot give the pod back
}

func runScenarios(t *testing.T, scenarios map[string]scenario) {
	t.Helper()
	for name, s := range scenarios {
		t.Run(name, s.run)
	}
}

func (s scenario) run(t *testing.T) {
	injector, sent := s.templates.injector(t), pod(t, s.pod, s.app)
	call := func(object []byte, explain bool) ([]byte, inject.Result) {
		req := request(t, object)
		injector.Images = s.images
		if req.Explain = explain; s.edit != nil {
			s.edit(&req)
		}
		return admit(t, injector, req)
	}
	if s.between != "" {
		sent, _ = call(sent, false)
		if sent = patched(t, sent, toJSON(t, s.between)); s.later != nil {
			injector = s.later.injector(t)
		}
	}
	got, result := call(sent, false)
	s.checkAccount(t, result)
	for path, want := range s.want {
		sameJSON(t, path, toJSON(t, want), at(parse(t, got), path))
	}
	explained, _ := call(sent, true)
	sameJSON(t, "with Explain", got, explained)
	if result.Denial != nil {
		return
	}

	if _, again := call(got, false); again.Denial != nil || len(again.Patch) > 0 {
		t.Errorf("a second call gives %v %s", again.Denial, again.Patch)
	}
	if s.edit == nil {
		if unmet := injector.Unmet(t.Context(), request(t, got)); len(unmet) > 0 {
			t.Errorf("the injected pod is not valid: %v", unmet)
		}
	}
	if s.between == "" && !s.unchanged {
		root := parse(t, got)
		if undone := injector.Undo(root); s.replaces != (len(undone.Unrestored) > 0) {
			t.Errorf("not restored: %q", undone.Unrestored)
		} else if !s.replaces && !bytes.Contains(sent, []byte(statusKey)) {
			sameJSON(t, "undone", sent, root.JSON())
		}
	}
}

func (s scenario) checkAccount(t *testing.T, result inject.Result) {
	t.Helper()
	if (result.Denial != nil) != (s.denial != "") || (result.Denial != nil && !strings.Contains(result.Denial.String(), s.denial)) {
		t.Fatalf("denial %v, want %q", result.Denial, s.denial)
	}
	if (len(result.Patch) == 0) != (s.unchanged || s.denial != "") {
		t.Errorf("patch %q", result.Patch)
	}
	if len(result.Warnings) != min(1, len(s.warning)) || (s.warning != "" && !strings.Contains(result.Warnings[0].String(), s.warning)) {
		t.Errorf("warnings %v, want %q", result.Warnings, s.warning)
	}
}
