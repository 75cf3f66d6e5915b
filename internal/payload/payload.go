// Package payload holds request bodies in memory under one budget. Callers past
// the budget wait, buffers are reused, and a sender that stalls is moved to
// disk so that it keeps nobody waiting.
package payload

import (
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/sync/semaphore"

	"github.com/lendeye/lendeye/internal/budget"
)

const (
	// MaxBytes limits a body, both as it comes and once decoded.
	MaxBytes = 128 << 20

	// free is how much of a body is read before it needs a share of the budget.
	free = 64 << 10
	// maxAdvance is the most that is set aside for bytes that have yet to come.
	maxAdvance = 16 << 20
)

var (
	// ErrTooLarge means that a body is past its limit.
	ErrTooLarge = errors.New("the body is too large")
	// ErrEncoding means that a Content-Encoding is unknown, or its data damaged.
	ErrEncoding = errors.New("the body's encoding is unknown or damaged")

	errPastMax = fmt.Errorf("%w: the limit is %d MiB; send fewer or smaller attachments", ErrTooLarge, MaxBytes>>20)
)

// Budget bounds the memory of all the bodies read through it. A body larger
// than the whole budget runs alone. The context's [budget.Caller] never gets all of it
// for several bodies, so one that is stuck keeps nobody else waiting.
type Budget struct {
	shares   *budget.Budget
	decoders *semaphore.Weighted
	buffers  pool
}

// NewBudget makes a budget of so many bytes.
func NewBudget(bytes int64) *Budget {
	bytes = max(bytes, 1)
	return &Budget{
		shares:   budget.NewReserving(bytes),
		decoders: semaphore.NewWeighted(maxDecoders),
		buffers:  pool{budget: bytes},
	}
}

// Read reads r to its end, waiting for the budget until ctx is done. length is
// the declared size or -1, and encoding is the Content-Encoding header. A body
// past [MaxBytes] gives [ErrTooLarge]. The caller must release the result.
func (b *Budget) Read(ctx context.Context, r io.Reader, length int64, encoding string) (*Body, error) {
	if length > MaxBytes {
		return nil, errPastMax
	}
	body := &Body{spool: spool{budget: b, share: b.shares.Share(ctx)}, users: 1}
	codings := codings(encoding)
	err := body.receive(ctx, r, length, len(codings) > 0)
	if err == nil && len(codings) > 0 {
		err = body.decode(ctx, codings)
	}
	if err != nil {
		body.Release()
		return nil, err
	}
	body.plain = len(codings) == 0
	body.share.Set(cost(body.raw.cap()) + cost(body.decoded.cap()))
	return body, nil
}

// Rewrite copies segments into one body, which keeps the original in memory for as long as it is
// itself. It waits for the budget until ctx is done. The caller must release the result, and must
// hold no other body of this budget.
func (b *Budget) Rewrite(ctx context.Context, original *Body, segments [][]byte) (*Body, error) {
	var size int64
	for _, segment := range segments {
		size += int64(len(segment))
	}
	if size > MaxBytes {
		return nil, errPastMax
	}
	share, err := b.shares.Acquire(ctx, cost(size))
	if err != nil {
		return nil, err
	}
	joined := b.buffers.get(size)
	for _, segment := range segments {
		joined.bytes = append(joined.bytes, segment...)
	}
	unpin, _ := original.Pin() // the caller holds it
	return &Body{spool: spool{budget: b, share: share, size: size, raw: joined}, plain: true, users: 1, unpin: unpin}, nil
}

// receive reads the body as it comes, and ends with all of it in memory.
func (s *spool) receive(ctx context.Context, r io.Reader, length int64, encoded bool) error {
	head := int64(free)
	if length > 0 {
		head = min(head, length+1) // the extra byte finds the end
	}
	s.raw = s.budget.buffers.get(head)
	err := s.raw.fill(r)
	if s.size = int64(len(s.raw.bytes)); err == nil {
		err = s.receiveRest(ctx, r, length, encoded)
	}
	if err != io.EOF { //nolint:errorlint // readers must return EOF itself
		return err
	}
	if s.size < length {
		return io.ErrUnexpectedEOF
	}
	if s.file != nil {
		need := cost(s.size)
		if encoded {
			need += cost(likelySize(s.size))
		}
		return s.await(ctx, need)
	}
	return nil
}

// receiveRest returns [io.EOF] once the sender has finished.
func (s *spool) receiveRest(ctx context.Context, r io.Reader, length int64, encoded bool) error {
	expected := int64(maxAdvance)
	if length >= s.size {
		expected = min(expected, length)
	}
	advance := cost(expected)
	if encoded {
		advance += cost(likelySize(expected))
	}
	if err := s.share.Wait(ctx, advance); err != nil {
		return err
	}
	defer s.watch()()
	// A blocked Read holds only the scratch buffer, so the watchdog can take the rest.
	scratch := s.budget.buffers.get(free)
	defer s.budget.buffers.put(scratch)
	for {
		n, err := r.Read(scratch.bytes[:free])
		if err := s.write(scratch.bytes[:n], length); err != nil {
			return err
		}
		if err != nil {
			return err
		}
	}
}
