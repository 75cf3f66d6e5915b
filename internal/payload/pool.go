package payload

import (
	"io"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
)

// Buffers come in eight sizes for each doubling, so at most an eighth is waste.
const (
	smallest  = 1 << 10
	doublings = 17 // from smallest to MaxBytes
)

// class gives the size of the buffers that hold n bytes, and their pool's index.
func class(n int64) (index int, size int64) {
	last := max(n, smallest) - 1
	shift := bits.Len64(uint64(last)) - 4
	steps := last>>shift + 1 // 9 to 16
	return (shift-6)*8 + int(steps) - 16, steps << shift
}

// cost is the share of the budget that a buffer for n bytes takes.
func cost(n int64) int64 {
	if n <= free {
		return 0
	}
	_, size := class(n)
	return size
}

// pool keeps idle buffers until the garbage collector wants them, or until they
// would carry the process well past the budget.
type pool struct {
	budget  int64
	classes [doublings*8 + 1]sync.Pool
	held    atomic.Int64 // the cost of the buffers in use

	mu    sync.Mutex
	owned int64 // at least the cost of those and of the idle ones
}

// get returns an empty buffer with room for n bytes.
func (p *pool) get(n int64) *buffer {
	index, size := class(n)
	b, ok := p.classes[index].Get().(*buffer)
	if !ok {
		if size > free {
			p.makeRoom(size)
		}
		b = &buffer{make([]byte, 0, size)}
	}
	p.held.Add(cost(size))
	return b
}

// makeRoom drops the idle buffers once they no longer fit in the budget, so that
// the next collection frees them. A pool would keep them through it.
func (p *pool) makeRoom(size int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	held := p.held.Load()
	if p.owned+size > p.budget && p.owned-held > max(p.budget/8, maxAdvance) {
		first, _ := class(free + 1)
		for i := first; i < len(p.classes); {
			if p.classes[i].Get() == nil {
				i++
			}
		}
		p.owned = held
	}
	p.owned += size
}

func (p *pool) put(b *buffer) {
	if b != nil {
		index, size := class(b.cap())
		b.bytes = b.bytes[:0]
		p.classes[index].Put(b)
		p.held.Add(-cost(size))
	}
}

type buffer struct{ bytes []byte }

func (b *buffer) cap() int64 {
	if b == nil {
		return 0
	}
	return int64(cap(b.bytes))
}

// view is the content, with no spare room for an append to write into.
func (b *buffer) view() []byte {
	if b == nil {
		return nil
	}
	return slices.Clip(b.bytes)
}

// fill reads until the buffer is full or r fails. Unlike [io.ReadFull], it
// tells a short stream (io.EOF) from one that was cut off.
func (b *buffer) fill(r io.Reader) error {
	for len(b.bytes) < cap(b.bytes) {
		n, err := r.Read(b.bytes[len(b.bytes):cap(b.bytes)])
		if b.bytes = b.bytes[:len(b.bytes)+n]; err != nil {
			return err
		}
	}
	return nil
}
