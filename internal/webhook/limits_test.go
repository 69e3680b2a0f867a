package webhook

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

// listen serves the rig on loopback.
func (r *rig) listen() string {
	server := httptest.NewServer(&r.mux)
	r.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// open starts a POST, and leaves the rest of it to the caller.
func (r *rig) open(address, target, header string) net.Conn {
	r.Helper()
	connection, err := net.Dial("tcp", address)
	r.must(err)
	r.Cleanup(func() { connection.Close() })
	_, err = fmt.Fprintf(connection, "POST %s HTTP/1.1\r\nHost: test\r\n%s\r\n\r\n", target, header)
	r.must(err)
	return connection
}

func (r *rig) answerOn(connection net.Conn) string {
	r.Helper()
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	r.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	r.must(err)
	return response.Status + " " + string(body)
}

func contentLength(size int) string { return fmt.Sprint("Content-Length: ", size) }

func (r *rig) reviewOfSize(size int) []byte {
	body := r.encode(podWith(""))
	return append(body, bytes.Repeat([]byte{' '}, size-len(body))...)
}

func TestBodyLimit(t *testing.T) {
	r := newRig(t, sidecar)
	address := r.listen()
	for size, want := range map[int][]string{maxBody: {"200 OK"}, maxBody + 1: {"413", "8 MiB"}, 3 * maxBody: {"413", "8 MiB"}} {
		body := r.reviewOfSize(size)
		for header, sent := range map[string][]byte{
			contentLength(size):          body,
			"Transfer-Encoding: chunked": fmt.Appendf(nil, "%x\r\n%s\r\n0\r\n\r\n", size, body),
		} {
			connection := r.open(address, "/mutate?timeout=30s", header)
			_, err := connection.Write(sent)
			r.must(err)
			r.wantIn(r.answerOn(connection), want...)
		}
	}
	r.wantIn(r.answerOn(r.open(address, "/mutate?timeout=30s", contentLength(1<<40))), "413")
}

func TestBodyThatDoesNotArrive(t *testing.T) {
	r := newRig(t, sidecar)
	r.wantIn(r.answerOn(r.open(r.listen(), "/mutate?timeout=50ms", contentLength(100))), "408", "deadline")
}

func TestLargeReviewsWaitAndSmallOnesPass(t *testing.T) {
	r := newRig(t, sidecar, func(o *Options) { o.MaxInflightBytes = 1 << 20 })
	address, large := r.listen(), r.reviewOfSize(2<<20)
	holder := r.open(address, "/mutate?timeout=30s", contentLength(len(large)))
	r.await("injector_inflight_bytes 786432", r.scrape)

	r.wantIn(r.answerOn(r.open(address, "/mutate?timeout=50ms", contentLength(len(large)))), "503", "--max-inflight-bytes")
	if r.admit("/mutate", podWith("")).Patch == nil {
		t.Error("a small review was not served")
	}
	waiter := make(chan int)
	go func() { waiter <- r.post("/mutate?timeout=30s", large).Code }()
	_, err := holder.Write(large)
	r.must(err)
	r.wantIn(r.answerOn(holder), "200 OK")
	if status := <-waiter; status != http.StatusOK {
		t.Errorf("the review that waited got HTTP %d", status)
	}
	r.await("injector_inflight_bytes 0\n", r.scrape)
}

func TestTimeAllowed(t *testing.T) {
	for query, want := range map[string]time.Duration{
		"timeout=3s":       2400 * time.Millisecond,
		"a=b&timeout=1s&c": 800 * time.Millisecond,
		"timeout=1h":       24 * time.Second,
		"":                 8 * time.Second,
		"timeout=soon":     8 * time.Second,
		"timeout=-1s":      8 * time.Second,
	} {
		if got := timeAllowed(query); got != want {
			t.Errorf("%q gives %s, want %s", query, got, want)
		}
	}
}

func TestDeadlineEndsRendering(t *testing.T) {
	r := newRig(t, `template: 'metadata: {labels: {a: "{{ range until 5000 }}{{ end }}b"}}'`)
	r.wantIn(r.admit("/mutate?timeout=1ns", podWith("")).Result.String(), "logs", "deadline")
}
