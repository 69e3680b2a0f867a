package webhook

import (
	"bytes"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
)

// A body says little about the memory that its review takes: 23 KB of
// containers can get a patch of 4 MiB, and the three bytes `{},` become a node
// and a map. So a review claims an estimate before it is parsed, and adds to it
// as its templates render and its patch grows.
//
// A claim that cannot grow at once does not wait, since two that waited for
// each other's memory would never finish. The review drops all but its body,
// waits for a claim that is sure to be enough, and starts again.

// These are estimates of live memory, in bytes.
const (
	// workPerInflightByte sizes the budget for work: 96 MiB at the default.
	workPerInflightByte = 6

	// The text of the tree, and a patch and an answer of the usual proportions.
	perBodyByte = 5
	// A node and its place in a list, and the map that a template sees for an object.
	perValue  = 100
	perObject = 250
	// An edit's nodes and ledger entry, its text in a growing patch, and that as base64.
	perReservedByte = 12

	minWork = 64 << 10
	// Work up to this size is never queued behind larger work.
	smallWork = 2 << 20
)

// maxValues keeps one review within the budget's large lane. The update of a
// pod of the largest size that can be stored has about 250,000.
const maxValues = 400_000

// A workClaim is the memory that one review may use.
type workClaim struct {
	budget *budget
	share  share
	// parsing is the estimate for the review itself, and need that and all that was reserved.
	parsing, need int64
	// short means that a reservation failed, so what was decided since is void.
	short bool
}

// estimate returns the memory that it takes to read all of a body.
func estimate(body []byte) (int64, *refusal) {
	// Every value but the first follows one of these, which are counted many times
	// faster than JSON is parsed. Those within strings only make the estimate too high.
	objects := bytes.Count(body, []byte("{"))
	values := objects + bytes.Count(body, []byte("[")) + bytes.Count(body, []byte(","))
	if values > maxValues && hasTooManyValues(body) {
		return 0, &refusal{http.StatusRequestEntityTooLarge, "too-large", "the review has more than the limit of 400,000 JSON values"}
	}
	return int64(perBodyByte*len(body) + perValue*values + perObject*objects), nil
}

// hasTooManyValues counts exactly, as far as body is valid.
func hasTooManyValues(body []byte) bool {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for values := 0; values <= maxValues; {
		within, read := decoder.StackIndex(decoder.StackDepth())
		token, err := decoder.ReadToken()
		if err != nil {
			return false
		}
		isName := within == '{' && read%2 == 0
		if !isName && token.Kind() != ']' {
			values++
		}
	}
	return true
}

// laneFor returns the lane that work of a size belongs in.
func (c *workClaim) laneFor(size int64) *lane {
	if size <= c.smallLimit() {
		return &c.budget.small
	}
	return &c.budget.large
}

func (c *workClaim) smallLimit() int64 { return min(smallWork, c.budget.small.size) }

// next returns what the next attempt at the review must wait for: first its
// estimate, then all that small work can have, and last the whole large lane,
// whose holder is refused nothing.
func (c *workClaim) next() int64 {
	switch {
	case !c.short:
		return max(c.parsing, minWork)
	case c.need <= c.smallLimit():
		return c.smallLimit()
	}
	return c.budget.large.size
}

// restart gives up what the claim holds, and returns what the next attempt needs.
func (c *workClaim) restart() (*lane, int64) {
	size := c.next()
	c.share.release()
	c.need, c.short = c.parsing, false
	return c.laneFor(size), size
}

// reserve is inject.Request.Reserve. It does not wait.
func (c *workClaim) reserve(bytes int) bool {
	c.need += perReservedByte * int64(bytes)
	if c.need > c.share.size && !c.short {
		c.short = !c.share.resize(c.laneFor(c.need), c.need)
	}
	return !c.short
}
