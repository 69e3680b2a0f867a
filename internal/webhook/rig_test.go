package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/injector/injector/internal/watch"
	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/policy"
	"github.com/injector/injector/pkg/templates"
)

const rigInflightBytes = 16 << 20

const sidecar = `
params:
  level: {default: info, enum: [info, debug]}
template: |
  spec:
    containers:
    - {name: logs, image: example.com/logs, args: [{{ .Params.level }}]}
`

// fixedSource is a Source that a test sets.
type fixedSource struct {
	set   atomic.Pointer[templates.Set]
	check func(proposed, old *corev1.ConfigMap) error
}

func (s *fixedSource) Templates() *templates.Set { return s.set.Load() }

func (s *fixedSource) Check(_ context.Context, proposed, old *corev1.ConfigMap) error {
	return s.check(proposed, old)
}

func acceptAll(_, _ *corev1.ConfigMap) error { return nil }

// A rig is a Handler with its log and metrics.
type rig struct {
	*Handler
	testing.TB
	fixedSource
	mux      http.ServeMux
	registry *prometheus.Registry
	logMutex sync.Mutex
	log      bytes.Buffer
}

// newRig serves the template logs, unless text is empty.
func newRig(tb testing.TB, text string, edits ...func(*Options)) *rig {
	tb.Helper()
	r := &rig{TB: tb, registry: prometheus.NewRegistry()}
	if text != "" {
		r.load("logs.yaml", text)
	}
	options := Options{
		Policy: policy.Policy{Injector: inject.Injector{Prefix: inject.DefaultPrefix, Label: inject.DefaultLabel, ExcludeNamespaces: []string{"kube-system"}}},
		Source: &r.fixedSource, Lookup: watch.FixedLookup{}, MaxInflightBytes: rigInflightBytes,
		Log: slog.New(slog.NewJSONHandler(r, &slog.HandlerOptions{Level: slog.LevelDebug})), Metrics: r.registry,
	}
	for _, edit := range edits {
		edit(&options)
	}
	r.Handler = New(options)
	r.Register(&r.mux)
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) load(name, text string) {
	r.Helper()
	set, err := templates.Load([]templates.File{{Name: name, Text: []byte(text)}})
	r.must(err)
	r.set.Store(set)
}

func (r *rig) Write(line []byte) (int, error) {
	r.logMutex.Lock()
	defer r.logMutex.Unlock()
	return r.log.Write(line)
}

func (r *rig) logs() string {
	r.logMutex.Lock()
	defer r.logMutex.Unlock()
	return r.log.String()
}

func (r *rig) scrape() string {
	answer := httptest.NewRecorder()
	promhttp.HandlerFor(r.registry, promhttp.HandlerOpts{}).ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/", nil))
	return answer.Body.String()
}

func (r *rig) post(target string, body []byte) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	r.mux.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, target, bytes.NewReader(body)))
	return answer
}

// admit sends a review, and checks the form of the answer.
func (r *rig) admit(target string, request *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
	r.Helper()
	answer := r.post(target, r.encode(request))
	if answer.Code != http.StatusOK || answer.Header().Get("Content-Length") != fmt.Sprint(answer.Body.Len()) {
		r.Fatalf("HTTP %d %v: %s", answer.Code, answer.Header(), answer.Body)
	}
	return r.decode(answer.Body, string(request.UID))
}

func (r *rig) encode(request *admissionv1.AdmissionRequest) []byte {
	r.Helper()
	body, err := json.Marshal(admissionv1.AdmissionReview{TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"}, Request: request})
	r.must(err)
	return body
}

func (r *rig) decode(body io.Reader, uid string) *admissionv1.AdmissionResponse {
	r.Helper()
	var review admissionv1.AdmissionReview
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields()
	r.must(decoder.Decode(&review))
	response := review.Response
	if review.APIVersion != "admission.k8s.io/v1" || review.Kind != "AdmissionReview" || string(response.UID) != uid ||
		(response.Patch != nil) != (response.PatchType != nil) || response.Allowed != (response.Result == nil) {
		r.Fatalf("malformed answer: %v", review)
	}
	return response
}

func (r *rig) wantIn(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// await waits until got returns a text that contains want.
func (r *rig) await(want string, got func() string) {
	r.Helper()
	for deadline := time.Now().Add(time.Minute); !strings.Contains(got(), want); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("%q is not in:\n%s", want, got())
		}
	}
}

// creation is a request to create an object of a core kind in the namespace shop.
func creation(kind, members string) *admissionv1.AdmissionRequest {
	return &admissionv1.AdmissionRequest{
		UID: "uid-\"1\"", Kind: metav1.GroupVersionKind{Version: "v1", Kind: kind}, Namespace: "shop", Operation: admissionv1.Create,
		Object: runtime.RawExtension{Raw: fmt.Appendf(nil, `{"apiVersion":"v1","kind":%q,%s}`, kind, members)},
	}
}

func podWith(metadata string) *admissionv1.AdmissionRequest {
	return creation("Pod", `"metadata":{`+metadata+`},"spec":{"containers":[{"name":"app","image":"example.com/app"}]}`)
}
