package webhook

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/injector/injector/pkg/inject"
)

// An answer is what a route decided.
type answer struct {
	skipped           inject.Reason
	denials, warnings []inject.Problem
	decisions         []inject.Decision
	patch             []byte
}

const (
	// An answer up to this size fits in the kernel's buffer, so writing it does not wait.
	smallAnswer = 16 << 10
	// writeGrace is how long after the deadline a caller may still read a larger one.
	writeGrace = 2 * time.Second
)

// respond writes the answer to a review, with buffer as its scratch memory.
func respond(w http.ResponseWriter, buffer *bytes.Buffer, uid string, a *answer, deadline time.Time) {
	review := admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: reviewVersion, Kind: "AdmissionReview"},
		Response: a.response(uid),
	}
	buffer.Reset()
	_ = json.NewEncoder(buffer).Encode(&review) // Neither these types nor a buffer can fail.
	if buffer.Len() > smallAnswer {
		// A caller that does not read would keep its share of the budgets for ever.
		_ = http.NewResponseController(w).SetWriteDeadline(deadline.Add(writeGrace))
	}
	write(w, http.StatusOK, "application/json", bytes.TrimSuffix(buffer.Bytes(), []byte("\n")))
}

func (a *answer) response(uid string) *admissionv1.AdmissionResponse {
	response := &admissionv1.AdmissionResponse{UID: types.UID(uid), Allowed: len(a.denials) == 0}
	switch {
	case len(a.denials) > 0:
		response.Result = denialStatus(a.denials)
	case len(a.patch) > 0:
		response.Patch, response.PatchType = a.patch, new(admissionv1.PatchTypeJSONPatch)
	}
	for _, warning := range a.warnings {
		response.Warnings = append(response.Warnings, oneLine(warning.String()))
	}
	return response
}

func denialStatus(denials []inject.Problem) *metav1.Status {
	messages := make([]string, len(denials))
	for i, denial := range denials {
		messages[i] = denial.String()
	}
	status := &metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden,
		Message: strings.Join(messages, "; "),
	}
	if denials[0].Reason == inject.ReasonMalformed {
		status.Code, status.Reason = http.StatusBadRequest, metav1.StatusReasonBadRequest
	}
	return status
}

// oneLine replaces control characters, for which the API server drops a warning.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// refuse answers at once and then reads what is left of the body, until the
// deadline at most: a client that is still sending would otherwise see a broken
// connection in place of the answer.
func refuse(w http.ResponseWriter, r *http.Request, refused *refusal) {
	connection := http.NewResponseController(w)
	duplex := connection.EnableFullDuplex() == nil
	w.Header().Set("Connection", "close")
	write(w, refused.status, "text/plain; charset=utf-8", []byte(refused.message+"\n"))
	if duplex && connection.Flush() == nil {
		_, _ = io.Copy(io.Discard, r.Body)
	}
}

func write(w http.ResponseWriter, status int, contentType string, body []byte) {
	header := w.Header()
	header["Date"] = nil // The API server has no use for it, and net/http would format it for every answer.
	header["Content-Type"] = []string{contentType}
	header["Content-Length"] = []string{strconv.Itoa(len(body))}
	w.WriteHeader(status)
	_, _ = w.Write(body) // A caller that has gone cannot be told.
}
