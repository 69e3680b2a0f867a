package webhook

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// reserving adds the route /reserve. It reserves, in steps, as many bytes as
// the pod's name says, and calls held once it has them all.
func (r *rig) reserving(held func(bytes int)) {
	const step = 16 << 10
	r.mux.Handle("POST /reserve", r.route("reserve", func(_ context.Context, review *review) (answer, *refusal) {
		var bytes int
		_, err := fmt.Sscan(review.name(), &bytes)
		r.must(err)
		for range bytes / step {
			if !review.Reserve(step) {
				return answer{skipped: "void"}, nil
			}
		}
		held(bytes)
		return answer{}, nil
	}))
}

func (r *rig) reserve(bytes int, timeout string) int {
	return r.post("/reserve?timeout="+timeout, r.encode(podWith(fmt.Sprintf(`"name":"%d"`, bytes)))).Code
}

func TestGrowingReviewsAllFinishWithinTheBudget(t *testing.T) {
	r := newRig(t, sidecar)
	var total atomic.Int64
	r.reserving(func(bytes int) {
		defer total.Add(-int64(bytes))
		if now := total.Add(int64(bytes)); now*perReservedByte > rigInflightBytes*workPerInflightByte {
			t.Errorf("%d bytes are reserved at once", now)
		}
		r.scrape() // Others get a turn meanwhile.
	})
	var all sync.WaitGroup
	for i := range 300 {
		all.Go(func() {
			if status := r.reserve([]int{4 << 20, 1 << 20, 128 << 10}[i%3], "30s"); status != http.StatusOK {
				t.Errorf("HTTP %d", status)
			}
		})
	}
	all.Wait()
	metrics := r.scrape()
	r.wantIn(metrics, "injector_inflight_bytes 0\n", `injector_requests_total{outcome="allowed",reason="",route="reserve"} 300`)
	if strings.Contains(metrics, "void") {
		t.Errorf("an attempt that was cut short was answered:\n%s", metrics)
	}
}

func TestOrdinaryPodsPassAQueueOfGrowingOnes(t *testing.T) {
	r := newRig(t, sidecar, func(o *Options) { o.MaxInflightBytes = 1 << 20 })
	entered, leave := make(chan bool, 100), make(chan bool)
	r.reserving(func(int) {
		entered <- true
		<-leave
	})
	statuses := make(chan int)
	send := func() { statuses <- r.reserve(4<<20, "30s") }
	go send()
	<-entered
	if status := r.reserve(4<<20, "50ms"); status != http.StatusServiceUnavailable {
		t.Errorf("a review that finds no room gets HTTP %d", status)
	}

	// The small lane has room for 16 bodies, and the large one for 48.
	const sent, waiting = 60, 48
	for range sent {
		go send()
	}
	for range sent - waiting {
		if status := <-statuses; status != http.StatusServiceUnavailable {
			t.Errorf("a review with no place to wait gets HTTP %d", status)
		}
	}
	r.wantIn(string(r.patched(podWith(""))), `"name":"logs"`)

	close(leave)
	for range waiting + 1 {
		if status := <-statuses; status != http.StatusOK {
			t.Errorf("a review that waited gets HTTP %d", status)
		}
	}
	r.await("injector_inflight_bytes 0\n", r.scrape)
	r.wantIn(r.scrape(), `reason="overloaded"`)
}

func TestValueLimitCountsValuesAndNotText(t *testing.T) {
	r := newRig(t, sidecar)
	for name, c := range map[string]struct {
		extra string
		want  int
	}{
		"too many":         {"[" + strings.Repeat("{},", maxValues) + "0]", http.StatusRequestEntityTooLarge},
		"just enough":      {"[" + strings.Repeat(`{"a":[]},`, maxValues/2-50) + "0]", http.StatusOK},
		"commas in a text": {`"` + strings.Repeat("{[,", maxValues) + `"`, http.StatusOK},
	} {
		if got := r.post("/mutate?timeout=30s", r.encode(podWith(`"extra":`+c.extra))); got.Code != c.want {
			t.Errorf("%s: HTTP %d: %.200s", name, got.Code, got.Body)
		}
	}
}
