// Package seeded makes property tests repeatable. They have the same cases on
// every run, unless the variable INJECTOR_TEST_SEED asks for others.
package seeded

import (
	"cmp"
	"flag"
	"os"
	"strconv"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

// Seed returns the seed for a test that makes its own cases.
func Seed(tb testing.TB) uint64 {
	tb.Helper()
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("INJECTOR_TEST_SEED"), "1"), 10, 64)
	if err != nil {
		tb.Fatalf("INJECTOR_TEST_SEED must be a whole number: %v", err)
	}
	return seed
}

// seedFlag guards rapid's flag, which tests that run in parallel share.
var seedFlag sync.Once

// Check is rapid.Check with that seed. The flag -rapid.seed, which a failure prints, goes before it.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	seed := strconv.FormatUint(Seed(t), 10)
	var err error
	seedFlag.Do(func() {
		if flag.Lookup("rapid.seed").Value.String() == "0" {
			err = flag.Set("rapid.seed", seed)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, property)
}
