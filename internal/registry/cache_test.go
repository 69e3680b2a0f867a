package registry

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/injector/injector/internal/podspec"
)

// fill puts images in a cache, each with ten variables of a size.
func fill(c *cache, images, size int) {
	for at := range images {
		platform := podspec.ImagePlatform{OS: "linux", Entrypoint: []string{"/server"}}
		for range 10 {
			platform.Env = append(platform.Env, strings.Repeat("x", size))
		}
		c.put(numbered(at), &answer{config: podspec.ImageConfig{State: podspec.ImageKnown, Platforms: []podspec.ImagePlatform{platform}}})
	}
}

func numbered(at int) string { return fmt.Sprintf("example.com/shop/web:%d", at) }

func TestTheCacheDropsWhatWasUsedLongestAgo(t *testing.T) {
	c := newCache()
	fill(c, 10_000, 60)
	if c.get(numbered(0)) == nil {
		t.Error("10,000 ordinary images do not fit")
	}
	fill(c, 10_000, 1000)
	if c.known.bytes > maxCacheBytes || c.get(numbered(0)) != nil || c.get(numbered(9999)) == nil {
		t.Errorf("it holds %d bytes in %d images", c.known.bytes, c.known.answers.Len())
	}
}

func TestMadeUpNamesPushOutNoKnownImage(t *testing.T) {
	c := newCache()
	fill(c, 1, 60)
	for at := range 100_000 {
		c.put(numbered(at+1), &answer{})
	}
	if c.get(numbered(0)) == nil || c.unknown.bytes > c.unknown.limit {
		t.Errorf("the known image is gone, or the others take %d bytes", c.unknown.bytes)
	}
}

// BenchmarkCacheMemory gives the live memory of a cache that has seen 10,000 images.
func BenchmarkCacheMemory(b *testing.B) {
	live := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / (1 << 20)
	}
	for _, size := range []int{60, 12_000} {
		b.Run(fmt.Sprintf("%d bytes of variables", 10*size), func(b *testing.B) {
			for b.Loop() {
				before, c := live(), newCache()
				fill(c, 10_000, size)
				b.ReportMetric(live()-before, "MiB")
				runtime.KeepAlive(c)
			}
		})
	}
}
