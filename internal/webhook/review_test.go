package webhook

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/policy"
)

func notReviews() []string {
	const envelope = `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview"`
	return []string{
		"", "null", "[]", "{}", "kind: AdmissionReview", envelope, envelope + "}",
		envelope + `,"request":null}`, envelope + `,"request":[]}`, envelope + `,"request":{}}`, envelope + `,"request":{"uid":1}}`,
		envelope + `,"request":{"uid":"1"}}`,
		envelope + `,"request":{"uid":"1","kind":{"kind":"Pod"},"operation":"CREATE"}}{}`,
		`{"apiVersion":"admission.k8s.io/v1beta1","kind":"AdmissionReview","request":{"uid":"1","kind":{"kind":"Pod"},"operation":"CREATE"}}`,
		strings.Repeat("[", 100_000),
	}
}

func TestWhatIsNotAReviewGetsHTTP400(t *testing.T) {
	r := newRig(t, sidecar)
	for _, body := range notReviews() {
		for _, route := range []string{"/mutate", "/validate"} {
			if got := r.post(route, []byte(body)); got.Code != http.StatusBadRequest || !strings.Contains(got.Body.String(), "AdmissionReview") {
				t.Errorf("%s with %.100q gives HTTP %d: %s", route, body, got.Code, got.Body)
			}
		}
	}
}

// Any body gets HTTP 400 or a well-formed answer with its uid, and no panic.
func FuzzReview(f *testing.F) {
	r := newRig(f, "required: true"+sidecar, func(o *Options) {
		var err error
		if o.Policy.Images, err = policy.ParseAllowList([]string{"example.com"}); err != nil {
			f.Fatal(err)
		}
		o.Log = slog.New(slog.DiscardHandler)
	})
	r.check = acceptAll
	for _, body := range notReviews() {
		f.Add([]byte(body[:min(len(body), 500)]))
	}
	update := podWith(`"name":"a","annotations":{"sidecar.injector/inject":"perhaps"},` + ownedByWeb)
	f.Add(r.encode(update))
	update.Object.Raw = r.patched(update)
	f.Add(r.encode(update))
	update.Operation, update.OldObject = "UPDATE", update.Object
	f.Add(r.encode(update))
	f.Add(r.encode(creation("Namespace", `"metadata":{"labels":{"a":"b"}}`)))
	f.Add(r.encode(creation("ConfigMap", `"metadata":{"labels":{"sidecar.injector/templates":"true"}},"data":{"a":"b"}`)))

	f.Fuzz(func(t *testing.T, body []byte) {
		checker := &rig{TB: t}
		for _, route := range []string{"/mutate", "/validate"} {
			answer := r.post(route, body)
			if answer.Code == http.StatusBadRequest {
				continue
			}
			review, err := readReview(new(jsontree.Arena), body, nil)
			if answer.Code != http.StatusOK || err != nil || !json.Valid(body) {
				t.Fatalf("%s gives HTTP %d: %s", route, answer.Code, answer.Body)
			}
			response := checker.decode(answer.Body, string([]rune(review.uid)))
			if response.Patch != nil && !json.Valid(response.Patch) || strings.Contains(response.Result.String(), "internal error") {
				t.Fatalf("%s gives %v", route, response)
			}
		}
	})
}

// The cost of a request beside that of its injection.
func BenchmarkSkippedReview(b *testing.B) {
	r := newRig(b, sidecar, func(o *Options) { o.Log = slog.New(slog.DiscardHandler) })
	pod := podWith("")
	pod.Namespace = "kube-system"
	body := strings.NewReader("")
	text, request := string(r.encode(pod)), httptest.NewRequest(http.MethodPost, "/mutate?timeout=3s", body)
	request.ContentLength = int64(len(text))
	answer := &httptest.ResponseRecorder{}
	b.ReportAllocs()
	for b.Loop() {
		body.Reset(text)
		r.mux.ServeHTTP(answer, request)
	}
}
