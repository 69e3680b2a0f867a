package render

import (
	"sync"

	"github.com/injector/injector/internal/render/value"
)

const maxSkeletons = 64

// skeletonCache keeps a template's parsed skeletons. Pods that take the same
// branches share one, whatever their values, so requests seldom parse YAML.
type skeletonCache struct {
	mutex  sync.RWMutex
	parsed map[string]*value.Node
	// size is an estimate of their memory, and stays within limit.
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
	if err != nil {
		return root, err
	}
	size := len(key) + root.Weight()
	if size > c.limit {
		return root, nil
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.size += size
	if c.parsed == nil || len(c.parsed) >= maxSkeletons || c.size > c.limit {
		c.parsed, c.size = map[string]*value.Node{}, size
	}
	c.parsed[key] = root
	return root, nil
}
