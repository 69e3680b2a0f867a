package webhook

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/injector/injector/internal/watch"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/policy"
	"github.com/injector/injector/pkg/templates"
)

// patched returns the object of a request as /mutate leaves it.
func (r *rig) patched(request *admissionv1.AdmissionRequest) []byte {
	r.Helper()
	patch, err := jsonpatch.DecodePatch(r.admit("/mutate", request).Patch)
	r.must(err)
	object, err := patch.Apply(request.Object.Raw)
	r.must(err)
	return object
}

func TestInjectsOnceAndCounts(t *testing.T) {
	r := newRig(t, sidecar, func(o *Options) {
		o.Lookup = watch.FixedLookup{Namespaces: map[string]templates.Namespace{
			"shop": {Name: "shop", Annotations: map[string]string{"sidecar.injector/logs.level": "debug"}},
		}}
	})
	request := podWith(`"generateName":"web-"`)
	request.Object.Raw = r.patched(request)
	r.wantIn(string(request.Object.Raw), `"args":["debug"]`)
	if again := r.admit("/mutate", request); !again.Allowed || again.Patch != nil {
		t.Errorf("the second call gives %v", again)
	}
	r.wantIn(r.scrape(),
		`injector_requests_total{outcome="patched",reason="",route="mutate"} 1`,
		`injector_template_decisions_total{outcome="applied",reason="",template="logs"} 1`,
		`injector_template_decisions_total{outcome="unchanged",reason="present",template="logs"} 1`,
		`injector_request_duration_seconds_count{route="mutate"} 2`,
		"injector_inflight_bytes 0\n")
	r.wantIn(r.logs(), `"namespace":"shop","name":"web-","dryRun":false,"applied":"logs"`)
}

func TestParallelReviewsGetTheirOwnAnswers(t *testing.T) {
	r := newRig(t, `template: 'metadata: {labels: {copy: "{{ .Pod.metadata.name }}"}}'`)
	var all sync.WaitGroup
	for i := range 200 {
		all.Go(func() {
			r.wantIn(string(r.patched(podWith(fmt.Sprintf(`"name":"pod-%d"`, i)))), fmt.Sprintf(`"copy":"pod-%d"`, i))
		})
	}
	all.Wait()
}

func TestPassesUnchanged(t *testing.T) {
	for name, edit := range map[string]func(*admissionv1.AdmissionRequest){
		"excluded namespace": func(r *admissionv1.AdmissionRequest) { r.Namespace = "kube-system" },
		"subresource":        func(r *admissionv1.AdmissionRequest) { r.SubResource = "eviction" },
		"update":             func(r *admissionv1.AdmissionRequest) { r.Operation, r.OldObject = admissionv1.Update, r.Object },
		"deletion":           func(r *admissionv1.AdmissionRequest) { r.Operation, r.Object.Raw = admissionv1.Delete, nil },
		"another group":      func(r *admissionv1.AdmissionRequest) { r.Kind.Group = "example.com" },
	} {
		t.Run(name, func(t *testing.T) {
			r, request := newRig(t, sidecar), podWith("")
			edit(request)
			for _, route := range []string{"/mutate", "/validate"} {
				if got := r.admit(route, request); !got.Allowed || got.Patch != nil {
					t.Errorf("%s gives %v", route, got)
				}
			}
		})
	}
}

func TestOnlyANodeIsBelievedAboutAMirrorPod(t *testing.T) {
	r := newRig(t, "required: true"+sidecar)
	for _, c := range []struct {
		user, group string
		exempt      bool
	}{
		{"system:node:a", "system:nodes", true},
		{"system:node:a", "developers", false},
		{"admin", "system:nodes", false},
	} {
		request := podWith(`"annotations":{"kubernetes.io/config.mirror":"x"}`)
		request.UserInfo = authenticationv1.UserInfo{Username: c.user, Groups: []string{"system:authenticated", c.group}}
		if exempt := r.admit("/mutate", request).Patch == nil; exempt != c.exempt {
			t.Errorf("%s in %s: exempt is %t", c.user, c.group, exempt)
		}
	}
}

func TestANamespaceIsItsOwnNamespace(t *testing.T) {
	r := newRig(t, "match: {kinds: [Namespace], namespaceSelector: {matchLabels: {team: a}}}\ntemplate: 'metadata: {labels: {seen: x}}'")
	r.wantIn(string(r.patched(creation("Namespace", `"metadata":{"name":"shop","labels":{"team":"a"}}`))), `"seen":"x"`)
}

func TestValuesReachOnlyTheRequester(t *testing.T) {
	r := newRig(t, sidecar)
	denied := r.admit("/mutate", podWith(`"annotations":{"sidecar.injector/logs.level":"hunter2"}`))
	if denied.Allowed || denied.Result.Code != http.StatusForbidden {
		t.Fatalf("got %v", denied)
	}
	r.wantIn(denied.Result.Message, "logs", "hunter2")
	r.wantIn(strings.Join(r.admit("/mutate", podWith(`"annotations":{"sidecar.injector/inject":"hunter2"}`)).Warnings, ""), "hunter2")
	r.post("/mutate", []byte(`{"hunter2":hunter2}`))

	r.wantIn(r.logs(), `"outcome":"denied"`, `"warnings":`, "not-a-review")
	if seen := r.logs() + r.scrape(); strings.Contains(seen, "hunter2") {
		t.Errorf("a value leaked:\n%s", seen)
	}
}

func TestMetricsHaveOnlyTemplatesInUse(t *testing.T) {
	r := newRig(t, sidecar)
	r.admit("/mutate", podWith(`"annotations":{"sidecar.injector/made-up.key":"x","sidecar.injector/skip":"made-up"}`))
	r.admit("/mutate", podWith(`"annotations":{"sidecar.injector/templates":"made-up"}`))
	r.load("next.yaml", sidecar)
	r.admit("/mutate", podWith(""))
	metrics := r.scrape()
	r.wantIn(metrics, `template="next"`)
	if strings.Contains(metrics, "made-up") || strings.Contains(metrics, `template="logs"`) {
		t.Errorf("stale or made-up series:\n%s", metrics)
	}
}

func TestWarningsAreOneLine(t *testing.T) {
	found := answer{warnings: []inject.Problem{{Message: "a\r\nb\x00\xff"}, {Message: "c"}}}
	got := found.response("u").Warnings
	if len(got) != 2 || got[0] != "a  b \uFFFD" {
		t.Errorf("got %q", got)
	}
}

func TestMalformedObjectIsDeniedWithCode400(t *testing.T) {
	r := newRig(t, sidecar)
	for _, object := range []string{`null`, `[]`, `"pod"`, `{"spec":{"containers":"app"}}`} {
		request := podWith("")
		request.Object.Raw = []byte(object)
		if got := r.admit("/mutate", request); got.Allowed || got.Result.Code != http.StatusBadRequest {
			t.Errorf("%s gives %v", object, got)
		}
	}
}

func TestValidateNamesEveryImageAndJudgesUpdatesByTheOldPod(t *testing.T) {
	r := newRig(t, sidecar, func(o *Options) {
		var err error
		if o.Policy.Images, err = policy.ParseAllowList([]string{"example.com"}); err != nil {
			t.Fatal(err)
		}
	})
	request := creation("Pod", `"spec":{"containers":[{"name":"first","image":"nginx"},{"name":"second","image":"redis"}]}`)
	r.wantIn(r.admit("/validate", request).Result.String(), "first", "second", "example.com")
	request.Operation, request.OldObject = admissionv1.Update, request.Object
	if got := r.admit("/validate", request); !got.Allowed {
		t.Errorf("an update of no image gives %v", got)
	}
}

func TestTemplateConfigMapsAreCheckedEvenWhenUnready(t *testing.T) {
	r := newRig(t, "")
	r.check = func(proposed, old *corev1.ConfigMap) error {
		if old != nil {
			return nil
		}
		return errors.New(proposed.Namespace + ": " + proposed.Data["a.yaml"])
	}
	labelled := creation("ConfigMap", `"metadata":{"labels":{"sidecar.injector/templates":"true"}},"data":{"a.yaml":"text"}`)
	plain := creation("ConfigMap", `"data":{"a.yaml":"text"}`)
	r.wantIn(r.admit("/validate", labelled).Result.String(), "shop: text")

	update := func(from, to *admissionv1.AdmissionRequest) bool {
		request := *to
		request.Operation, request.OldObject = admissionv1.Update, from.Object
		return r.admit("/validate", &request).Allowed
	}
	if update(plain, labelled) || !update(labelled, labelled) || !update(labelled, plain) {
		t.Error("the old object must count only if it is labelled, and removing the label must pass")
	}
	malformed := creation("ConfigMap", `"metadata":{"labels":{"sidecar.injector/templates":"true"}},"data":[]`)
	if got := r.admit("/validate", malformed); got.Allowed || got.Result.Code != http.StatusBadRequest {
		t.Errorf("got %v", got)
	}
}

func TestNoVerdictBeforeTemplatesLoad(t *testing.T) {
	r := newRig(t, "")
	for _, route := range []string{"/mutate", "/validate"} {
		if got := r.post(route, r.encode(podWith(""))); got.Code != http.StatusServiceUnavailable {
			t.Errorf("%s gives HTTP %d", route, got.Code)
		}
	}
}

func TestPanicIsAnsweredAndReleasesItsShare(t *testing.T) {
	r := newRig(t, sidecar)
	r.check = func(*corev1.ConfigMap, *corev1.ConfigMap) error { panic("hunter2") }
	if got := r.post("/validate", r.encode(creation("ConfigMap", `"metadata":{"labels":{"sidecar.injector/templates":"true"}}`))); got.Code != http.StatusInternalServerError {
		t.Errorf("got HTTP %d", got.Code)
	}
	r.wantIn(r.scrape(), `reason="panic"`, "injector_inflight_bytes 0\n")
	if log := r.logs(); !strings.Contains(log, "handler_test.go") || strings.Contains(log, "hunter2") {
		t.Errorf("want the stack and no value:\n%s", log)
	}
}

func TestDrainClosesConnections(t *testing.T) {
	r := newRig(t, sidecar)
	for _, want := range []string{"", "close"} {
		if got := r.post("/mutate", r.encode(podWith(""))); got.Code != http.StatusOK || got.Header().Get("Connection") != want {
			t.Errorf("got HTTP %d with %v", got.Code, got.Header())
		}
		r.Drain()
	}
}

func TestOnlyPostIsServed(t *testing.T) {
	answer := httptest.NewRecorder()
	newRig(t, sidecar).mux.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/mutate", nil))
	if answer.Code != http.StatusMethodNotAllowed {
		t.Errorf("got HTTP %d", answer.Code)
	}
}
