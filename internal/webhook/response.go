package webhook

import (
	"bytes"
	"encoding/base64"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/injector/injector/internal/jsontree"
	"github.com/injector/injector/pkg/inject"
)

// A verdict is what a route decided.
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

// respond writes the answer to a review, using buffer for room.
func respond(w http.ResponseWriter, buffer *bytes.Buffer, uid string, v *answer, deadline time.Time) {
	buffer.Reset()
	buffer.Grow(base64.StdEncoding.EncodedLen(len(v.patch)) + bytes.MinRead)
	answer := appendResponse(buffer.AvailableBuffer(), uid, v)
	if len(answer) > smallAnswer {
		// A caller that does not read would keep its share of the budgets for ever.
		_ = http.NewResponseController(w).SetWriteDeadline(deadline.Add(writeGrace))
	}
	write(w, http.StatusOK, "application/json", answer)
}

func appendResponse(out []byte, uid string, v *answer) []byte {
	out = append(out, `{"apiVersion":"`+reviewVersion+`","kind":"AdmissionReview","response":{"uid":`...)
	out = jsontree.AppendString(out, uid)
	switch {
	case len(v.denials) > 0:
		out = appendStatus(append(out, `,"allowed":false,"status":`...), v.denials)
	case len(v.patch) > 0:
		out = append(out, `,"allowed":true,"patchType":"JSONPatch","patch":"`...)
		out = append(base64.StdEncoding.AppendEncode(out, v.patch), '"')
	default:
		out = append(out, `,"allowed":true`...)
	}
	if len(v.warnings) > 0 {
		out = append(out, `,"warnings":[`...)
		for _, warning := range v.warnings {
			out = append(jsontree.AppendString(out, oneLine(warning.String())), ',')
		}
		out[len(out)-1] = ']'
	}
	return append(out, "}}"...)
}

func appendStatus(out []byte, denials []inject.Problem) []byte {
	if denials[0].Reason == inject.ReasonMalformed {
		out = append(out, `{"status":"Failure","code":400,"reason":"BadRequest","message":`...)
	} else {
		out = append(out, `{"status":"Failure","code":403,"reason":"Forbidden","message":`...)
	}
	messages := make([]string, len(denials))
	for i, denial := range denials {
		messages[i] = denial.String()
	}
	return append(jsontree.AppendString(out, strings.Join(messages, "; ")), '}')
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
