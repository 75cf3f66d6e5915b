// Package cache is a least-recently-used cache with a cap in bytes.
package cache

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// overhead is what an entry's place in the list and the map takes.
const overhead = 128

// An LRU is safe for concurrent use.
type LRU[K comparable, V any] struct {
	weigh func(K, V) int

	mu          sync.Mutex
	entries     *simplelru.LRU[K, V]
	size, limit int
}

// New returns a cache of at most limit bytes. Weigh returns the bytes of a key and its
// value, which must not change while they are cached.
func New[K comparable, V any](limit int, weigh func(K, V) int) *LRU[K, V] {
	c := &LRU[K, V]{limit: limit, weigh: func(k K, v V) int { return weigh(k, v) + overhead }}
	c.Purge()
	return c
}

// Get returns a value, and marks it as used.
func (c *LRU[K, V]) Get(key K) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries.Get(key)
}

// Peek returns a value without marking it.
func (c *LRU[K, V]) Peek(key K) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries.Peek(key)
}

// Add replaces the key's value. One that is larger than the cache is not kept.
func (c *LRU[K, V]) Add(key K, value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.add(key, value)
}

// GetOrAdd returns the key's value, which is the given one if it had none.
func (c *LRU[K, V]) GetOrAdd(key K, value V) V {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known, ok := c.entries.Get(key); ok {
		return known
	}
	c.add(key, value)
	return value
}

func (c *LRU[K, V]) add(key K, value V) {
	c.entries.Remove(key)
	weight := c.weigh(key, value)
	if weight > c.limit {
		return
	}
	c.entries.Add(key, value)
	for c.size += weight; c.size > c.limit; {
		c.entries.RemoveOldest()
	}
}

// Remove drops a key.
func (c *LRU[K, V]) Remove(key K) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
}

// Keys returns the keys, the least recently used first.
func (c *LRU[K, V]) Keys() []K {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries.Keys()
}

// Values returns the values, the least recently used first.
func (c *LRU[K, V]) Values() []V {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries.Values()
}

// Grow raises the cap to at least limit bytes.
func (c *LRU[K, V]) Grow(limit int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.limit = max(c.limit, limit)
}

// Purge drops everything, with the map that held it.
func (c *LRU[K, V]) Purge() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.size = 0
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(k K, v V) { c.size -= c.weigh(k, v) }) // fails only for a size under 1
}
