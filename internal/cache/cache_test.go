package cache

import (
	"slices"
	"strings"
	"testing"
)

func TestTheLeastRecentlyUsedGoWhenTheBytesRunOut(t *testing.T) {
	c := New(3*(100+overhead), func(_, value string) int { return len(value) })
	add := func(key string, bytes int) { c.Add(key, strings.Repeat("x", bytes)) }
	want := func(keys ...string) {
		t.Helper()
		if got := c.Keys(); !slices.Equal(got, keys) {
			t.Errorf("it holds %q, want %q", got, keys)
		}
	}
	for _, key := range []string{"a", "b", "c", "c"} {
		add(key, 100)
	}
	c.Get("a")
	want("b", "c", "a")
	add("d", 101)
	want("a", "d")
	add("a", 1000)
	want("d")
	c.Grow(2000)
	add("a", 1000)
	want("d", "a")
}
