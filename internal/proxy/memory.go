package proxy

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

const (
	memoryTick = 250 * time.Millisecond
	// idleTicks without a request end a burst. Work that outlives its request frees its
	// memory later, so that is given back every laterTicks, for settleTicks in all.
	idleTicks, laterTicks, settleTicks = 12, 40, 1200
	// leastLimit is a little over the budget for request bodies.
	leastLimit = 300e6
	// roomyLimit is as far as the limit rises to save collections.
	roomyLimit = 600e6
)

// tendMemory keeps the process near the memory that it really uses, until ctx ends.
//
// A large heap is usually nearly all buffers, which are cheap to collect, so a soft limit
// just above it replaces the runtime's habit of letting it double. After a burst,
// the memory goes back to the system, which would otherwise take minutes.
func tendMemory(ctx context.Context, requests *atomic.Int64, trim func()) {
	limit := func(int64) int64 { return 0 }
	if os.Getenv("GOMEMLIMIT") == "" {
		limit = debug.SetMemoryLimit
		defer limit(limit(leastLimit))
	}
	ticker := time.NewTicker(memoryTick)
	defer ticker.Stop()
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	var seen int64
	for quiet, limited := idleTicks, int64(leastLimit); ; quiet++ {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if now := requests.Load(); now != seen {
			seen, quiet = now, 0
		} else if quiet%laterTicks == idleTicks && quiet < settleTicks && seen > 0 {
			trim()
			runtime.GC() // pools hold on through one collection
			debug.FreeOSMemory()
		}
		metrics.Read(heap)
		live, scanned := int64(heap[0].Value.Uint64()), int64(heap[1].Value.Uint64())
		if next := memoryLimit(live, scanned); next != limited {
			limit(next)
			limited = next
		}
	}
}

// memoryLimit returns the soft limit for a live heap, of which the collector has to scan a part.
// That part is what makes collecting slow, so it earns more room.
func memoryLimit(live, scanned int64) int64 {
	tight := live / 10 * 11
	return max(leastLimit, tight, min(tight+3*scanned, roomyLimit))
}

// divideHeap sets the start of the heap aside for small objects, for as long as its
// result is kept. The runtime takes the lowest free address and never unmaps, so a
// small object could otherwise split the room that a huge picture has left, and
// the next would map as much again. No page is touched.
func divideHeap() (divider []byte) {
	const smallObjects, largerThanAnyGap = 192 << 20, 8 << 20
	room := make([]byte, smallObjects)
	divider = make([]byte, largerThanAnyGap)
	runtime.KeepAlive(room)
	debug.FreeOSMemory()
	return divider
}
