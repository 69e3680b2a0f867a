package merge

import "testing"

func TestIsBelow(t *testing.T) {
	for _, c := range []struct {
		path, folder string
		want         bool
	}{{"/data/cache", "/data", true}, {"/database", "/data", false}, {"/data", "/data", false}, {"/data", "/", true}, {"/", "/", false}} {
		same(t, c.path+" below "+c.folder, isBelow(c.path, c.folder), c.want)
	}
}
