package render

import (
	"sync"

	"github.com/injector/injector/internal/render/value"
)

const (
	maxSkeletons = 64
	// maxKept is the most skeleton text that is kept from one request to the next: as much as a file can have.
	maxKept = 256 << 10
)

// skeletonCache keeps a template's parsed skeletons. Pods that take the same
// branches share one, whatever their values, so requests seldom parse YAML.
type skeletonCache struct {
	mutex  sync.RWMutex
	parsed map[string]*value.Node
	// size is that of their text, and stays within limit.
	size, limit int
}

func (c *skeletonCache) parse(text []byte) (*value.Node, *value.Error) {
	c.mutex.RLock()
	root := c.parsed[string(text)]
	c.mutex.RUnlock()
	if root != nil {
		return root, nil
	}
	key := string(text)
	root, err := value.ParseSkeleton(key)
	if err != nil || len(key) > c.limit {
		return root, err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.size += len(key)
	if c.parsed == nil || len(c.parsed) >= maxSkeletons || c.size > c.limit {
		c.parsed, c.size = map[string]*value.Node{}, len(key)
	}
	c.parsed[key] = root
	return root, nil
}
