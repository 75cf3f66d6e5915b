package pdfium

// A heap is a sandbox's memory. It grows in a few large steps, whose untouched
// pages cost nothing; small ones would leave several times its size as garbage.
type heap struct {
	bytes   []byte
	hold    func(int64) error
	refusal error // from hold
}

// Cost returns the memory that a sandbox starts with, for a file of a size.
func Cost(fileSize int) int64 {
	const pdfium = 20 << 20 // its stack and tables
	return step(int64(fileSize) + pdfium)
}

func step(size int64) int64 {
	for _, room := range []int64{MemoryLimit / 8, MemoryLimit / 4} {
		if size <= room {
			return room
		}
	}
	return MemoryLimit
}

func newHeap(fileSize int, hold func(int64) error) (*heap, error) {
	h := &heap{hold: hold}
	h.grow(Cost(fileSize))
	return h, h.refusal
}

// grow does not give the old bytes back to hold, as they are not collected yet.
func (h *heap) grow(room int64) {
	if h.refusal == nil {
		h.refusal = h.hold(room)
	}
	if h.refusal == nil {
		h.bytes = append(make([]byte, 0, room), h.bytes...)
	}
}

// Reallocate returns nil to refuse.
func (h *heap) Reallocate(size uint64) []byte {
	if size > uint64(cap(h.bytes)) {
		h.grow(step(int64(size)))
	}
	if size > uint64(cap(h.bytes)) {
		return nil
	}
	h.bytes = h.bytes[:size]
	return h.bytes
}

func (h *heap) Free() { h.bytes = nil }
