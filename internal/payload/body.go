package payload

import (
	"errors"
	"io"
	"sync"
)

var errClosed = errors.New("the request body was read after its release")

// Body is a request body in memory. Its bytes must not be changed, nor used
// after Release other than through a reader from Open.
type Body struct {
	spool
	decoded  *buffer
	plain    bool // it came with no encoding
	users    int  // the owner and the open readers
	released bool
	// unpin lets go of the body that this one was made from, if any.
	unpin func()
}

// Bytes is the decoded body. It is nil if the encoding is unknown or damaged,
// and then only Raw is of use.
func (b *Body) Bytes() []byte {
	if b.plain {
		return b.Raw()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.decoded.view()
}

// Raw is the body as it came.
func (b *Body) Raw() []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.raw.view()
}

// Open reads the segments in turn. They may be slices of the body, which stays
// in memory until the reader is closed. Close is safe at any time and more than
// once. Once the body's memory has gone, Open returns a reader that fails.
func (b *Body) Open(segments [][]byte) io.ReadCloser { return b.open(segments) }

func (b *Body) open(segments [][]byte) *reader {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.users == 0 {
		return &reader{}
	}
	b.users++
	return &reader{body: b, segments: segments}
}

// Pin keeps the bytes in memory until unpin is called, and reports false if they have gone.
func (b *Body) Pin() (unpin func(), ok bool) {
	r := b.open(nil)
	return func() { r.Close() }, r.body != nil
}

// Release ends the caller's use of the body, and may be called again. Memory
// and budget return once every reader is closed too.
func (b *Body) Release() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.released {
		b.released = true
		b.leave()
	}
}

// leave needs b.mu.
func (b *Body) leave() {
	if b.users--; b.users > 0 {
		return
	}
	b.budget.buffers.put(b.raw)
	b.budget.buffers.put(b.decoded)
	b.raw, b.decoded = nil, nil
	b.closeFile()
	if b.share.Release(); b.unpin != nil {
		b.unpin()
	}
}

type reader struct {
	mu       sync.Mutex // makes Close wait for a Read in progress
	body     *Body      // nil once closed
	segments [][]byte
	offset   int // into segments[0]
}

func (r *reader) Read(p []byte) (n int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.body == nil {
		return 0, errClosed
	}
	for len(r.segments) > 0 {
		copied := copy(p[n:], r.segments[0][r.offset:])
		n, r.offset = n+copied, r.offset+copied
		if r.offset < len(r.segments[0]) {
			return n, nil
		}
		r.segments, r.offset = r.segments[1:], 0
	}
	return n, io.EOF
}

func (r *reader) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if b := r.body; b != nil {
		r.body, r.segments = nil, nil
		b.mu.Lock()
		defer b.mu.Unlock()
		b.leave()
	}
	return nil
}
